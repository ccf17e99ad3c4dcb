package state

import (
	"cmp"
	"slices"

	"github.com/baton/baton/proto"
)

// PendingWork is the work behind a pending handover, and the host on which it lies.
type PendingWork struct {
	proto.Evidence
	Host       proto.Host
	Generation int
}

// PendingWorkOf finds the work that an agent's successor is to go on with.
func (v View) PendingWorkOf(name proto.Name) (PendingWork, bool) {
	a := v.agents[name]
	if a == nil || a.Handover == nil {
		return PendingWork{}, false
	}
	note := a.lastNote()
	if note == nil || note.Evidence == nil {
		return PendingWork{}, false
	}
	for _, session := range a.Sessions {
		if session.Generation == note.Generation {
			return PendingWork{Evidence: *note.Evidence, Host: session.Host, Generation: session.Generation}, true
		}
	}
	return PendingWork{}, false
}

// TenureIn is zero for a worktree that was never the agent's home.
func (v View) TenureIn(name proto.Name, root string) (tenure proto.Tenure) {
	a := cmp.Or(v.agents[name], &agent{})
	held := false
	for _, session := range a.Sessions {
		if session.Worktree != root || session.Generation <= a.Finished {
			continue
		}
		if tenure.Since = session.Head; tenure.From.IsZero() {
			tenure.Began, tenure.From = session.Head, session.StartedAt
		}
		if !held {
			tenure.Held, tenure.HeldFrom = session.Head, session.StartedAt
		}
		held = session.End == proto.EndHandover
	}
	for _, note := range a.Notes {
		if e := note.Evidence; e != nil && e.Worktree == root {
			for _, commit := range e.Commits {
				tenure.Commits = append(tenure.Commits, commit.ID)
			}
		}
	}
	if last := a.last(); !last.Live() {
		for _, session := range v.sessions {
			follows := session.Worktree == root && session.Host == last.Host && !session.ReadOnly && session.StartedAt.After(last.EndedAt) && v.agents[session.Agent].Used
			if follows && (tenure.Until == "" || session.StartedAt.Before(tenure.UntilAt)) {
				tenure.Until, tenure.UntilAt = session.Head, session.StartedAt
			}
		}
	}
	return tenure
}

// LastEvidence is the latest that was gathered for an agent in a worktree, or zero.
func (v View) LastEvidence(name proto.Name, root string) proto.Evidence {
	for _, note := range slices.Backward(cmp.Or(v.agents[name], &agent{}).Notes) {
		if e := note.Evidence; e != nil && e.Worktree == root && e.Head != "" {
			return *e
		}
	}
	return proto.Evidence{}
}
