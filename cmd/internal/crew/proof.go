package crew

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

const (
	// ProofGrace is the time between TERM and KILL for a proof.
	ProofGrace = 2 * time.Second
	// ContainCommand is the first argument with which the baton program runs launch.Contain.
	ContainCommand = "contain"
)

// prover runs proofs, one at a time. Each gets a new worktree, so that it sees the
// commit and what set-up makes of it, and nothing that an agent or another proof left.
type prover struct {
	sync.Mutex
	broker *client.Client
	tree   project.Tree
	// name is that of the worktree, and of the files in the data folder.
	name  proto.Name
	env   []string
	limit time.Duration
	// log has the output of all its proofs.
	log string
}

func newProver(broker *client.Client, tree project.Tree, owner proto.Name, env []string, limit time.Duration) *prover {
	return &prover{
		broker: broker, tree: tree, name: proto.Name(fmt.Sprintf("%.57s--proof", owner)), env: env, limit: limit,
		log: filepath.Join(tree.DataDir(), "crew", string(owner)+".log"),
	}
}

func (p *prover) removeLog() {
	os.Remove(p.log)
	os.Remove(launch.OlderLog(p.log))
}

func (p *prover) file(suffix string) string {
	return filepath.Join(p.tree.DataDir(), "crew", string(p.name)+suffix)
}

// clear ends and removes what a proof has left, also one whose crew was killed.
func (p *prover) clear(ctx context.Context) error {
	var orphan proto.Process
	if raw, err := os.ReadFile(p.file(".process")); err == nil && json.Unmarshal(raw, &orphan) == nil {
		launch.Stop(orphan, ProofGrace, nil)
	}
	os.Remove(p.file(".process"))
	dir := cmp.Or(p.tree.Root, p.tree.CommonDir)
	for _, tree := range git.Linked(p.tree.CommonDir) {
		if filepath.Base(tree.Root) == string(p.name) {
			if err := errors.Join(os.RemoveAll(tree.Root), os.RemoveAll(tree.GitDir)); err != nil {
				return err
			}
		}
	}
	_, err := git.Run(ctx, dir, "-c", "core.hooksPath="+os.DevNull, "update-ref", "-d", "refs/heads/agent/"+string(p.name))
	return err
}

// run gives a command to sh, and leaves none of its processes behind. A run that
// ctx cut short is an error, not a proof.
func (p *prover) run(ctx context.Context, command string, commit proto.CommitID) (proof proto.Proof, err error) {
	executable, err := os.Executable()
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(p.file("")), 0o700), p.clear(ctx)); err != nil {
		return proof, err
	}
	// What stays is cleared before the next proof.
	defer func() { _ = p.clear(context.WithoutCancel(ctx)) }()
	proof = proto.Proof{Commit: commit, Command: command}
	tree, err := client.Call(ctx, p.broker, proto.OpWorktreeNew, proto.NewWorktreeRequest{Name: p.name, From: string(commit), Env: p.env})
	if proto.HasCode(err, proto.CodeFailed) && ctx.Err() == nil && strings.Contains(err.Error(), "worktree_setup") {
		proof.Status, proof.Output = 1, err.Error()
		return proof, nil
	} else if err != nil {
		return proof, err
	}
	child, err := launch.Start(launch.Command{
		Args: []string{executable, ContainCommand, "/bin/sh", "-c", command}, Dir: tree.Path, Env: launch.CleanEnv(p.env), Log: p.log,
	})
	if err != nil {
		return proof, err
	}
	if raw, err := json.Marshal(child.Process()); err == nil {
		_ = os.WriteFile(p.file(".process"), raw, 0o600)
	}
	limited, cancel := context.WithTimeout(ctx, p.limit)
	defer cancel()
	disarm := context.AfterFunc(limited, func() { child.Stop(ProofGrace, nil) })
	exit := child.Wait()
	proof.Status, proof.Output, proof.TimedOut = exit.Status, exit.Output, !disarm()
	child.Stop(ProofGrace, nil)
	return proof, ctx.Err()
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
		return "", "there is uncommitted work in " + display.List(dirty)
	}
	if head = git.Head(tree); head == "" {
		return "", "nothing is committed"
	}
	return head, ""
}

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
	head, unfit := cleanHead(ctx, root)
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
	prover := newProver(operator, tree, proto.Name(task.ID), env, limit)
	defer prover.removeLog()
	proof, err := prover.run(ctx, task.DoneWhen, head)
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
