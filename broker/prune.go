package broker

import (
	"cmp"
	"context"
	"strings"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

func (c *call) mayRemove() error {
	_, err := answerFromState(c, func(v state.View) (proto.Name, error) { return v.Speaker(c.who) })
	return cmp.Or(c.localOnly("remove a worktree"), err)
}

func (c *call) removeWorktree(request proto.WorktreeRequest) (proto.PruneReply, error) {
	if err := c.mayRemove(); err != nil {
		return proto.PruneReply{}, err
	}
	tree, err := c.namedWorktree(request.Path)
	if err != nil {
		return proto.PruneReply{}, err
	}
	reasons, err := c.removeIfSafe(tree, "", false)
	if err == nil && len(reasons) > 0 {
		err = proto.Errorf(proto.CodeRefused, "%s is kept: %s", tree.Root, strings.Join(reasons, "; ")).
			WithHint("Merge or move that work, and let its agent leave. Ignored files that can be made again belong in the setting disposable.")
	}
	return proto.PruneReply{Removed: []string{tree.Root}, Kept: []proto.Skipped{}}, err
}

func (c *call) pruneWorktrees(request proto.PruneRequest) (proto.PruneReply, error) {
	reply := proto.PruneReply{Removed: []string{}, Kept: []proto.Skipped{}}
	if err := c.mayRemove(); err != nil {
		return reply, err
	}
	trees, err := git.List(c.ctx, c.home())
	if err != nil {
		return reply, err
	}
	for _, tree := range trees {
		if tree.Main {
			continue
		}
		own := c.madeAs(tree.Root) != ""
		reasons, err := c.removeIfSafe(tree, "", request.DryRun || !own)
		if err != nil {
			reasons = append(reasons, err.Error())
		}
		if !own {
			reasons = append(reasons, "Baton did not make it, so only baton worktree remove takes it")
		}
		if len(reasons) == 0 {
			reply.Removed = append(reply.Removed, tree.Root)
		} else {
			reply.Kept = append(reply.Kept, proto.Skipped{Path: tree.Root, Reason: strings.Join(reasons, "; ")})
		}
	}
	return reply, nil
}

// removeIfSafe removes a worktree, or returns the reasons to keep it. Its commits must be on onto, or else the base.
func (c *call) removeIfSafe(tree git.Worktree, onto string, dryRun bool) (reasons []string, err error) {
	c.effects.worktrees.Lock()
	defer c.effects.worktrees.Unlock()
	var inUse error
	if dryRun {
		c.read(func(v state.View) { inUse = v.Removable(tree.Root) })
	} else if err := c.loop.Change(c.ctx, func(tx *state.Tx) { inUse = tx.Reserve(tree.Root) }); err != nil {
		return nil, err
	}
	if inUse != nil {
		reasons = append(reasons, inUse.Error())
	} else if !dryRun {
		defer func() {
			c.logFailure("freeing a worktree", c.loop.Change(c.ctx, func(tx *state.Tx) { tx.Unreserve(tree.Root) }))
		}()
	}
	base, err := git.Base(c.ctx, c.home())
	if err != nil {
		return reasons, err
	}
	work, err := git.RemovalBlockers(c.ctx, tree.Root, cmp.Or(onto, base), c.settings.now().Disposable)
	if reasons = append(reasons, work...); err != nil || dryRun || len(reasons) > 0 {
		return reasons, err
	}
	return nil, git.Remove(context.WithoutCancel(c.ctx), c.home(), tree, c.madeAs(tree.Root) != "" && strings.HasPrefix(tree.Branch, state.BranchPrefix))
}
