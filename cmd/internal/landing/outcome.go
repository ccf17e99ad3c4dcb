package landing

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/land"
)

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

func shortfall(outcomes []Outcome, flags string) error {
	var left []string
	code := proto.CodeRefused
	for _, outcome := range outcomes {
		if outcome.State == Conflict || outcome.State == Failed {
			code = proto.CodeFailed
		} else if outcome.State != Refused {
			continue
		}
		left = append(left, string(outcome.Agent))
	}
	if len(left) == 0 {
		return nil
	}
	return proto.Errorf(code, "not landed: %s", display.List(left)).WithHint("Once that is put right:  baton land %s%s", strings.Join(left, " "), flags)
}

func (r *run) sendBack(ctx context.Context, outcome Outcome, work proto.AgentWork, result land.Result) Outcome {
	outcome.State = Failed
	var why string
	onto := work.Onto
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
		lines = append(lines, "Removed "+root+".")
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
