package crew

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/worktree/git"
)

// bench is the scratch worktree in which a plan's proofs run, so that they see
// only what was committed and leave nothing in an agent's tree. Whoever holds
// it may also move the plan's branch.
type bench struct {
	sync.Mutex
	dir, root, branch string
}

func (r *run) openBench(ctx context.Context) (*bench, error) {
	// A crew that was killed may have left a proof running here.
	var orphan proto.Process
	if raw, err := os.ReadFile(r.file(".process")); err == nil && json.Unmarshal(raw, &orphan) == nil {
		launch.Stop(orphan, proofGrace, nil)
	}
	if err := os.RemoveAll(r.file(".log")); err != nil {
		return nil, err
	}
	name := r.plan.Name + "--proof"
	tree, err := client.Call(ctx, r.broker, proto.OpWorktreeNew,
		proto.NewWorktreeRequest{Name: name, From: "refs/heads/" + r.plan.Branch(), Env: r.Env})
	return &bench{dir: r.Tree.Root, root: tree.Path, branch: "agent/" + string(name)}, err
}

// remove may fail without harm: the next run takes up a bench that is left.
func (b *bench) remove(ctx context.Context) {
	if git.Remove(ctx, b.dir, git.Worktree{Root: b.root}, false) == nil {
		_, _ = git.Run(ctx, b.dir, "branch", "-D", b.branch)
	}
}

// try runs a task's done_when on a commit. The caller holds the bench.
func (r *run) try(ctx context.Context, task proto.Task, commit proto.CommitID) (proto.Proof, error) {
	if err := git.Overwrite(ctx, r.bench.root, commit); err != nil {
		return proto.Proof{}, err
	}
	trial := trial{root: r.bench.root, env: r.Env, limit: r.ProofLimit, log: r.file(".log"), started: func(process proto.Process) {
		if raw, err := json.Marshal(process); err == nil {
			_ = os.WriteFile(r.file(".process"), raw, 0o600)
		}
	}}
	return trial.run(ctx, task.DoneWhen, commit)
}

// prove is try, with the result journaled.
func (r *run) prove(ctx context.Context, task proto.Task, commit proto.CommitID) (proto.Proof, error) {
	proof, err := r.try(ctx, task, commit)
	if err == nil {
		_, err = client.Call(ctx, r.broker, proto.OpTaskRecord, proto.RecordTaskRequest{ID: task.ID, Proof: &proof})
	}
	return proof, err
}

func (r *run) warnIfVacuous(ctx context.Context, task proto.Task) error {
	r.bench.Lock()
	defer r.bench.Unlock()
	tip, err := r.tip(ctx)
	if err != nil {
		return err
	}
	proof, err := r.try(ctx, task, tip)
	if err == nil && proof.Passed() {
		r.say(task.ID, Warning, "done_when passes before any work, so it cannot show that the work was done")
	}
	return err
}

// land proves the work in a task's worktree, merges it and proves the merge.
// The branch moves only if all of that succeeds; otherwise land says why not.
func (r *run) land(ctx context.Context, task proto.Task, root string) (failure string, err error) {
	head, unfit := cleanHead(ctx, root)
	if unfit != "" {
		return unfit, ctx.Err()
	}
	r.bench.Lock()
	defer r.bench.Unlock()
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
	merged, conflicts, err := git.MergeCommit(ctx, root, tip, head, fmt.Sprintf("Merge task %s\n\n%s", task.ID, proto.Printable(task.Goal)))
	if err != nil || len(conflicts) > 0 {
		return fmt.Sprintf("the work conflicts with %s in %s; run `git merge %s`, resolve that and commit", branch, proto.List(conflicts), branch), err
	}
	r.say(task.ID, Proving, "on its merge into %s", branch)
	if proof, err := r.prove(ctx, task, merged); err != nil || !proof.Passed() {
		return fmt.Sprintf("%s once merged with %s; run `git merge %s` to see it", proof.Verdict(), branch, branch), err
	}
	// Journaled first, so that a run that dies just after the move is known to have made it.
	if _, err := client.Call(ctx, r.broker, proto.OpTaskRecord, proto.RecordTaskRequest{ID: task.ID, Merged: merged}); err != nil {
		return "", err
	}
	return "", git.MoveBranch(ctx, r.Tree.Root, branch, tip, merged)
}
