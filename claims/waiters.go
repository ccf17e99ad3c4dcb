package claims

import (
	"slices"

	"github.com/baton/baton/proto"
)

// waiter is a request made ready for comparison, whether queued or only asked.
type waiter struct {
	proto.Waiter
	turn    int             // lower is earlier
	entries []*indexedClaim // one for each distinct zone
}

// prepare gives a request its place in the queue, or else the next free one.
func (t *Table) prepare(ask proto.Waiter) *waiter {
	w := &waiter{Waiter: ask, turn: t.nextTurn}
	if queued := t.byID[ask.ID]; queued != nil {
		w.turn = queued.turn
	}
	seen := map[zoneKey]bool{}
	for _, zone := range ask.Zones {
		if key := keyOf(zone, t.foldCase); !seen[key] {
			seen[key] = true
			claim := proto.Claim{Agent: ask.Agent, Zone: zone, Mode: ask.Mode, Why: ask.Why, Since: ask.Since}
			w.entries = append(w.entries, &indexedClaim{claim: claim, shape: compile(zone, t.foldCase), waiter: w})
		}
	}
	return w
}

// request returns a copy that shares no memory with the table.
func (w *waiter) request() proto.Waiter {
	ask := w.Waiter
	ask.Zones = slices.Clone(ask.Zones)
	return ask
}

// Enqueue puts a request at the end of the queue. One whose ID is already
// queued is replaced and keeps its place.
func (t *Table) Enqueue(ask proto.Waiter) {
	ask.Zones = slices.Clone(ask.Zones)
	w := t.prepare(ask)
	t.Dequeue(ask.ID)
	t.queue = slices.Insert(t.queue, t.place(w), w)
	t.byID[ask.ID] = w
	t.nextTurn++
	if w.Mode == proto.Hard {
		for _, e := range w.entries {
			t.awaited.add(e)
		}
	}
}

// Dequeue removes a request from the queue, if it is there.
func (t *Table) Dequeue(id proto.RequestID) {
	w := t.byID[id]
	if w == nil {
		return
	}
	i := t.place(w)
	t.queue = slices.Delete(t.queue, i, i+1)
	delete(t.byID, id)
	if w.Mode == proto.Hard {
		for _, e := range w.entries {
			t.awaited.remove(e)
		}
	}
}

func (t *Table) place(w *waiter) int {
	i, _ := slices.BinarySearchFunc(t.queue, w.turn, func(other *waiter, turn int) int { return other.turn - turn })
	return i
}

// Waiters returns the queue in order.
func (t *Table) Waiters() []proto.Waiter {
	all := make([]proto.Waiter, len(t.queue))
	for i, w := range t.queue {
		all[i] = w.request()
	}
	return all
}

// NextGrantable returns the first waiter for which Judge finds neither a
// blocker nor an error. Any change to the table can produce one, even Enqueue:
// a waiter may pass those who have come to wait for it.
func (t *Table) NextGrantable() (proto.Waiter, bool) {
	graph := waitGraph{table: t}
	for _, w := range t.queue {
		// Most waiters are blocked by a claim, which is cheaper to find out.
		if len(t.holders(w)) > 0 {
			continue
		}
		if verdict, err := t.judge(w, &graph); err == nil && len(verdict.Blockers) == 0 {
			return w.request(), true
		}
	}
	return proto.Waiter{}, false
}
