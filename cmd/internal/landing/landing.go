// Package landing takes agents' work onto a branch for the operator, from the command line and from
// the page. It joins the broker, which knows the agents, with worktree/land, which knows git.
package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/hook"
	"github.com/baton/baton/cmd/internal/proof"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/land"
)

// Options say how work is landed.
type Options struct {
	Tree project.Tree
	// Onto is empty for the base branch, and Check for the setting land_check.
	Onto, Check    string
	Squash, DryRun bool
	Limit          time.Duration
	Env            []string
	// Say tells what is under way.
	Say func(string)
}

// flags spells the options for a command that lands in the same way.
func (o Options) flags() (flags string) {
	if o.Onto != "" {
		flags += " --onto " + display.ShellWord(o.Onto)
	}
	if o.Check != "" {
		flags += " --check " + display.ShellWord(o.Check)
	}
	if o.Squash {
		flags += " --squash"
	}
	if o.DryRun {
		flags += " --dry-run"
	}
	return flags
}

// DefaultLimit bounds one check.
const DefaultLimit = 30 * time.Minute

// attempts bounds how often a merge is made again because the branch moved under it.
const attempts = 3

type run struct {
	Options
	operator *client.Client
	prover   *proof.Prover
	dir      string
	gitEnv   []string
	// dryTip is where the branch would be by now, in a dry run.
	dryTip proto.CommitID
}

