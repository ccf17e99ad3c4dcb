// Package proof runs the operator's commands on a commit, each in a new worktree. That happens in
// the operator's own process, so that the broker never runs a command that arrived in a request.
package proof

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

const (
	// Grace is the time between TERM and KILL for a proof.
	Grace = 2 * time.Second
	// ContainCommand is the first argument with which the baton program runs launch.Contain.
	ContainCommand = "contain"
)

// Prover runs proofs, one at a time. Each gets a new worktree, so that it sees the
// commit and what set-up makes of it, and nothing that an agent or another proof left.
type Prover struct {
	sync.Mutex
	// For is the agent whose work the next proof is of.
	For proto.Name

	broker *client.Client
	tree   project.Tree
	// name is that of the worktree, and of the files in the data folder.
	name  proto.Name
	env   []string
	limit time.Duration
	// log has the output of all its proofs.
	log  string
	open proto.NewWorktreeReply
}

// New returns a prover whose worktree and log are named for an owner.
func New(broker *client.Client, tree project.Tree, owner proto.Name, env []string, limit time.Duration) *Prover {
	return &Prover{
		For: owner, broker: broker, tree: tree, name: proto.Name(fmt.Sprintf("%.57s%s", owner, proto.ScratchSuffix)), env: env, limit: limit,
		log: filepath.Join(tree.DataDir(), "crew", string(owner)+".log"),
	}
}

// RemoveLog deletes the output of its proofs.
func (p *Prover) RemoveLog() {
	os.Remove(p.log)
	os.Remove(launch.OlderLog(p.log))
}

func (p *Prover) processFile() string {
	return filepath.Join(p.tree.DataDir(), "crew", string(p.name)+".process")
}

// Clear ends and removes what a proof has left, also one whose owner was killed.
func (p *Prover) Clear(ctx context.Context) error {
	var orphan proto.Process
	if raw, err := os.ReadFile(p.processFile()); err == nil && json.Unmarshal(raw, &orphan) == nil {
		launch.Stop(orphan, Grace, nil)
	}
	os.Remove(p.processFile())
	dir := cmp.Or(p.tree.Root, p.tree.CommonDir)
	for _, tree := range git.Linked(p.tree.CommonDir) {
		if filepath.Base(tree.Root) == string(p.name) {
			if err := errors.Join(os.RemoveAll(tree.Root), os.RemoveAll(tree.GitDir)); err != nil {
				return err
			}
		}
	}
	return git.NewCommand(dir, "update-ref", "-d", git.BranchPrefix+"agent/"+string(p.name)).Run(ctx)
}

// Close is Clear for the end of a proof. What stays is cleared before the next.
func (p *Prover) Close(ctx context.Context) { _ = p.Clear(ctx) }

// Open makes the worktree at a commit. If its set-up fails, the proof says how.
func (p *Prover) Open(ctx context.Context, commit proto.CommitID) (root string, failed *proto.Proof, err error) {
	if err = cmp.Or(os.MkdirAll(filepath.Dir(p.log), 0o700), p.Clear(ctx)); err != nil {
		return "", nil, err
	}
	p.open, err = client.Call(ctx, p.broker, proto.OpWorktreeNew, proto.NewWorktreeRequest{Name: p.name, For: p.For, From: string(commit), Env: p.env})
	if proto.HasCode(err, proto.CodeFailed) && ctx.Err() == nil && strings.Contains(err.Error(), "worktree_setup") {
		return "", &proto.Proof{Commit: commit, Status: 1, Output: err.Error()}, nil
	}
	return p.open.Path, nil, err
}

// Check gives a command to sh in the open worktree, and leaves none of its processes
// behind. A run that ctx cut short is an error, not a proof.
func (p *Prover) Check(ctx context.Context, command string, commit proto.CommitID) (proto.Proof, error) {
	proof := proto.Proof{Commit: commit, Command: command}
	executable, err := os.Executable()
	if err != nil {
		return proof, err
	}
	child, err := launch.Start(launch.Command{
		Args: []string{executable, ContainCommand, "/bin/sh", "-c", command}, Dir: p.open.Path, Env: append(launch.CleanEnv(p.env), p.open.Env...), Log: p.log,
	})
	if err != nil {
		return proof, err
	}
	if raw, err := json.Marshal(child.Process()); err == nil {
		_ = os.WriteFile(p.processFile(), raw, 0o600)
	}
	limited, cancel := context.WithTimeout(ctx, p.limit)
	defer cancel()
	disarm := context.AfterFunc(limited, func() { child.Stop(Grace, nil) })
	exit := child.Wait()
	proof.Status, proof.Output, proof.TimedOut = exit.Status, exit.Output, !disarm()
	child.Stop(Grace, nil)
	return proof, ctx.Err()
}

// Run is a whole proof of one commit.
func (p *Prover) Run(ctx context.Context, command string, commit proto.CommitID) (proto.Proof, error) {
	defer p.Close(context.WithoutCancel(ctx))
	_, failed, err := p.Open(ctx, commit)
	if err != nil {
		return proto.Proof{}, err
	} else if failed != nil {
		failed.Command = command
		return *failed, nil
	}
	return p.Check(ctx, command, commit)
}
