package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// lockSetUp keeps Repair from putting back what Remove is taking out.
func (s environment) lockSetUp() (unlock func()) {
	lock := flock.New(filepath.Join(s.DataDir(), "setup.lock"))
	_ = lock.Lock() // With no data folder there is nothing to repair.
	return func() { _ = lock.Close() }
}

// Repair puts back Baton's own entries in the repository if they have gone, and tells
// the operator what broke. In the user's own settings it only brings the hooks up to date.
// It does nothing in a project that is not set up.
func Repair(ctx context.Context, dir string, env []string) error {
	tree, err := project.Locate(dir)
	if err != nil || !tree.SetUpChanged() {
		return err
	}
	s, err := openEnvironment(ctx, git.CheckoutOf(tree.CommonDir), env)
	if err != nil {
		return err
	}
	findings, err := s.repair(ctx)
	if len(findings) == 0 {
		return err
	}
	operator, err := connect.Operator(ctx, s.Dir)
	if err != nil {
		return err
	}
	defer operator.Close()
	for _, finding := range findings {
		if _, err := client.Call(ctx, operator, proto.OpTell, proto.TellRequest{Subject: finding, Text: finding}); err != nil {
			return err
		}
	}
	return nil
}

func (s environment) repair(ctx context.Context) (findings []string, err error) {
	defer s.lockSetUp()()
	installed, enabled := readRecord(s.EnabledFile())
	if !enabled {
		return nil, nil
	}
	var faults []proto.Error
	broken := func(err error) {
		if err != nil {
			faults = append(faults, proto.Error{Message: err.Error(), Hint: proto.AsError(err).Hint})
			findings = append(findings, "Baton's set-up is broken: "+err.Error()+".\n"+proto.AsError(err).Hint)
		}
	}
	watched := []string{
		s.EnabledFile(), filepath.Join(s.CommonDir, "config"), filepath.Join(s.CommonDir, "config.worktree"),
		filepath.Join(s.CommonDir, "worktrees", "*", "config.worktree"),
	}
	guard, err := s.guardStep(ctx)
	if err != nil {
		return nil, err
	}
	steps := []install.Step{guard}
	for _, kind := range installed.Clients {
		if s.RequireHome() == nil {
			plan := s.plan(ctx, kind)
			steps, watched = append(steps, plan.Steps...), append(watched, plan.HooksFile)
		}
	}
	for _, step := range steps {
		if step.Reviewed && step.Present() {
			continue
		}
		if own := strings.HasPrefix(step.File, s.CommonDir+"/") || step.Local || step.Present(); !own {
			if !step.Optional && slices.Contains(installed.Shared, step.File) {
				broken(step.Verify("baton init"))
			}
			continue
		}
		before, _ := os.ReadFile(step.File)
		// Entries that are only out of date are brought up to date in silence.
		if changed, err := step.Put(false); err != nil {
			broken(fmt.Errorf("%s: %w", step.What, err))
		} else if changed && !step.Optional && (step.File == guard.File || !install.IsOurHook(strings.ReplaceAll(string(before), `\u0026`, "&"))) {
			findings = append(findings, fmt.Sprintf("Something had removed or overridden Baton's %s%s. Baton has put that back in %s. To turn it off for good:  baton init --remove",
				step.What, s.hooksPathNote(ctx, step.File == guard.File), step.File))
		}
	}
	for _, err := range s.unguardedWorktrees(ctx) {
		broken(err)
	}
	// The broker shows these as needs, until a later look finds them gone.
	var listed []byte
	if len(faults) > 0 {
		listed, _ = json.Marshal(faults)
	}
	_, err = install.RewriteFile(s.FaultsFile(), 0o600, install.ReplaceWith(string(listed)), false)
	return findings, errors.Join(err, s.SetUpChecked(append(watched, guard.File)))
}

func (s environment) hooksPathNote(ctx context.Context, forGuard bool) string {
	if paths, _ := git.Run(ctx, s.Dir, "config", "--get-all", "core.hooksPath"); forGuard && paths != "" {
		first, _, _ := strings.Cut(paths, "\n")
		return " (core.hooksPath is " + first + ", whose hooks still run)"
	}
	return ""
}

// unguardedWorktrees finds those whose own settings point git at hooks without the guard.
func (s environment) unguardedWorktrees(ctx context.Context) (broken []error) {
	for _, tree := range git.Linked(s.CommonDir) {
		if own, _ := os.ReadFile(filepath.Join(tree.GitDir, "config.worktree")); !bytes.Contains(bytes.ToLower(own), []byte("hookspath")) || tree.Missing() {
			continue
		}
		folder, err := environment{install.Environment{Dir: tree.Root}}.activeHooks(ctx)
		if hook, _ := os.ReadFile(filepath.Join(folder, "pre-commit")); err == nil && !bytes.Contains(hook, []byte("baton hook git")) {
			broken = append(broken, proto.Errorf(proto.CodeRefused, "the worktree %s has its own core.hooksPath, %s, so the git guard does not run there", tree.Root, folder).
				WithHint("Add this line to the pre-commit hook in that folder:  baton hook git || exit 1"))
		}
	}
	return broken
}
