package crew

import (
	"context"
	"fmt"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/land"
	"github.com/baton/baton/worktree/saved"
)

// work sees one task through, from wherever it stands, and reports whether it
// is done. An error is one that ends the whole run.
func (r *run) work(ctx context.Context, id proto.TaskID) (bool, error) {
	for spawned := false; ; spawned = true {
		agent, waited, err := r.await(ctx, proto.Name(id))
		if err != nil {
			return false, err
		}
		task, err := r.task(ctx, id)
		if err != nil {
			return false, err
		}
		// Ignore a stop from before this run: the user restarted the crew to get past it.
		witnessed := spawned || waited
		switch {
		case !pending(task):
			return false, r.close(ctx, id, task.State, task.Reason)
		case agent.OverBudget != "" && witnessed:
			return false, proto.Errorf(proto.CodeRefused, "the crew is parked: %s", agent.OverBudget).WithHint("Raise that setting, or wait. %s", resumeHint)
		case agent.Halted != "" && witnessed && !agent.GivenUp:
			return false, r.close(ctx, id, proto.TaskBlocked, "its agent "+agent.Halted)
		}
		tree, err := r.worktree(ctx, id)
		if err != nil {
			return false, err
		}
		var failure string
		switch {
		case !agent.Started:
			err = r.warnIfVacuous(ctx, task)
		case agent.GivenUp:
			failure = "its agent stalled, with no sign of life for " + agent.Silent.Round(time.Second).String()
		case agent.Halted == "":
			if failure, err = r.land(ctx, task, tree.Path); err == nil && failure == "" {
				return true, r.close(ctx, id, proto.TaskDone, "")
			}
		}
		// A failure is counted once, however many runs find it.
		failure = display.OneLine(failure, lineChars)
		if err == nil && failure != "" && (witnessed || task.State == proto.TaskClaimed && task.Reason != failure) {
			r.say(id, Failed, "%s", failure)
			task, err = client.Call(ctx, r.broker, proto.OpTaskRecord, proto.RecordTaskRequest{ID: id, Failure: failure})
		}
		if err != nil {
			return false, err
		}
		if task.Failures >= r.Attempts {
			return false, r.close(ctx, id, proto.TaskBlocked, fmt.Sprintf("after %s, %s", display.Count(task.Failures, "attempt"), task.Reason))
		}
		if err := r.spawn(ctx, task, tree.Path, failure); err != nil {
			return false, err
		}
	}
}

// worktree readies a task's own.
func (r *run) worktree(ctx context.Context, id proto.TaskID) (tree proto.NewWorktreeReply, err error) {
	tip, err := r.lockedTip(ctx)
	if err == nil {
		tree, err = client.Call(ctx, r.broker, proto.OpWorktreeNew, proto.NewWorktreeRequest{Name: proto.Name(id), From: string(tip), Env: r.Env})
	}
	if err != nil {
		return tree, err
	}
	return tree, saved.FinishFastForward(ctx, tree.Path)
}

func (r *run) lockedTip(ctx context.Context) (proto.CommitID, error) {
	r.prover.Lock()
	defer r.prover.Unlock()
	return r.tip(ctx)
}

// catchUp moves a clean worktree that has nothing of its own to the end of the plan's branch.
func (r *run) catchUp(ctx context.Context, root string) error {
	tip, err := r.lockedTip(ctx)
	if err != nil {
		return err
	}
	head, unfit := land.CleanHead(ctx, root)
	if unfit != "" || head == tip {
		return nil
	}
	behind, err := git.Reaches(ctx, root, tip, head)
	if !behind {
		return err
	}
	return git.FastForward(ctx, root, tip, nil)
}

// close puts a task in its last state, and frees its zones for the next.
func (r *run) close(ctx context.Context, id proto.TaskID, state proto.TaskState, reason string) error {
	task, err := client.Call(ctx, r.broker, proto.OpTaskMark, proto.MarkTaskRequest{ID: id, State: state, Reason: reason})
	if err != nil {
		return err
	}
	_, err = client.Call(ctx, r.broker, proto.OpRelease, proto.ReleaseRequest{Agent: proto.Name(id), All: true, Crew: true})
	if err != nil && !proto.HasCode(err, proto.CodeNotFound) {
		return err
	}
	r.say(id, Phase(state), "%s", Describe(task))
	return nil
}
