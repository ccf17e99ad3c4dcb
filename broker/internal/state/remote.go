package state

import (
	"time"

	"github.com/baton/baton/proto"
)

// RemoteLastSeen holds when, by this broker's clock, another broker last recorded a sign
// of each agent. Timers on other hosts' agents run from then, because the times
// in their records come from clocks that may be off.
type RemoteLastSeen map[proto.Name]time.Time

// Record takes in an entry that another broker appended.
func (h RemoteLastSeen) Record(entry Entry, now time.Time) {
	for _, e := range entry.Events {
		switch {
		case e.Kind == proto.AgentForgotten:
			delete(h, e.Agent)
		case e.Kind.Within("session"), e.Kind.Within("runner"), e.Kind.Within(proto.HandoverEvents), e.Kind == proto.ClaimQueued:
			h[e.Agent] = now
		}
	}
}

// host is where an agent is, or is being started.
func (a *agent) host() proto.Host {
	if a.Runner != nil {
		return a.Runner.Host
	}
	return a.last().Host
}

// elapsedFor is elapsed, for a time that the agent's own host recorded.
func (tx *Tx) elapsedFor(a *agent, limit proto.Duration, then time.Time) bool {
	if a.host() != tx.Host {
		then = tx.LastSeen[a.Name].Add(tx.ActivityInterval())
	}
	return tx.elapsed(limit, then)
}

// waitIsOver reports whether a waiter's time is up. Its own host knows best.
func (tx *Tx) waitIsOver(w proto.Waiter) bool {
	if a := tx.agents[w.Agent]; a != nil && a.host() != tx.Host {
		return tx.elapsedFor(a, proto.Duration{Duration: w.Until.Sub(w.Since)}, w.Since)
	}
	return !tx.Now.Before(w.Until)
}
