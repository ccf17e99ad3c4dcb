// Package crew takes a plan to a merged and proven branch. It owns the plan's
// format and the order of its tasks.
//
// It is an ordinary client of the broker and keeps nothing of its own: a run
// resumes from the tasks in the journal and the branches in git.
package crew

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/baton/baton/cmd/internal/proof"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// Options say how a plan is run.
type Options struct {
	// Tree is the checkout at whose head the plan's branch begins.
	Tree     project.Tree
	Launcher proto.LauncherName
	// Jobs bounds the tasks under way, and Attempts the failures of one task.
	Jobs, Attempts int
	// TimeLimit bounds the run unless it is zero, and ProofLimit one done_when.
	TimeLimit, ProofLimit time.Duration
	// Env is for agents and proofs.
	Env []string
	// Report is called from several goroutines.
	Report func(Step)
}

// Outcome is where a run left its plan.
type Outcome struct {
	Plan   proto.Name     `json:"plan"`
	Branch string         `json:"branch"`
	Commit proto.CommitID `json:"commit"`
	// Done means that every task's proof passed on Commit.
	Done  bool         `json:"done"`
	Tasks []proto.Task `json:"tasks"`
}

// run is one run of one plan.
type run struct {
	Options
	plan   Plan
	broker *client.Client
	// Whoever holds the prover may also use head, which is the end of the plan's branch, and move that branch.
	prover *proof.Prover
	head   proto.CommitID
}

// windDown bounds the stopping of agents, once the run itself is over.
const windDown = time.Minute

// Run works on the plan until nothing more can be done. Unless all is done it
// returns an error, and with it the outcome if any work had begun.
func Run(ctx context.Context, broker *client.Client, plan Plan, options Options) (*Outcome, error) {
	r := &run{Options: options, plan: plan, broker: broker, prover: proof.New(broker, options.Tree, plan.Name, options.Env, options.ProofLimit)}
	lock, err := r.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if r.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.TimeLimit,
			proto.Errorf(proto.CodeTimeout, "the time limit of %s is up", r.TimeLimit).WithHint(resumeHint))
		defer cancel()
	}
	if err := r.prepare(ctx); err != nil {
		return nil, interruption(ctx, err)
	}
	if err = r.dispatch(ctx); err == nil {
		err = r.proveAll(ctx)
	}
	err = interruption(ctx, err)

	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), windDown)
	defer cancel()
	if err != nil {
		r.stopAgents(closing)
	}
	return r.conclude(closing, err)
}

const resumeHint = "The agents' work is kept. The same command goes on from here."

// interruption replaces an error that the end of ctx caused with the reason for that end.
func interruption(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	if cause, ok := errors.AsType[*proto.Error](context.Cause(ctx)); ok {
		return cause
	}
	return proto.Errorf(proto.CodeFailed, "the crew was interrupted").WithHint(resumeHint)
}

// file names one of the plan's files in the data folder.
func (r *run) file(suffix string) string {
	return filepath.Join(r.Tree.DataDir(), "crew", string(r.plan.Name)+suffix)
}

func (r *run) lock() (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(r.file("")), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(r.file(".lock"))
	if held, err := lock.TryLock(); err != nil || held {
		return lock, err
	}
	return nil, proto.Errorf(proto.CodeRefused, "another crew is running the plan %s", r.plan.Name).
		WithHint("Follow it with baton status, or give this plan a name of its own:  name = \"…\"")
}

func pending(task proto.Task) bool {
	return task.State == proto.TaskOpen || task.State == proto.TaskClaimed
}

func (r *run) planned(id proto.TaskID) bool {
	return slices.ContainsFunc(r.plan.Tasks, func(task proto.AddTaskRequest) bool { return task.ID == id })
}

