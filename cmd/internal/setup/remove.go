package setup

import (
	"context"
	"slices"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

// Remove takes out what Install put in, and stops the broker. With clients
// named, it takes out only theirs. The journal and all work stay.
func Remove(ctx context.Context, options Options) (Report, error) {
	report := newReport(options.DryRun)
	s, err := openEnvironment(ctx, options.Dir, options.Env)
	if err != nil {
		return report, err
	}
	if !options.DryRun {
		defer s.lockSetUp()()
	}
	installed, enabled := readRecord(s.EnabledFile())
	whole := len(options.Clients) == 0
	var steps []install.Step
	for _, kind := range clients.Kinds() {
		if whole && slices.Contains(installed.Clients, kind) || slices.Contains(options.Clients, kind) {
			if err := s.RequireHome(); err != nil {
				return report, err
			}
			plan := s.plan(ctx, kind)
			steps = append(append(steps, plan.Steps...), skillStep(plan))
			report.Clients = append(report.Clients, kind)
		}
	}
	if whole {
		guard, err := s.guardStep(ctx)
		if err != nil {
			return report, err
		}
		steps = append(steps, guard, linkStep("binary for git", s.guardLink(), ""), s.unattendedStep())
		if slices.Contains(installed.Shared, s.ClientLink()) {
			steps = append(steps, s.clientLinkStep(""))
		}
	}
	for _, step := range steps {
		report.take(s, step)
		installed.Shared = slices.DeleteFunc(installed.Shared, func(file string) bool { return file == step.File })
	}
	if len(report.Changes) == 0 {
		report.note("There is nothing of Baton's to take out.")
	}
	installed.Clients = slices.DeleteFunc(installed.Clients, func(kind proto.ClientKind) bool { return slices.Contains(report.Clients, kind) })
	// After a declined step the record stays, so that the next try finds that step again.
	switch settled := !options.DryRun && enabled && report.Err() == nil; {
	case settled && whole:
		err = s.dropRecord()
	case settled:
		err = s.writeRecord(installed)
	}
	if err != nil || !whole {
		return report, err
	}
	return report, report.close(ctx, s)
}

func (r *Report) take(s environment, step install.Step) {
	user := ""
	if step.Shared {
		user = s.otherUser(step.File)
	}
	switch changed, err := step.Take(r.DryRun || user != ""); {
	case changed && user != "":
		r.Changes = append(r.Changes, Change{What: step.What, File: step.File, Outcome: Kept, Reason: "still used by " + user})
	case user == "" && (changed || err != nil):
		r.add(step, Removed, err)
	}
}

// close stops the broker and lists what stays.
func (r *Report) close(ctx context.Context, s environment) error {
	if address, err := s.Address(); err == nil && connect.Answers(s.Tree) {
		if !r.DryRun {
			if err := StopBroker(ctx, s.Tree); err != nil {
				return err
			}
		}
		r.note("The broker (pid %d) is stopped.", address.Process.PID)
	}
	if install.IsFolder(s.DataDir()) {
		r.note("The journal and settings remain in %s. Delete that folder to forget them.", s.DataDir())
	}
	worktrees, err := git.List(ctx, s.Dir)
	if err != nil {
		return err
	}
	for _, worktree := range worktrees {
		if !worktree.Main {
			r.Worktrees = append(r.Worktrees, worktree.Root)
		}
	}
	saved, err := saved.List(ctx, s.Dir)
	for _, work := range saved {
		r.SavedRefs = append(r.SavedRefs, work.Ref)
	}
	return err
}

// StopBroker returns once no broker runs. It starts none.
func StopBroker(ctx context.Context, tree project.Tree) error {
	if !connect.Answers(tree) {
		return nil
	}
	operator, err := client.Dial(ctx, client.Options{Dir: connect.StableDir(tree)})
	if err != nil {
		return err
	}
	defer operator.Close()
	_, err = connect.Shutdown(ctx, operator, tree)
	return err
}
