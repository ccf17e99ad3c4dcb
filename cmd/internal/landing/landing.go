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
	"github.com/baton/baton/proto/note"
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

// DefaultLimit bounds one check.
const DefaultLimit = 30 * time.Minute

// State is what became of one agent's work.
type State string

// The states. Only the first changes a branch.
const (
	Landed    State = "landed"
	WouldLand State = "would_land"
	Nothing   State = "nothing"
	Refused   State = "refused"
	Conflict  State = "conflict"
	Failed    State = "failed"
)

// Outcome tells of one agent.
type Outcome struct {
	Agent  proto.Name     `json:"agent"`
	State  State          `json:"state"`
	Onto   string         `json:"onto"`
	Commit proto.CommitID `json:"commit,omitempty"`
	// Checked is false if no check was set, or none was reached.
	Checked   bool     `json:"checked"`
	Conflicts []string `json:"conflicts,omitempty"`
	// Text says all of it for a person.
	Text string `json:"text"`
}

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
	return outcomes, shortfall(outcomes)
}

func shortfall(outcomes []Outcome) error {
	var left []proto.Name
	code := proto.CodeRefused
	for _, outcome := range outcomes {
		if outcome.State == Conflict || outcome.State == Failed {
			code = proto.CodeFailed
		} else if outcome.State != Refused {
			continue
		}
		left = append(left, outcome.Agent)
	}
	if len(left) == 0 {
		return nil
	}
	return proto.Errorf(code, "not landed: %s", display.List(left)).WithHint("Once that is put right:  baton land %s", left[0])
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
		Dir: r.dir, Tip: tip, Head: work.Head, Message: r.message(ctx, work), Squash: r.Squash, Check: r.Check, UserEnv: r.gitEnv,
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
	changes, err := git.DiffTrees(ctx, r.dir, git.MergeBase(ctx, r.dir, tip, work.Head), work.Head)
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

func (r *run) sendBack(ctx context.Context, outcome Outcome, work proto.AgentWork, result land.Result) Outcome {
	outcome.State = Failed
	onto, why := work.Onto, ""
	if r.dryTip != "" {
		onto += " and the work before it"
	}
	switch proof := result.Proof; {
	case len(result.Conflicts) > 0:
		outcome.State, why = Conflict, fmt.Sprintf("it conflicts with %s in %s.", onto, strings.Join(result.Conflicts[:min(len(result.Conflicts), 50)], ", "))
	case proof == nil:
		why = "a git hook refused the merge:\n" + display.Indent(note.Bounded(result.Rejection, proto.MaxLineBytes))
	case proof.TimedOut:
		why = fmt.Sprintf("merged with %s, the check `%s` ran out of time:\n%s", onto, r.Check, display.Indent(proof.Output))
	default:
		why = fmt.Sprintf("merged with %s, the check `%s` exited %d:\n%s", onto, cmp.Or(proof.Command, "worktree_setup"), proof.Status, display.Indent(proof.Output))
	}
	if outcome.Text = fmt.Sprintf("%s does not land: %s", work.Agent, why); r.DryRun {
		return outcome
	}
	text := fmt.Sprintf("Your work did not land: %s\nRun `git merge %s` in your worktree, put that right, and commit.", why, work.Onto)
	if sent, err := client.Call(ctx, r.operator, proto.OpSendBack, proto.SendBackRequest{Agent: work.Agent, Text: text, Env: r.Env}); err == nil {
		outcome.Text += "\n" + sent.Continues
	} else if !proto.HasCode(err, proto.CodeNotFound) { // A plan has no agent to ask.
		outcome.Text += "\nIt could not be told: " + err.Error()
	}
	return outcome
}

func (r *run) cleanUp(ctx context.Context, outcome Outcome, work proto.AgentWork, files []string) (Outcome, error) {
	if r.DryRun {
		return outcome, nil
	}
	request := proto.LandedRequest{WorkRequest: proto.WorkRequest{Agent: work.Agent, Onto: work.Onto}, Head: work.Head, Files: files[:min(len(files), 10_000)]}
	reply, err := client.Call(ctx, r.operator, proto.OpLanded, request)
	lines := []string{outcome.Text}
	if err != nil {
		lines = append(lines, "Its worktree was not cleaned up: "+err.Error())
	}
	if reply.Working {
		lines = append(lines, "It goes on working.")
	}
	for _, root := range reply.Removed {
		lines = append(lines, "Removed "+root+" and its branch.")
	}
	for _, kept := range reply.Kept {
		lines = append(lines, fmt.Sprintf("Kept %s: %s.", kept.Path, kept.Reason))
	}
	if len(reply.Told) > 0 {
		lines = append(lines, "Told "+display.List(reply.Told)+", whose work overlaps.")
	}
	outcome.Text = strings.Join(lines, "\n")
	return outcome, nil
}
