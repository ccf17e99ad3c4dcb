package crew

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// proofGrace is the time between TERM and KILL for a proof.
const proofGrace = 2 * time.Second

// trial says where and for how long a done_when runs.
type trial struct {
	root, log string
	env       []string
	limit     time.Duration
	started   func(proto.Process)
}

// run gives the command to sh, in a process group of its own, and leaves none
// of its processes behind. A run that ctx cut short is an error, not a proof.
func (t trial) run(ctx context.Context, command string, commit proto.CommitID) (proto.Proof, error) {
	child, err := launch.Start(launch.Command{Args: []string{"/bin/sh", "-c", command}, Dir: t.root, Env: launch.CleanEnv(t.env), Log: t.log})
	if err != nil {
		return proto.Proof{}, err
	}
	if t.started != nil {
		t.started(child.Process())
	}
	limited, cancel := context.WithTimeout(ctx, t.limit)
	defer cancel()
	disarm := context.AfterFunc(limited, func() { child.Stop(proofGrace, nil) })
	exit := child.Wait()
	inTime := disarm()
	child.Stop(proofGrace, nil)
	return proto.Proof{Commit: commit, Command: command, Status: exit.Status, Output: exit.Output, TimedOut: !inTime}, ctx.Err()
}

// cleanHead returns a worktree's commit, or why that does not stand for the work in it.
func cleanHead(ctx context.Context, root string) (head proto.CommitID, unfit string) {
	tree, err := project.Locate(root)
	if err != nil || tree.Root != root {
		return "", root + " is no longer a worktree"
	}
	dirty, err := git.Dirty(ctx, root)
	if err != nil {
		return "", err.Error()
	}
	if len(dirty) > 0 {
		return "", "there is uncommitted work in " + proto.List(dirty)
	}
	if head = git.Head(tree); head == "" {
		return "", "nothing is committed"
	}
	return head, ""
}

func short(commit proto.CommitID) string { return string(commit[:min(len(commit), 10)]) }

// Prove runs the done_when of a task that is in no plan, and journals the
// result. It runs in the worktree of the task's agent, or else in here. Only the
// operator may call it: the caller's identity must have been settled before.
func Prove(ctx context.Context, operator *client.Client, task proto.Task, here string, env []string, limit time.Duration) error {
	if task.Plan != "" {
		return proto.Errorf(proto.CodeRefused, "task %s is done when its crew has merged it", task.ID).
			WithHint("Commit the work on agent/%s, and run the plan again:  baton crew PLAN", task.ID)
	}
	status, err := client.Call(ctx, operator, proto.OpStatus, proto.StatusRequest{})
	if err != nil {
		return err
	}
	root := here
	if i := slices.IndexFunc(status.Agents, func(agent proto.AgentStatus) bool { return agent.Name == task.Agent }); i >= 0 {
		if _, err := os.Stat(status.Agents[i].Worktree); err == nil {
			root = status.Agents[i].Worktree
		}
	}
	notDone := func(why string) *proto.Error {
		return proto.Errorf(proto.CodeRefused, "task %s is not done in %s: %s", task.ID, root, why).
			WithHint("Commit the finished work there, then:  baton task done %s", task.ID)
	}
	head, unfit := cleanHead(ctx, root)
	if unfit != "" {
		return notDone(unfit)
	}
	if task.Base != "" {
		if changed, err := git.Changes(ctx, root, task.Base, head); err != nil || !changed {
			return cmp.Or[error](err, notDone("no change was committed since it was filed"))
		}
	}
	log, err := os.CreateTemp("", "baton-proof-")
	if err != nil {
		return err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	proof, err := trial{root: root, env: env, limit: limit, log: log.Name()}.run(ctx, task.DoneWhen, head)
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
	return notDone(record.Failure + "\n" + proto.Indent(proof.Output))
}
