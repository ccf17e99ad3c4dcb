package crew

import (
	"cmp"
	"context"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/worktree/git"
)

// prepare files the tasks and readies the branch.
func (r *run) prepare(ctx context.Context) error {
	head := git.Head(r.Tree)
	if head == "" {
		return proto.Errorf(proto.CodeInvalid, "there is no commit to start %s from", r.plan.Branch()).
			WithHint("Make one:  git commit --allow-empty -m Start")
	}
	if err := git.Unattached(ctx, r.Tree.Root, r.plan.Branch()); err != nil {
		return err
	}
	if err := r.requireFreeNames(ctx); err != nil {
		return err
	}
	for _, task := range r.plan.Tasks {
		if _, err := client.Call(ctx, r.broker, proto.OpTaskAdd, task); err != nil {
			return err
		}
	}
	tip, err := git.Tip(ctx, r.Tree.Root, r.plan.Branch())
	if err != nil {
		return err
	}
	// A branch that the user has merged, or that has nothing yet, follows their head.
	behind, err := git.Reaches(ctx, r.Tree.Root, head, tip)
	if r.head = tip; tip == "" || behind {
		r.head = head
	}
	if err := cmp.Or(err, r.setBranch(ctx, tip), r.prover.Clear(ctx)); err != nil {
		return err
	}
	r.prover.RemoveLog()
	return r.reconcile(ctx)
}

// requireFreeNames keeps the crew from taking a stranger for the agent of a new task.
func (r *run) requireFreeNames(ctx context.Context) error {
	status, err := client.Call(ctx, r.broker, proto.OpStatus, proto.StatusRequest{})
	if err != nil {
		return err
	}
	for _, agent := range status.Agents {
		id := proto.TaskID(agent.Name)
		if !r.planned(id) {
			continue
		}
		if progress, err := client.Call(ctx, r.broker, proto.OpProgress, proto.ProgressRequest{Agent: agent.Name}); err != nil {
			return err
		} else if !progress.Busy {
			continue
		}
		if _, err := r.task(ctx, id); proto.HasCode(err, proto.CodeNotFound) {
			return proto.Errorf(proto.CodeNameInUse, "the plan needs the name %s for an agent, and one of that name is at work", agent.Name).
				WithHint(`Give the plan another name, in its first line:  name = "…"`)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// reconcile makes the journal agree with the plan and its branch, either of
// which may have changed since the last run.
func (r *run) reconcile(ctx context.Context) error {
	listed, err := client.Call(ctx, r.broker, proto.OpTaskList, proto.TaskRequest{})
	if err != nil {
		return err
	}
	tip, err := r.tip(ctx)
	if err != nil {
		return err
	}
	for _, task := range listed.Tasks {
		if task.Plan != r.plan.Name {
			continue
		}
		if task, err = r.task(ctx, task.ID); err != nil {
			return err
		}
		merged, err := git.Reaches(ctx, r.Tree.Root, tip, task.Merged)
		switch {
		case err != nil:
		case !r.planned(task.ID):
			if pending(task) {
				r.stopAgent(ctx, proto.Name(task.ID))
				err = r.close(ctx, task.ID, proto.TaskRefused, "it was taken out of the plan")
			}
		case merged && task.State == proto.TaskClaimed:
			err = r.confirm(ctx, task, tip)
		case task.Merged != "" && task.State == proto.TaskOpen:
			err = r.retry(ctx, task, tip, merged)
		case !merged && task.State == proto.TaskDone:
			r.say(task.ID, Warning, "%s no longer has its work, so it is open again", r.plan.Branch())
			err = r.reopen(ctx, task.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// retry takes up a task that was blocked after its merge, and then reopened. If
// the cause has been dealt with, an agent would find nothing to change.
func (r *run) retry(ctx context.Context, task proto.Task, tip proto.CommitID, merged bool) error {
	if merged {
		r.say(task.ID, Proving, "on %s as it stands", r.plan.Branch())
		proof, err := r.prove(ctx, task, tip)
		if err != nil {
			return err
		}
		if proof.Passed() {
			return r.close(ctx, task.ID, proto.TaskDone, "")
		}
	}
	return r.reopen(ctx, task.ID)
}

// reopen makes a task new work, with no merge to its name.
func (r *run) reopen(ctx context.Context, id proto.TaskID) error {
	_, err := client.Call(ctx, r.broker, proto.OpTaskMark, proto.MarkTaskRequest{ID: id, State: proto.TaskOpen})
	return err
}
