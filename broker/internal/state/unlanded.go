package state

import (
	"slices"

	"github.com/baton/baton/proto"
)

// Unlanded is an ended agent's work, of which only git can say whether it is still open.
type Unlanded struct {
	Agent      proto.Name
	Generation int
	// Evidence is the latest for each worktree that it wrote.
	Evidence []proto.Evidence
	// Unseen is the worktree of a last session that left no evidence.
	Unseen string
	// Merged is for the broker to set: the work was on a branch of its own.
	Merged bool
}

// Unlanded lists the ended agents of this host that may have open work.
func (v View) Unlanded() []Unlanded {
	var all []Unlanded
	for _, a := range v.where(func(a *agent) bool { return !a.workLanded() && a.ended() && a.last().Host == v.Host }) {
		all = append(all, a.unlanded())
	}
	return all
}

func (a *agent) unlanded() Unlanded {
	last := a.last()
	work := Unlanded{Agent: a.Name, Generation: last.Generation}
	// What was passed on is the receiver's to land.
	if a.Forward != "" || a.onlyRead() || a.onlyTalked() {
		return work
	}
	if !last.ReadOnly {
		work.Unseen = last.Worktree
	}
	for _, note := range slices.Backward(a.Notes) {
		if note.Evidence == nil || note.Generation <= a.Landed {
			continue
		}
		if note.Generation == last.Generation && endsGeneration(note) {
			work.Unseen = ""
		}
		for _, evidence := range append([]proto.Evidence{*note.Evidence}, note.Evidence.Others...) {
			if !slices.ContainsFunc(work.Evidence, func(e proto.Evidence) bool { return e.Worktree == evidence.Worktree && e.Branch == evidence.Branch }) {
				work.Evidence = append(work.Evidence, evidence)
			}
		}
	}
	return work
}

func (a *agent) onlyRead() bool {
	return !slices.ContainsFunc(a.Sessions, func(s *proto.Session) bool { return !s.ReadOnly })
}

// MarkLanded records that agents have no unmerged or uncommitted work.
func (tx *Tx) MarkLanded(landed []Unlanded) {
	for _, work := range landed {
		a := tx.agents[work.Agent]
		if a == nil || a.workLanded() || !a.ended() || a.last().Generation != work.Generation {
			continue
		}
		tx.emit(proto.Event{Kind: proto.AgentLanded, Agent: a.Name})
		if a.Left || work.Merged {
			tx.emit(proto.Event{Kind: proto.AgentFinished, Agent: a.Name})
		}
		var notices []proto.MessageID
		for message := range tx.mail.Open(a.Name, "") {
			if message.Kind == proto.KindNotice {
				notices = append(notices, message.ID)
			}
		}
		tx.markMail(proto.MailAcked, a.Name, notices)
	}
	if settled := tx.where(tx.settledTest()); len(settled) > settledKept {
		slices.SortFunc(settled, latestFirst)
		for _, a := range settled[settledKept:] {
			tx.forget(a)
		}
	}
	tx.lapseHidden()
}

// Landed reports whether an agent has ended, and its work is known to be merged.
func (v View) Landed(name proto.Name) bool {
	a := v.agents[name]
	return a != nil && a.ended() && a.workLanded()
}

// NeededSaves lists the saved work that a session is adding to, or a successor will ask for.
func (v View) NeededSaves() (refs []string, working map[proto.Name]bool) {
	working = map[proto.Name]bool{}
	for _, a := range v.agents {
		if a.ended() {
			continue
		}
		working[a.Name] = true
		if note := a.lastNote(); note != nil && note.Evidence != nil && note.Evidence.Saved != nil {
			refs = append(refs, note.Evidence.Saved.Ref)
		}
	}
	return refs, working
}
