package state

import (
	"cmp"

	"github.com/baton/baton/proto"
)

// MayYield reports whether the tree's writer would give it up, were it clean.
func (v View) MayYield(root string) bool {
	tree, held := v.trees.Writer(v.Host, root)
	a := v.agents[tree.Writer]
	if !held || a == nil || !a.live() || a.Handover != nil {
		return false
	}
	session := a.last()
	switch activity, since := ActivityOf(session); {
	case session.Runner != "" || session.Binding.Client == "" || activity.Asks():
		return false
	case activity == proto.ActivityIdle:
		return v.Now.Sub(since) >= v.Rules.YieldAfter.Duration
	}
	return v.silentFor(v.Rules.idleAfter(), session)
}

func (v View) mayWrite(name proto.Name, place TreeFacts) error {
	if place.Root == "" {
		return proto.Errorf(proto.CodeInvalid, "this folder is in no worktree, so there is nothing to write to").
			WithHint("Change to a worktree, add --read-only, or make one:  baton worktree new %s", name)
	}
	if place.Clean && v.MayYield(place.Root) {
		return nil
	}
	return v.trees.Admit(v.Host, place.Root, name)
}

// startElsewhere adds the ways out that are open to an agent that has not started.
func startElsewhere(err error, name proto.Name) error {
	if refusal := proto.AsError(err); refusal.Code == proto.CodeNotWriter {
		return refusal.WithHint("%s\nOr start in one:  baton run %s --worktree -- COMMAND\nOr only read:     add --read-only", refusal.Hint, name)
	}
	return err
}

func (tx *Tx) takeTree(name proto.Name, root string) {
	tree, held := tx.trees.Writer(tx.Host, root)
	if held && tree.Writer == name {
		return
	}
	tx.emit(proto.Event{Kind: proto.WorktreeTaken, Agent: name, Worktree: &proto.Worktree{Path: root, Host: tx.Host, Writer: name, Since: tx.Now}})
	if held && name != proto.Baton {
		tx.notice(tree.Writer, "%s is now the writer of %s. To edit again, get your own worktree:  baton worktree new", name, root)
	}
}

func (tx *Tx) releaseTree(tree proto.Worktree) {
	tx.emit(proto.Event{Kind: proto.WorktreeReleased, Agent: tree.Writer, Worktree: &tree})
}

func (tx *Tx) releaseTrees(name proto.Name) {
	for _, tree := range tx.trees.Of(name) {
		tx.releaseTree(tree)
	}
}

// Writer returns the entry of one of this host's trees; Writer is empty if it is free.
func (v View) Writer(root string) proto.Worktree {
	tree, _ := v.trees.Writer(v.Host, root)
	tree.Path, tree.Host = root, v.Host
	return tree
}

// MoveIn gives a session the worktree that was made for it.
func (tx *Tx) MoveIn(who Who, place TreeFacts) error {
	a, err := tx.working(who)
	if err != nil {
		return err
	}
	if err := tx.mayWrite(a.Name, place); err != nil {
		return err
	}
	tx.give(a, place)
	return nil
}

// GiveTree is the operator's way to change a tree's writer.
func (tx *Tx) GiveTree(who Who, name proto.Name, place TreeFacts) (proto.Worktree, error) {
	if err := tx.OperatorOnly(who, "give a worktree to an agent"); err != nil {
		return proto.Worktree{}, err
	}
	a, err := tx.find(name)
	if err != nil {
		return proto.Worktree{}, err
	}
	if !a.present() {
		return proto.Worktree{}, proto.Errorf(proto.CodeRefused, "%s has %s, so it cannot be a writer", a.Name, tx.stateOf(a)).
			WithHint("Free the tree, by ending its writer:  baton stop NAME")
	}
	if tx.Writer(place.Root).Writer != a.Name {
		tx.notice(a.Name, "The operator made you the writer of %s.", place.Root)
	}
	tx.give(a, place)
	return tx.Writer(place.Root), nil
}

// Reserve keeps writers out of a tree while it is examined and removed.
func (tx *Tx) Reserve(root string) error {
	if err := tx.Removable(root); err != nil {
		return err
	}
	tx.takeTree(proto.Baton, root)
	return nil
}

// Removable refuses a tree that an agent works in, or will come back to.
func (v View) Removable(root string) error {
	if writer := v.Writer(root).Writer; writer != "" {
		return proto.Errorf(proto.CodeRefused, "%s is its writer", writer)
	}
	for _, a := range v.where(func(a *agent) bool { return a.present() || a.settling() }) {
		if last := a.last(); last.Host == v.Host && last.Worktree == root {
			return proto.Errorf(proto.CodeRefused, "%s is %s in it", a.Name, v.stateOf(a))
		}
	}
	return nil
}

// Unreserve ends what Reserve began.
func (tx *Tx) Unreserve(root string) {
	if tree := tx.Writer(root); tree.Writer == proto.Baton {
		tx.releaseTree(tree)
	}
}

// OwnerOf is a worktree's writer, or else the agent whose unlanded work is in it.
func (v View) OwnerOf(root string) proto.Name { return v.owners()(root) }

// owners is OwnerOf for many worktrees. It passes over the agents once at most.
func (v View) owners() func(root string) proto.Name {
	var unlanded map[string]*agent
	return func(root string) proto.Name {
		if writer := v.Writer(root).Writer; writer != "" && writer != proto.Baton {
			return writer
		}
		if unlanded == nil {
			unlanded = v.latestUnlanded()
		}
		return cmp.Or(unlanded[root], &agent{}).Name
	}
}

// latestUnlanded gives, for each of this host's worktrees, the last agent to leave work there that has not landed.
func (v View) latestUnlanded() map[string]*agent {
	latest := map[string]*agent{}
	for _, a := range v.agents {
		if a.workLanded() || a.Forward != "" || a.onlyRead() {
			continue
		}
		if last := a.last(); last.Host == v.Host && (latest[last.Worktree] == nil || latestFirst(a, latest[last.Worktree]) < 0) {
			latest[last.Worktree] = a
		}
	}
	return latest
}
