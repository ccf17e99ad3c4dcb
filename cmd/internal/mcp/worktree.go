package mcp

import (
	"context"
	"fmt"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/saved"
)

type worktreeAction string

const (
	actionNew     worktreeAction = "new"
	actionList    worktreeAction = "list"
	actionRemove  worktreeAction = "remove"
	actionPrune   worktreeAction = "prune"
	actionRestore worktreeAction = "restore"
)

type worktreeArgs struct {
	Action worktreeAction `json:"action,omitempty" jsonschema:"Default new. remove and prune never take unmerged work; restore writes saved work into your worktree"`
	Name   string         `json:"name,omitempty" jsonschema:"The worktree (for new, your own name by default), or the saved ref"`
	From   string         `json:"from,omitempty" jsonschema:"Where the new branch starts"`
}

func (s *server) addWorktree() {
	tool[worktreeArgs]{
		name: "worktree", description: "Get a worktree and branch of your own, then edit and run commands at the path it returns.",
		choices: map[string][]string{"action": words(actionNew, actionList, actionRemove, actionPrune, actionRestore)},
		run:     worktree,
	}.addTo(s)
}

func worktree(ctx context.Context, c *caller, args worktreeArgs) (string, error) {
	if args.Name == "" && (args.Action == actionRemove || args.Action == actionRestore) {
		return "", misuse("The action list shows the worktrees, and the brief names the saved ref.", "%s needs a name", args.Action)
	}
	switch args.Action {
	case actionList:
		return ask(ctx, c, proto.OpWorktreeList, proto.None{}, render.WorktreesReply)
	case actionRemove:
		return ask(ctx, c, proto.OpWorktreeRemove, proto.WorktreeRequest{Path: args.Name}, render.PruneReply)
	case actionPrune:
		return ask(ctx, c, proto.OpWorktreePrune, proto.PruneRequest{}, render.PruneReply)
	case actionRestore:
		return restore(ctx, c, args.Name)
	}
	request := proto.NewWorktreeRequest{Name: proto.Name(args.Name), From: args.From, Env: c.env()}
	return ask(ctx, c, proto.OpWorktreeNew, request, render.NewWorktreeReply)
}

func restore(ctx context.Context, c *caller, ref string) (string, error) {
	if _, err := client.Call(ctx, c.Client, proto.OpCheck, proto.EditRequest{Trees: []string{c.dir}}); err != nil {
		return "", err
	}
	restored, err := saved.Restore(ctx, c.dir, ref, false)
	return fmt.Sprintf("Restored %s in %s.", display.Count(len(restored.Files), "file"), c.dir), err
}
