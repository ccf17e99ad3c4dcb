package state

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// maxMade bounds the worktrees that an agent is remembered to have made.
const maxMade = 20

func (p TreeFacts) linked() bool { return !p.AddedAt.IsZero() }

// give makes a tree an agent's home, in which it stays.
func (tx *Tx) give(a *agent, place TreeFacts) {
	tx.takeTree(a.Name, place.Root)
	tx.moveHome(a, place, true)
}

func (tx *Tx) moveHome(a *agent, place TreeFacts, given bool) {
	session := a.last()
	if !a.live() || session.Worktree == place.Root && session.Given == given && !session.ReadOnly {
		return
	}
	if session.Worktree != place.Root || session.ReadOnly {
		session.Worktree, session.Head = place.Root, place.Head
	}
	session.ReadOnly, session.Given = false, given
	tx.changeSession(session)
}

// writeIn makes an agent the writer of the trees of an edit. Its home follows only its
// main thread: to where that stands, or out of a main checkout in which it has written nothing.
func (tx *Tx) writeIn(a *agent, who Who, edit Edit) {
	session := a.last()
	unsettled := tx.Writer(session.Worktree).Writer != a.Name && (session.Worktree == "" || edit.Current.Root == session.Worktree && !edit.Current.linked())
	for _, place := range edit.Places {
		tx.takeTree(a.Name, place.Root)
		if !session.Given && !who.Subagent && !place.Passing && (place.Root == edit.Current.Root || unsettled && len(edit.Places) == 1) {
			tx.moveHome(a, place, false)
		}
	}
}

// staysHome refuses an agent that was given a tree any other, but for those that
// it or its client has made, and those that it writes already.
func (v View) staysHome(a *agent, place TreeFacts) error {
	session := a.last()
	if !session.Given || place.Root == session.Worktree || v.Writer(place.Root).Writer == a.Name || v.made(a, place) {
		return nil
	}
	other := place.Root + " is not part of it"
	if writer := v.Writer(place.Root).Writer; writer != "" {
		other = fmt.Sprintf("%s is the writer of %s", writer, place.Root)
	}
	return proto.Errorf(proto.CodeNotWriter, "%s was given the worktree %s, and %s", a.Name, session.Worktree, other).
		WithHint("Make the change in your own worktree:  cd %s\nIf it must be made there, ask:  baton send operator --request \"...\"", display.ShellWord(session.Worktree))
}

// made takes a tree for the agent's own making if it appeared in the agent's time, and is nobody else's.
func (v View) made(a *agent, place TreeFacts) bool {
	if place.MadeAs != "" {
		return place.MadeAs == a.Name || slices.Contains(a.Made, place.MadeAs)
	}
	const fileClockLag = 20 * time.Millisecond
	return place.AddedAt.After(a.Sessions[0].StartedAt.Add(-fileClockLag)) &&
		len(v.where(func(other *agent) bool { return other != a && other.last().Worktree == place.Root && other.Used })) == 0
}

// Made records that the caller had Baton make a worktree under another name than its own.
func (tx *Tx) Made(who Who, name proto.Name) error {
	a, err := tx.working(who)
	if err == nil && !slices.Contains(a.Made, name) {
		profile := a.Agent
		profile.Made = slices.Concat(a.Made[max(len(a.Made)-maxMade+1, 0):], []proto.Name{name})
		tx.saveAgent(profile)
	}
	return err
}

// MissingTree is a worktree that something has deleted.
type MissingTree struct {
	Root string
	// Saved is the ref of its last save, if it has one, and Checkout the main one.
	Saved, Checkout string
	Since           time.Time
}

// rebuildCommand brings back a missing worktree, or is empty if none can.
func (a *agent) rebuildCommand(tree MissingTree) string {
	switch {
	case tree.Saved != "":
		return fmt.Sprintf("cd %s && baton saved restore %s", display.ShellWord(tree.Checkout), tree.Saved)
	case a.ownsByName(tree.Root):
		return fmt.Sprintf("cd %s && baton worktree new %s", display.ShellWord(tree.Checkout), a.Name)
	}
	return ""
}

// Vanished tells of an agent's worktree that is gone, and how to bring it back.
func (tx *Tx) Vanished(name proto.Name, missing MissingTree) {
	a, root, saved := tx.agents[name], missing.Root, missing.Saved
	switch {
	case a == nil:
		return
	case a.live() && saved == "" && root != a.last().Worktree:
		// A passing tree has served its purpose.
		if tree := tx.Writer(root); tree.Writer == name {
			tx.releaseTree(tree)
		}
		return
	}
	if first := tx.markTold(proto.Operator, "vanished "+root+" "+string(a.last().ID)); !a.live() && (!first || saved == "") {
		return
	}
	remedy := "It had no uncommitted work when it was last saved."
	if command := a.rebuildCommand(missing); saved != "" {
		remedy = "Its uncommitted work is saved. To bring back both:  " + command
	} else if command != "" {
		remedy += " To bring it back:  " + command
	}
	if a.live() {
		tx.notifyUrgent(a.Name, "Your worktree %s is gone. Change nothing until it is back.\n%s", root, remedy)
	}
	tx.notice(proto.Operator, "The worktree of %s is gone: %s.\n%s", a.Name, root, remedy)
}

func (a *agent) ownsByName(root string) bool { return path.Base(root) == string(a.Name) }

// BranchPrefix starts the name of each branch that Baton makes for a worktree.
const BranchPrefix = "agent/"

// ownTree is the worktree that was made for the agent, if its last note was written there.
func (a *agent) ownTree() string {
	note := a.lastNote()
	if note == nil || note.Evidence == nil || note.Evidence.Branch != BranchPrefix+string(a.Name) || path.Base(note.Evidence.Worktree) != string(a.Name) {
		return ""
	}
	return note.Evidence.Worktree
}
