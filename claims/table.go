package claims

import (
	"maps"
	"slices"

	"github.com/baton/baton/proto"
)

// Table holds a project's claims and its queue of waiters. Only Put, Delete,
// Enqueue and Dequeue change it; all other methods may run at the same time as
// each other. It stores what it is given: Judge says what may be given.
type Table struct {
	foldCase bool

	byAgent map[proto.Name]map[zoneKey]*indexedClaim
	held    index
	count   int

	queue    []*waiter
	byID     map[proto.RequestID]*waiter
	awaited  index // the zones of hard waiters
	nextTurn int
}

// NewTable returns an empty table. With foldCase, paths that differ only in
// letter case are one path.
func NewTable(foldCase bool) *Table {
	return &Table{
		foldCase: foldCase,
		byAgent:  map[proto.Name]map[zoneKey]*indexedClaim{},
		byID:     map[proto.RequestID]*waiter{},
	}
}

// Put stores a claim, in place of any that its agent has on the same zone.
func (t *Table) Put(claim proto.Claim) {
	old := t.find(claim.Agent, claim.Zone)
	if old != nil && old.claim.Zone == claim.Zone {
		old.claim = claim
		return
	}
	t.Delete(claim.Agent, claim.Zone)
	if t.byAgent[claim.Agent] == nil {
		t.byAgent[claim.Agent] = map[zoneKey]*indexedClaim{}
	}
	e := &indexedClaim{claim: claim, shape: compile(claim.Zone, t.foldCase)}
	t.byAgent[claim.Agent][keyOf(claim.Zone, t.foldCase)] = e
	t.held.add(e)
	t.count++
}

// Delete removes an agent's claim on exactly this zone, if it has one.
func (t *Table) Delete(agent proto.Name, zone proto.Zone) {
	e := t.find(agent, zone)
	if e == nil {
		return
	}
	delete(t.byAgent[agent], keyOf(zone, t.foldCase))
	if len(t.byAgent[agent]) == 0 {
		delete(t.byAgent, agent)
	}
	t.held.remove(e)
	t.count--
}

// Get returns an agent's claim on exactly this zone.
func (t *Table) Get(agent proto.Name, zone proto.Zone) (proto.Claim, bool) {
	if e := t.find(agent, zone); e != nil {
		return e.claim, true
	}
	return proto.Claim{}, false
}

func (t *Table) find(agent proto.Name, zone proto.Zone) *indexedClaim {
	return t.byAgent[agent][keyOf(zone, t.foldCase)]
}

// Of returns an agent's claims, sorted by zone.
func (t *Table) Of(agent proto.Name) []proto.Claim {
	return t.appendClaims(make([]proto.Claim, 0, t.CountOf(agent)), agent)
}

// CountOf returns the number of an agent's claims.
func (t *Table) CountOf(agent proto.Name) int { return len(t.byAgent[agent]) }

// All returns every claim, sorted by agent and then by zone.
func (t *Table) All() []proto.Claim {
	all := make([]proto.Claim, 0, t.count)
	for _, agent := range slices.Sorted(maps.Keys(t.byAgent)) {
		all = t.appendClaims(all, agent)
	}
	return all
}

func (t *Table) appendClaims(list []proto.Claim, agent proto.Name) []proto.Claim {
	for _, e := range slices.SortedFunc(maps.Values(t.byAgent[agent]), compareEntries) {
		list = append(list, e.claim)
	}
	return list
}

// Len returns the number of claims.
func (t *Table) Len() int { return t.count }

// Touching returns the claims of all agents that an edit of file would touch,
// sorted by agent and zone. For a zone from [Literal] they are those that
// cover the file, claims on its symbols included; for one from [Symbol], claims
// on unrelated symbols are left out. A directory touches all that overlaps it.
func (t *Table) Touching(file proto.Zone) []proto.Conflict {
	edited, c := compile(file, t.foldCase), unlimitedComparison(t.foldCase)
	var touched []proto.Conflict
	touch := func(e *indexedClaim, witness string) {
		touched = append(touched, proto.Conflict{Zone: file, Claim: e.claim, Witness: witness})
	}
	keep := func(e *indexedClaim) bool { return symbolsMeet(e.shape.symbol, edited.symbol) }
	path := edited.choices[0]
	if len(edited.choices) > 1 || !path.plain() {
		t.held.overlapping(edited, c, keep, touch)
		return touched
	}
	for _, e := range t.held.near(edited, c, keep) {
		if c.covers(e.shape, path) {
			touch(e, path.pattern)
		}
	}
	return touched
}