// Run lands each agent's work in turn, whatever becomes of the others'. The error sums up those that did not land.
func Run(ctx context.Context, operator *client.Client, names []proto.Name, options Options) ([]Outcome, error) {
	again := options.flags()
	if options.Check == "" {
		settings, err := config.Load(options.Tree.DataDir())
		if err != nil {
			return nil, err
		}
		options.Check = settings.LandCheck
	}
	// The scratch worktree is made from here, and an agent's may be removed.
	r := &run{Options: options, operator: operator, dir: connect.StableDir(options.Tree)}
	var err error
	if r.Tree, err = project.Locate(r.dir); err != nil {
		return nil, err
	}
	r.prover = proof.New(operator, r.Tree, "land-", r.Env, r.Limit)
	// The guard would take the merge for a person's commit into the agent's claims.
	r.gitEnv = append(slices.Clone(r.Env), hook.EnvOff+"=1")
	for _, name := range names {
		if _, err := r.work(ctx, name); proto.HasCode(err, proto.CodeNotFound) || proto.HasCode(err, proto.CodeInvalid) {
			return nil, err
		}
	}
	lock := flock.New(filepath.Join(r.Tree.DataDir(), "land.lock"))
	defer lock.Close()
	if held, _ := lock.TryLock(); !held {
		r.Say("Waiting for another landing to end.")
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
	r.prover.RemoveLog()
	var outcomes []Outcome
	for _, name := range names {
		outcome, err := r.land(ctx, name)
		if proto.IsRefusal(err) {
			outcome.State, outcome.Text = Refused, fmt.Sprintf("%s is not landed: %s", outcome.Agent, render.Error(err))
		} else if err != nil {
			return outcomes, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, shortfall(outcomes, again)
}

func (r *run) work(ctx context.Context, name proto.Name) (proto.AgentWork, error) {
	return client.Call(ctx, r.operator, proto.OpWork, proto.WorkRequest{Agent: name, Onto: r.Onto})
}

func (r *run) land(ctx context.Context, name proto.Name) (outcome Outcome, err error) {
	for range attempts {
		if outcome, err = r.attempt(ctx, name); !errors.Is(err, land.ErrMoved) {
			return outcome, err
		}
		r.Say(outcome.Onto + " has moved, so the merge is made again.")
	}
	return outcome, proto.Errorf(proto.CodeRefused, "%s keeps moving", outcome.Onto).WithHint("Land again once it rests.")
}

func (r *run) attempt(ctx context.Context, name proto.Name) (Outcome, error) {
	work, err := r.work(ctx, name)
	outcome := Outcome{Agent: cmp.Or(work.Agent, name), Onto: work.Onto}
	if err != nil {
		return outcome, err
	}
	tip, files, err := r.prepare(ctx, work)
	if err != nil {
		return outcome, err
	}
	if len(files) == 0 {
		outcome.State, outcome.Text = Nothing, fmt.Sprintf("%s has nothing that %s lacks.", work.Agent, work.Onto)
		// A kill may have come between the move and this.
		return r.cleanUp(ctx, outcome, work, nil)
	}
	r.prover.For = work.Agent
	result, err := land.Merge(ctx, r.prover, land.Job{
		Dir: r.dir, Tip: tip, Head: work.Head, Squashed: work.Squashed, Message: r.message(ctx, work), Squash: r.Squash, Check: r.Check, UserEnv: r.gitEnv,
		Checking: func() { r.Say(fmt.Sprintf("Checking %s merged onto %s:  %s", work.Agent, work.Onto, r.Check)) },
	})
	if outcome.Checked, outcome.Conflicts = result.Proof != nil, result.Conflicts; err != nil {
		return outcome, err
	} else if result.Merged == "" {
		return r.sendBack(ctx, outcome, work, result), nil
	}
	verdict := "The check passed."
	if !outcome.Checked {
		verdict = "Nothing was checked: set land_check, or give --check."
	}
	if r.DryRun {
		r.dryTip, outcome.State, outcome.Text = result.Merged, WouldLand, fmt.Sprintf("%s would land on %s. %s", work.Agent, work.Onto, verdict)
		return outcome, nil
	}
	// The check may have taken minutes.
	now, err := r.work(ctx, name)
	if err = cmp.Or(err, r.mayMove(ctx, now, files)); err == nil {
		err = land.Move(ctx, r.dir, work.Onto, tip, result.Merged, r.gitEnv)
	}
	if err != nil {
		return outcome, err
	}
	outcome.State, outcome.Commit = Landed, result.Merged
	outcome.Text = fmt.Sprintf("%s has landed on %s as %.10s. %s", work.Agent, work.Onto, result.Merged, verdict)
	return r.cleanUp(context.WithoutCancel(ctx), outcome, work, files)
}

// prepare refuses work that cannot land, and returns the commit to merge onto and the files that the work changes.
func (r *run) prepare(ctx context.Context, work proto.AgentWork) (tip proto.CommitID, files []string, err error) {
	unfit := ""
	if work.Worktree != "" {
		_, unfit = land.CleanHead(ctx, work.Worktree)
	} else if work.Saved != "" {
		unfit = "it left uncommitted work, which is now only in its save (baton saved list)"
	}
	if unfit != "" {
		return "", nil, proto.Errorf(proto.CodeRefused, "%s", unfit).WithHint("Have that committed or removed. See it:  baton diff %s", work.Agent)
	}
	if !r.DryRun {
		if err := land.Recover(ctx, r.dir, work.Onto); err != nil {
			return "", nil, err
		}
	}
	if tip, err = git.Tip(ctx, r.dir, work.Onto); tip == "" {
		return "", nil, cmp.Or[error](err, proto.Errorf(proto.CodeInvalid, "%s is no local branch", work.Onto).WithHint("Name one with --onto."))
	}
	if unmerged, err := git.Unmerged(ctx, r.dir, work.Onto, work.Head); unmerged == 0 || err != nil {
		return "", nil, err
	}
	changes, err := git.DiffTrees(ctx, r.dir, work.From, work.Head)
	if work.Worktree != "" && slices.ContainsFunc(changes, func(change git.Difference) bool { return change.To.Mode == git.ModeRepository }) {
		if local, err := git.LocalSubmoduleCommits(ctx, work.Worktree); len(local) > 0 || err != nil {
			return "", nil, cmp.Or[error](err, proto.Errorf(proto.CodeRefused, "%s", strings.Join(local, "; ")).WithHint("Push that first, or nobody could fetch it."))
		}
	}
	if files = git.PathsOf(changes); err != nil || r.DryRun || len(files) == 0 {
		return cmp.Or(r.dryTip, tip), files, err
	}
	return tip, files, r.mayMove(ctx, work, files)
}

func (r *run) mayMove(ctx context.Context, work proto.AgentWork, files []string) error {
	if work.Busy != "" {
		return proto.Errorf(proto.CodeRefused, "%s is in the middle of a turn in the worktree of %s", work.Busy, work.Onto).
			WithHint("Land once its turn is over, or end it:  baton stop %s", work.Busy)
	}
	return land.InTheWay(ctx, r.dir, work.Onto, files)
}

// message is made from the work's own commits: the user's words stay out of git.
func (r *run) message(ctx context.Context, work proto.AgentWork) string {
	if !r.Squash {
		return fmt.Sprintf("Merge branch '%s'", cmp.Or(work.Branch, string(work.Agent)))
	}
	bodies, _ := git.Run(ctx, r.dir, "log", "--reverse", "--no-merges", "--max-count=200", "--format=%B", string(work.From+".."+work.Head), "--")
	return cmp.Or(strings.ToValidUTF8(bodies[:min(len(bodies), proto.MaxMessageBytes)], ""), "Land "+string(work.Agent))
}
