package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

const fetchWithin = 5 * time.Minute

// followWork moves a spawn to the work of a handover that has been on another
// machine, and reports whether it did.
func (c *call) followWork(s *state.SpawnPlan, last proto.Session) (bool, error) {
	var left state.PendingWork
	var pending bool
	c.read(func(v state.View) { left, pending = v.PendingWorkOf(s.Agent) })
	if !pending || left.Host == c.folder.host && last.Host == c.folder.host {
		return false, nil
	}
	root := left.Worktree
	if left.Host != c.folder.host {
		if err := c.fetchWork(s.Agent, left); err != nil {
			return false, err
		}
		var err error
		if root, err = c.rebuild(s.Agent, left, s.Env); err != nil {
			return false, err
		}
	}
	if err := c.rebuildWorktree(s.Agent, root, s.Env); err != nil {
		return false, err
	}
	tree, ok := c.treeOf(root)
	if ok = ok && tree.Root == root; ok {
		s.Place = c.placeOf(tree)
	}
	return ok, nil
}

// fetchWork brings the commit of a handover here, from any remote that has it.
func (c *call) fetchWork(name proto.Name, left state.PendingWork) error {
	ref, commit := left.Pushed(name)
	withoutIt := fmt.Sprintf("Or go on without those files:  baton join %[1]s (here), or baton drop %[1]s (and give up its claims)", name)
	if commit == "" || left.Dirty() && left.Saved == nil {
		return proto.Errorf(proto.CodeRefused, "%s's work is in %s on %s, and no copy of it was saved", name, left.Worktree, left.Host).
			WithHint("Resume it on that machine.\n%s", withoutIt)
	}
	ctx, cancel := context.WithTimeout(c.ctx, fetchWithin)
	defer cancel()
	remotes, err := git.Run(ctx, c.home(), "remote")
	if err != nil {
		return err
	}
	arrived := func() bool { return git.CommitExists(c.ctx, c.home(), string(commit)) }
	var failures []string
	for _, remote := range strings.Fields(remotes) {
		if arrived() {
			break
		}
		if _, err := git.Run(ctx, c.home(), "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", remote, ref); err != nil {
			failures = append(failures, remote+": "+display.OneLine(err.Error(), 300))
		}
	}
	if !arrived() {
		return proto.Errorf(proto.CodeRefused, "%s's work is on %s, and could not be fetched (%s)",
			name, left.Host, cmp.Or(strings.Join(failures, "; "), "no remote of this repository has it")).
			WithHint("On that machine:  baton saved push %s\nIf git needs you to log in, fetch it here yourself:  git fetch REMOTE %s\n%s", name, ref, withoutIt)
	}
	for _, remote := range strings.Fields(remotes) {
		var record proto.Record
		if content, err := git.FetchBlob(ctx, c.home(), remote, left.PushedRecord(name)); err == nil && json.Unmarshal(content, &record) == nil {
			c.logFailure("keeping a session record", c.records.Merge(name, record))
			break
		}
	}
	// The brief names this ref, and it keeps the work from git's pruning.
	if work := left.Saved; work != nil && strings.HasPrefix(work.Ref, saved.RefPrefix) && !git.CommitExists(c.ctx, c.home(), work.Ref) {
		_, err = git.Run(c.ctx, c.home(), "update-ref", work.Ref, string(commit), "")
	}
	return err
}

// rebuild returns a worktree that holds the work exactly. One that an earlier
// generation left here is never changed: the work then gets a name of its own.
func (c *call) rebuild(agent proto.Name, left state.PendingWork, env []string) (root string, err error) {
	spare := proto.Name(fmt.Sprintf("%.50s-%d", agent, left.Generation+1))
	for _, name := range []proto.Name{agent, spare} {
		made := proto.NewWorktreeReply{Worktree: proto.Worktree{Branch: state.BranchPrefix + string(name)}}
		if made.Path, err = c.worktreePath(name); err != nil {
			return "", err
		}
		if tip, err := git.Tip(c.ctx, c.home(), made.Branch); err != nil {
			return "", err
		} else if tip != "" && tip != left.Head {
			continue
		}
		if err := c.addWorktree(&made, string(left.Head)); err != nil {
			return "", err
		}
		if made.Existed && !c.fitFor(agent, made.Path, left.Evidence) {
			continue
		}
		if left.Saved != nil {
			if _, err := saved.Restore(c.ctx, made.Path, string(left.Saved.Commit), false); err != nil {
				return "", err
			}
		}
		return made.Path, c.setUp(made.Path, agent, env)
	}
	return "", proto.Errorf(proto.CodeRefused, "%s's work cannot be rebuilt here: the worktrees or branches named %[1]s and %s hold other work", agent, spare).
		WithHint("Rename or remove one of them:  baton worktree remove %s", spare)
}

// fitFor reports whether a worktree is free, at the right commit, and either
// clean or already as the evidence has it.
func (c *call) fitFor(agent proto.Name, root string, evidence proto.Evidence) bool {
	var writer proto.Name
	c.read(func(v state.View) { writer = v.Writer(root).Writer })
	if tree, ok := c.treeOf(root); !ok || writer != "" && writer != agent || git.Head(tree) != evidence.Head {
		return false
	}
	if dirty, err := git.Dirty(c.ctx, root); err == nil && len(dirty) == 0 {
		return true
	}
	drift := git.Compare(c.ctx, root, evidence)
	return drift.Unknown == "" && len(drift.Changed) == 0
}

// rebuildWorktree rebuilds an agent's worktree from its branch and saved work, if it is gone.
func (c *call) rebuildWorktree(agent proto.Name, root string, env []string) error {
	if git.Intact(root) {
		return nil
	}
	left := c.evidenceOfGone(agent, root)
	c.effects.worktrees.Lock()
	err := git.Rebuild(c.ctx, c.folder.Tree, root, left.Branch, left.Head)
	c.effects.worktrees.Unlock()
	if err == nil {
		c.lockTree(root)
		// A save that is no longer there was committed, or dropped on purpose.
		if left.Saved != nil && git.CommitExists(c.ctx, root, left.Saved.Ref) {
			_, err = saved.Restore(c.ctx, root, left.Saved.Ref, false)
		}
	}
	if err != nil {
		cause := proto.AsError(err)
		return proto.Errorf(proto.CodeRefused, "%s's worktree %s was deleted, and cannot be rebuilt: %s", agent, root, cause.Message).
			WithHint("See what is saved:  baton saved list\nOr go on without it, from where you stand:  baton join %s", agent)
	}
	return c.setUp(root, agent, env)
}