// tasks returns the plan's tasks as the journal has them, in the plan's order.
func (r *run) tasks(ctx context.Context) (tasks []proto.Task, err error) {
	tasks = make([]proto.Task, len(r.plan.Tasks))
	for i, planned := range r.plan.Tasks {
		if tasks[i], err = r.task(ctx, planned.ID); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

func (r *run) task(ctx context.Context, id proto.TaskID) (proto.Task, error) {
	listed, err := client.Call(ctx, r.broker, proto.OpTaskList, proto.TaskRequest{ID: id})
	if err != nil {
		return proto.Task{}, err
	}
	return listed.Tasks[0], nil
}

// dispatch sees each task through as it becomes ready. The first error ends them all.
func (r *run) dispatch(ctx context.Context) error {
	tasks, err := r.tasks(ctx)
	if err != nil {
		return err
	}
	s := r.plan.schedule(ctx, r.Tree.Root, r.Jobs)
	var begun []proto.AddTaskRequest
	for i, task := range tasks {
		switch task.State {
		case proto.TaskDone:
			s.done[task.ID] = true
			r.say(task.ID, Done, "in an earlier run")
		case proto.TaskClaimed:
			begun = append(begun, r.plan.Tasks[i])
		case proto.TaskOpen:
			s.waiting = append(s.waiting, r.plan.Tasks[i])
		}
	}
	// What an earlier run began goes first, since its agents may still be at work.
	s.waiting = append(begun, s.waiting...)

	type ending struct {
		id   proto.TaskID
		done bool
		err  error
	}
	endings := make(chan ending)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		if err == nil {
			for _, task := range s.start() {
				go func() {
					done, err := r.work(ctx, task.ID)
					endings <- ending{task.ID, done, err}
				}()
			}
		}
		if len(s.running) == 0 {
			return err
		}
		ended := <-endings
		s.finish(ended.id, ended.done)
		if err == nil && ended.err != nil {
			err = ended.err
			cancel()
		}
	}
}

// proveAll runs every merged task's proof on the final branch, where a later
// task may have broken it. A proof that already passed on that commit stands.
func (r *run) proveAll(ctx context.Context) error {
	tasks, err := r.tasks(ctx)
	if err != nil {
		return err
	}
	tip, err := r.tip(ctx)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		merged, err := git.Reaches(ctx, r.Tree.Root, tip, task.Merged)
		if err != nil {
			return err
		}
		if !merged && task.State != proto.TaskDone || task.State == proto.TaskDone && task.Proven() && task.Proof.Commit == tip {
			continue
		}
		if err := r.confirm(ctx, task, tip); err != nil {
			return err
		}
	}
	return nil
}

// confirm settles a merged task by its proof at the end of the branch.
func (r *run) confirm(ctx context.Context, task proto.Task, tip proto.CommitID) error {
	r.say(task.ID, Proving, "on %s as it stands", r.plan.Branch())
	proof, err := r.prove(ctx, task, tip)
	switch {
	case err != nil:
		return err
	case proof.Passed():
		return r.close(ctx, task.ID, proto.TaskDone, "")
	}
	return r.close(ctx, task.ID, proto.TaskBlocked, "its work is merged, but "+proof.Verdict()+" on the final "+r.plan.Branch())
}

func (r *run) conclude(ctx context.Context, failure error) (*Outcome, error) {
	tasks, listErr := r.tasks(ctx)
	tip, tipErr := r.tip(ctx)
	if listErr != nil {
		return nil, errors.Join(failure, listErr)
	}
	failure = cmp.Or(failure, tipErr)
	left := slices.DeleteFunc(slices.Clone(tasks), func(task proto.Task) bool { return task.State == proto.TaskDone })
	if failure == nil && len(left) > 0 {
		failure = proto.Errorf(proto.CodeFailed, "%d of %s not done", len(left), display.Count(len(tasks), "task")).
			WithHint("Deal with the cause, reopen what is blocked or refused, and run the plan again:  baton task reopen %s", left[0].ID)
	}
	return &Outcome{Plan: r.plan.Name, Branch: r.plan.Branch(), Commit: tip, Done: failure == nil, Tasks: tasks}, failure
}
