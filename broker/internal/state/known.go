package state

import (
	"slices"

	"github.com/baton/baton/proto"
)

// Known is the part of a state that judges an edit: the claims, the writers and who is who.
// It shares memory with s, and is only for Snapshot.
func (s *State) Known() *State {
	known := New()
	known.foldCase, known.claims, known.trees = s.foldCase, s.claims, s.trees
	for name, a := range s.agents {
		slim := &agent{Agent: a.Agent, Handover: a.Handover, Used: a.Used, Landed: a.Landed}
		slim.FirstPrompt = ""
		for _, session := range a.Sessions {
			copied := *session
			copied.Exit, copied.Restatement = nil, ""
			slim.Sessions = append(slim.Sessions, &copied)
		}
		known.agents[name] = slim
	}
	return known
}

// KeepsKnown reports whether an event changes that part.
func KeepsKnown(e proto.Event) bool {
	switch e.Kind {
	case proto.AgentTold, proto.AgentCounted, proto.SessionActive, proto.SessionNudged, proto.SessionUsed, proto.SessionActivity, proto.ClaimRefused, proto.ClaimQueued, proto.ClaimDequeued:
		return false
	}
	return e.Kind == proto.ProjectOpened || slices.ContainsFunc([]proto.EventKind{"agent", "session", "claim", "worktree", proto.HandoverEvents}, e.Kind.Within)
}

// EndDead ends the sessions whose process is gone, and frees what they held, with nobody to restart them.
func (tx *Tx) EndDead(alive func(proto.Process) bool) {
	for _, a := range tx.where((*agent).live) {
		if last := a.last(); last.Host == tx.Host && last.Process.PID != 0 && !alive(last.Process) {
			tx.retire(a, proto.EndDied, func(session *proto.Session) { session.Running = false })
			tx.releaseResources(a)
		}
	}
}
