package claims_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
)

func blockers(t assert.TestingT, table *claims.Table, ask proto.Waiter) []proto.Name {
	verdict, err := table.Judge(ask)
	assert.NoError(t, err)
	var agents []proto.Name
	for _, conflict := range verdict.Blockers {
		agents = append(agents, conflict.Claim.Agent)
	}
	return agents
}

// serve grants waiters until none can be granted, and returns them.
func serve(table *claims.Table) []proto.Name {
	var served []proto.Name
	for range table.Waiters() {
		if next, ok := table.NextGrantable(); ok {
			grant(table, next)
			served = append(served, next.Agent)
		}
	}
	return served
}

func grant(table *claims.Table, ask proto.Waiter) {
	table.Dequeue(ask.ID)
	for _, zone := range ask.Zones {
		table.Put(proto.Claim{Agent: ask.Agent, Zone: zone, Mode: ask.Mode})
	}
}

func TestHardClaimsBlockAndSoftOnesAreTold(t *testing.T) {
	table := tableOf(hard("a", "a.go"), soft("a", "b.go"), hard("me", "c.go"))
	for _, mode := range []proto.Mode{proto.Soft, proto.Hard} {
		verdict, err := table.Judge(asks("me", mode, "a.go", "b.go", "c.go", "a.go"))
		require.NoError(t, err)
		assert.Equal(t, claims.Verdict{
			Blockers: []proto.Conflict{{Zone: "a.go", Claim: hard("a", "a.go"), Witness: "a.go"}},
			Overlaps: []proto.Conflict{{Zone: "b.go", Claim: soft("a", "b.go"), Witness: "b.go"}},
		}, verdict)
	}
}

func TestWaitersAreServedInOrder(t *testing.T) {
	table := tableOf(hard("a", "x"))
	first, second := asks("c", proto.Hard, "x", "y"), asks("b", proto.Hard, "y")
	table.Enqueue(first)
	verdict, err := table.Judge(second)
	require.NoError(t, err)
	assert.Equal(t, []proto.Conflict{{Zone: "y", Claim: hard("c", "y"), Witness: "y", Queued: true}}, verdict.Blockers)
	assert.Empty(t, blockers(t, table, asks("b", proto.Soft, "y")), "a soft request does not queue")

	table.Enqueue(second)
	table.Enqueue(first)
	assert.Equal(t, []proto.Waiter{first, second}, table.Waiters(), "a retry keeps its place")
	assert.Equal(t, []proto.Name{"a"}, blockers(t, table, first), "later waiters do not count")
	assert.Empty(t, serve(table))

	table.Delete("a", "x")
	assert.Equal(t, []proto.Name{"c"}, serve(table))
	table.Put(soft("c", "y"))
	assert.Equal(t, []proto.Name{"b"}, serve(table))
	assert.Empty(t, table.Waiters())
}

func TestSoftWaitersBlockNobody(t *testing.T) {
	table := tableOf(hard("a", "x"))
	table.Enqueue(asks("b", proto.Soft, "x", "y"))
	assert.Empty(t, blockers(t, table, asks("c", proto.Hard, "y")))
}

func TestAnAgentPassesThoseWhoWaitForIt(t *testing.T) {
	table := tableOf(hard("a", "x"), hard("b", "held"))
	table.Enqueue(asks("b", proto.Hard, "x", "y"))
	table.Enqueue(asks("c", proto.Hard, "held", "z"))
	table.Enqueue(asks("d", proto.Hard, "z", "w"))
	assert.Empty(t, blockers(t, table, asks("a", proto.Hard, "x", "y", "z", "w")))
	assert.Equal(t, []proto.Name{"b", "c", "d", "d"}, blockers(t, table, asks("e", proto.Hard, "y", "z", "w")))
}

func TestDeadlockNamesTheCycle(t *testing.T) {
	table := tableOf(hard("a", "a/"), hard("b", "b/"), hard("c", "c/"), soft("a", "s"))
	table.Enqueue(asks("b", proto.Hard, "c/1"))
	assert.Nil(t, table.Deadlock(asks("a", proto.Hard, "b/1")))
	assert.Equal(t, []proto.Name{"c", "b", "c"}, table.Deadlock(asks("c", proto.Soft, "b/1")))
	table.Enqueue(asks("c", proto.Hard, "a/1"))
	assert.Equal(t, []proto.Name{"a", "b", "c", "a"}, table.Deadlock(asks("a", proto.Hard, "b/1")))
	assert.Nil(t, table.Deadlock(asks("d", proto.Hard, "b/1")))
}

func TestARingThroughTheQueueIsNoDeadlock(t *testing.T) {
	table := tableOf(hard("a", "x"), hard("c", "z"))
	table.Enqueue(asks("b", proto.Hard, "x", "y"))
	table.Enqueue(asks("c", proto.Hard, "y"))
	assert.Empty(t, serve(table))

	closing := asks("a", proto.Hard, "z")
	assert.Nil(t, table.Deadlock(closing))
	table.Enqueue(closing)
	assert.Equal(t, []proto.Name{"c"}, serve(table))
}

// Whatever is asked, hard claims stay apart, and if each agent that is not
// waiting finishes its work then every waiter is served.
func TestEveryAdmittedWaitEnds(t *testing.T) {
	zone := rapid.SampledFrom([]proto.Zone{"a/1", "a/2", "b/1", "b/2", "c", "d", "e", "a/", "*/1"})
	rapid.Check(t, func(t *rapid.T) {
		table := tableOf()
		finish := func(agent proto.Name) {
			for _, claim := range table.Of(agent) {
				table.Delete(agent, claim.Zone)
			}
		}
		waiting := func(agent proto.Name) bool {
			return slices.ContainsFunc(table.Waiters(), func(w proto.Waiter) bool { return w.Agent == agent })
		}
		const agents = 6
		for range 40 {
			agent := proto.Name(fmt.Sprint(rapid.IntRange(1, agents).Draw(t, "agent")))
			ask := asks(agent, proto.Hard, rapid.SliceOfN(zone, 0, 2).Draw(t, "zones")...)
			switch {
			case waiting(agent):
			case len(ask.Zones) == 0:
				finish(agent)
			case blockers(t, table, ask) == nil:
				grant(table, ask)
			case table.Deadlock(ask) == nil:
				table.Enqueue(ask)
			}
			serve(table)
			for _, a := range table.All() {
				for _, b := range table.All() {
					if _, ok, _ := claims.Overlap(a.Zone, b.Zone, false); ok && a.Agent != b.Agent {
						t.Fatalf("both held: %v and %v", a, b)
					}
				}
			}
		}
		for range agents {
			for _, claim := range table.All() {
				if !waiting(claim.Agent) {
					finish(claim.Agent)
				}
			}
			serve(table)
		}
		require.Empty(t, table.Waiters())
	})
}
