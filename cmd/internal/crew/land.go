package crew

import (
	"cmp"
	"context"
	"fmt"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/land"
)

// prove runs a task's done_when on a commit, and journals the result. The caller holds the prover.
func (r *run) prove(ctx context.Context, task proto.Task, commit proto.CommitID) (proto.Proof, error) {
	r.prover.For = proto.Name(task.ID)
	proof, err := r.prover.Run(ctx, task.DoneWhen, commit)
	if err == nil {
		_, err = client.Call(ctx, r.broker, proto.OpTaskRecord, proto.RecordTaskRequest{ID: task.ID, Proof: &proof})
	}
	return proof, err
}

func (r *run) warnIfVacuous(ctx context.Context, task proto.Task) error {
	r.prover.Lock()
	defer r.prover.Unlock()
	tip, err := r.tip(ctx)
	if err != nil {
		return err
	}
	r.prover.For = proto.Name(task.ID)
	proof, err := r.prover.Run(ctx, task.DoneWhen, tip)
	if err == nil && proof.Passed() {
		r.say(task.ID, Warning, "done_when passes before any work, so it cannot show that the work was done")
	}
	return err
}

// land proves the work in a task's worktree, merges it and proves the merge.
// The branch moves only if all of that succeeds; otherwise land says why not.
func (r *run) land(ctx context.Context, task proto.Task, root string) (failure string, err error) {
	head, unfit := land.CleanHead(ctx, root)
	if unfit != "" {
		return unfit, ctx.Err()
	}
	r.prover.Lock()
	defer r.prover.Unlock()
	branch := r.plan.Branch()
	tip, err := r.tip(ctx)
	if err != nil {
		return "", err
	}
	if changed, err := git.Changes(ctx, root, tip, head); err != nil {
		return fmt.Sprintf("its commit cannot be compared with %s: %v", branch, err), ctx.Err()
	} else if !changed {
		return "no change was committed", nil
	}
	r.say(task.ID, Proving, "on %s", short(head))
	if proof, err := r.prove(ctx, task, head); err != nil || !proof.Passed() {
		return proof.Verdict() + " on " + short(head), err
	}
	result, err := land.Merge(ctx, r.prover, land.Job{
		Dir: root, Tip: tip, Head: head, Check: task.DoneWhen, Message: fmt.Sprintf("Merge task %s\n\n%s", task.ID, display.Printable(task.Goal)),
		Checking: func() { r.say(task.ID, Proving, "on its merge into %s", branch) },
	})
	if err != nil || len(result.Conflicts) > 0 {
		return fmt.Sprintf("the work conflicts with %s in %s; run `git merge %s`, resolve that and commit", branch, display.List(result.Conflicts), branch), err
	}
	// Journaled first, so that a run that dies just after the move is known to have made it.
	result.Proof.Command = task.DoneWhen
	if _, err := client.Call(ctx, r.broker, proto.OpTaskRecord, proto.RecordTaskRequest{ID: task.ID, Proof: result.Proof, Merged: result.Merged}); err != nil || result.Merged == "" {
		return fmt.Sprintf("%s once merged with %s; run `git merge %s` to see it", result.Proof.Verdict(), branch, branch), err
	}
	r.head = result.Merged
	return "", r.setBranch(ctx, tip)
}

// tip is where the journal says that the plan's branch ends. If an agent has moved
// the branch, it is put back. The caller holds the prover.
func (r *run) tip(ctx context.Context) (proto.CommitID, error) {
	return r.head, r.setBranch(ctx, r.head)
}

func (r *run) setBranch(ctx context.Context, expected proto.CommitID) error {
	branch := r.plan.Branch()
	found, err := git.Tip(ctx, r.Tree.Root, branch)
	if err != nil || found == r.head {
		return err
	}
	if found != expected {
		r.say(proto.TaskID(r.plan.Name), Warning, "%s was moved to %s, and is put back: only proven work belongs on it", branch, cmp.Or(short(found), "nothing"))
	}
	return git.MoveBranch(ctx, r.Tree.Root, branch, found, r.head)
}
