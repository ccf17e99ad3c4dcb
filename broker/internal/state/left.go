package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

// Left is the work behind a pending handover, and the host on which it lies.
type Left struct {
	proto.Evidence
	Host       proto.Host
	Generation int
}

// LeftBy finds the work that an agent's successor is to go on with.
func (v View) LeftBy(name proto.Name) (Left, bool) {
	a := v.agents[name]
	if a == nil || a.Handover == nil {
		return Left{}, false
	}
	note := a.lastNote()
	if note == nil || note.Evidence == nil {
		return Left{}, false
	}
	for _, session := range a.Sessions {
		if session.Generation == note.Generation {
			return Left{Evidence: *note.Evidence, Host: session.Host, Generation: session.Generation}, true
		}
	}
	return Left{}, false
}

// Stint is an agent's time in a worktree, over all its sessions there.
type Stint struct {
	Began    proto.CommitID
	From     time.Time
	Held     proto.CommitID
	HeldFrom time.Time
	Since    proto.CommitID
	Commits  []proto.CommitID
	Until    proto.CommitID
	UntilAt  time.Time
}

// Stint is zero for a worktree that was never the agent's home.
func (v View) Stint(name proto.Name, root string) (stint Stint) {
	a := cmp.Or(v.agents[name], &agent{})
	held := false
	for _, session := range a.Sessions {
		if session.Worktree != root || session.Generation <= a.Finished {
			continue
		}
		if stint.Since = session.Head; stint.From.IsZero() {
			stint.Began, stint.From = session.Head, session.StartedAt
		}
		if !held {
			stint.Held, stint.HeldFrom = session.Head, session.StartedAt
		}
		held = session.End == proto.EndHandover
	}
	for _, note := range a.Notes {
		if e := note.Evidence; e != nil && e.Worktree == root {
			for _, commit := range e.Commits {
				stint.Commits = append(stint.Commits, commit.ID)
			}
		}
	}
	if last := a.last(); !last.Live() {
		for _, session := range v.sessions {
			follows := session.Worktree == root && session.Host == last.Host && !session.ReadOnly && session.StartedAt.After(last.EndedAt) && v.agents[session.Agent].Used
			if follows && (stint.Until == "" || session.StartedAt.Before(stint.UntilAt)) {
				stint.Until, stint.UntilAt = session.Head, session.StartedAt
			}
		}
	}
	return stint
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
