package claims

import (
	"slices"

	"github.com/baton/baton/proto"
)

// Deadlock returns a shortest cycle that queueing the request would close, from
// its agent back to its agent, or nil. Each agent in it waits for a hard claim
// of the next. A place in the queue is never part of a cycle, because Judge
// lets an agent pass whoever waits for it.
func (t *Table) Deadlock(ask proto.Waiter) []proto.Name {
	requests := t.requestsByAgent()
	requests[ask.Agent] = []*waiter{t.prepare(ask)}
	awaitedBy := map[proto.Name]proto.Name{}
	for agents := []proto.Name{ask.Agent}; len(agents) > 0; agents = agents[1:] {
		for _, w := range requests[agents[0]] {
			for _, holder := range t.holders(w) {
				if _, seen := awaitedBy[holder]; seen {
					continue
				}
				awaitedBy[holder] = w.Agent
				if holder == ask.Agent {
					return cycleThrough(holder, awaitedBy)
				}
				agents = append(agents, holder)
			}
		}
	}
	return nil
}

func cycleThrough(first proto.Name, awaitedBy map[proto.Name]proto.Name) []proto.Name {
	cycle := []proto.Name{first}
	for agent := awaitedBy[first]; agent != first; agent = awaitedBy[agent] {
		cycle = append(cycle, agent)
	}
	cycle = append(cycle, first)
	slices.Reverse(cycle)
	return cycle
}

func (t *Table) requestsByAgent() map[proto.Name][]*waiter {
	requests := map[proto.Name][]*waiter{}
	for _, w := range t.queue {
		requests[w.Agent] = append(requests[w.Agent], w)
	}
	return requests
}

// holders returns the agents whose hard claims block a request, as far as one
// budget can tell.
func (t *Table) holders(w *waiter) []proto.Name {
	var agents []proto.Name
	c := newComparison(t.foldCase)
	blocking := func(e *indexedClaim) bool { return e.claim.Mode == proto.Hard && e.claim.Agent != w.Agent }
	for _, asked := range w.entries {
		t.held.overlapping(asked.shape, c, blocking, func(e *indexedClaim, _ string) { agents = append(agents, e.claim.Agent) })
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}

// waitGraph says who waits for whom. It lasts for one query, and is filled in
// only if that query finds a waiter in someone's way.
type waitGraph struct {
	table     *Table
	requests  map[proto.Name][]*waiter
	blockedBy map[proto.Name][]proto.Name // for each holder, the agents that its claims block
}

func (g *waitGraph) fill() {
	if g.requests != nil {
		return
	}
	g.requests, g.blockedBy = g.table.requestsByAgent(), map[proto.Name][]proto.Name{}
	for _, w := range g.table.queue {
		for _, holder := range g.table.holders(w) {
			g.blockedBy[holder] = append(g.blockedBy[holder], w.Agent)
		}
	}
}

// waitingFor returns the asker and all agents that wait for it, directly or
// through others. Waiting for a claim always counts. Waiting for a turn counts
// only ahead of ask, so that of a ring of waiters just the latest may pass.
func (g *waitGraph) waitingFor(ask *waiter) map[proto.Name]bool {
	g.fill()
	t, c := g.table, newComparison(g.table.foldCase)
	reached := map[proto.Name]bool{ask.Agent: true}
	agents := []proto.Name{ask.Agent}
	reach := func(agent proto.Name) {
		if !reached[agent] {
			reached[agent], agents = true, append(agents, agent)
		}
	}
	for i := 0; i < len(agents); i++ {
		for _, blocked := range g.blockedBy[agents[i]] {
			reach(blocked)
		}
		for _, w := range g.requests[agents[i]] {
			if w.Mode != proto.Hard || w.turn >= ask.turn {
				continue
			}
			behind := func(e *indexedClaim) bool {
				return w.turn < e.waiter.turn && e.waiter.turn < ask.turn && !reached[e.claim.Agent] && !t.holdsHard(e)
			}
			for _, awaited := range w.entries {
				t.awaited.overlapping(awaited.shape, c, behind, func(e *indexedClaim, _ string) { reach(e.claim.Agent) })
			}
		}
	}
	return reached
}
