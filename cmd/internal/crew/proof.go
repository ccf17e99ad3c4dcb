package crew

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/baton/baton/cmd/internal/proof"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/land"
)

func short(commit proto.CommitID) string { return string(commit[:min(len(commit), 10)]) }

// Prove runs the done_when of a task that is in no plan, and journals the
// result. It proves the commit of the task's agent's worktree, or else of here. Only the
// operator may call it: the caller's identity must have been settled before.
func Prove(ctx context.Context, operator *client.Client, task proto.Task, here string, env []string, limit time.Duration) error {
	if task.Plan != "" {
		return proto.Errorf(proto.CodeRefused, "task %s is done when its crew has merged it", task.ID).
			WithHint("Commit the work on agent/%s, and run the plan again:  baton crew PLAN", task.ID)
	}
	status, err := client.Call(ctx, operator, proto.OpStatus, proto.StatusRequest{All: true})
	if err != nil {
		return err
	}
	root := here
	if i := slices.IndexFunc(status.Agents, func(agent proto.AgentStatus) bool { return agent.Name == task.Agent }); i >= 0 {
		if git.Intact(status.Agents[i].Worktree) {
			root = status.Agents[i].Worktree
		}
	}
	notDone := func(why string) *proto.Error {
		return proto.Errorf(proto.CodeRefused, "task %s is not done in %s: %s", task.ID, root, why).
			WithHint("Commit the finished work there, then:  baton task done %s", task.ID)
	}
	head, unfit := land.CleanHead(ctx, root)
	if unfit != "" {
		return notDone(unfit)
	}
	if task.Base != "" {
		if changed, err := git.Changes(ctx, root, task.Base, head); err != nil || !changed {
			return cmp.Or[error](err, notDone("no change was committed since it was filed"))
		}
	}
	tree, err := project.Locate(root)
	if err != nil {
		return err
	}
	prover := proof.New(operator, tree, proto.Name(task.ID), env, limit)
	prover.For = cmp.Or(task.Agent, prover.For)
	defer prover.RemoveLog()
	proof, err := prover.Run(ctx, task.DoneWhen, head)
	if err != nil {
		return err
	}
	if after, err := project.Locate(root); err != nil || git.Head(after) != head {
		return notDone("its head moved while done_when ran")
	}
	record := proto.RecordTaskRequest{ID: task.ID, Proof: &proof}
	if !proof.Passed() {
		record.Failure = proof.Verdict() + " on " + short(head)
	}
	if _, err := client.Call(ctx, operator, proto.OpTaskRecord, record); err != nil || proof.Passed() {
		return err
	}
	return notDone(record.Failure + "\n" + display.Indent(proof.Output))
}
