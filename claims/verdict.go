package claims

import "github.com/baton/baton/proto"

// Verdict is what stands in the way of a request. It may be granted if there
// are no Blockers.
type Verdict struct {
	// Blockers are other agents' hard claims and then, marked Queued, the
	// earlier hard waiters that a hard request must not pass.
	Blockers []proto.Conflict
	// Overlaps are other agents' soft claims.
	Overlaps []proto.Conflict
}

// Judge says who blocks a request and who should hear of it. If the request is
// queued, only the waiters before it can block it. A waiter never blocks an
// agent that it is waiting for, directly or through others, nor a zone that the
// agent already holds hard. The error is a CodeLimit.
func (t *Table) Judge(ask proto.Waiter) (Verdict, error) {
	if len(ask.Zones) > proto.MaxZonesPerAsk {
		return Verdict{}, proto.Errorf(proto.CodeLimit, "a request may have at most %d zones; this one has %d", proto.MaxZonesPerAsk, len(ask.Zones)).
			WithHint("Claim a directory or a glob in place of its files.")
	}
	return t.judge(t.prepare(ask), &waitGraph{table: t})
}

func (t *Table) judge(w *waiter, graph *waitGraph) (Verdict, error) {
	c := newComparison(t.foldCase)
	verdict, err := t.judgeHeld(w, c)
	if err != nil || w.Mode != proto.Hard {
		return verdict, err
	}
	var exempt map[proto.Name]bool
	earlier := func(e *indexedClaim) bool { return e.waiter.turn < w.turn && e.claim.Agent != w.Agent }
	for _, asked := range w.entries {
		if t.holdsHard(asked) {
			continue
		}
		t.awaited.overlapping(asked.shape, c, earlier, func(e *indexedClaim, witness string) {
			if exempt == nil {
				exempt = graph.waitingFor(w)
			}
			if !exempt[e.claim.Agent] {
				verdict.Blockers = append(verdict.Blockers, proto.Conflict{Zone: asked.claim.Zone, Claim: e.claim, Witness: witness, Queued: true})
			}
		})
	}
	if c.spent() {
		return Verdict{}, errBudget()
	}
	return verdict, nil
}

// judgeHeld judges a request as though nobody were waiting.
func (t *Table) judgeHeld(w *waiter, c *comparison) (Verdict, error) {
	if err := t.checkRoom(w); err != nil {
		return Verdict{}, err
	}
	var verdict Verdict
	others := func(e *indexedClaim) bool { return e.claim.Agent != w.Agent }
	for _, asked := range w.entries {
		t.held.overlapping(asked.shape, c, others, func(e *indexedClaim, witness string) {
			conflict := proto.Conflict{Zone: asked.claim.Zone, Claim: e.claim, Witness: witness}
			if e.claim.Mode == proto.Hard {
				verdict.Blockers = append(verdict.Blockers, conflict)
			} else {
				verdict.Overlaps = append(verdict.Overlaps, conflict)
			}
		})
		if c.spent() {
			return Verdict{}, errBudget()
		}
	}
	return verdict, nil
}

func (t *Table) checkRoom(w *waiter) error {
	added := 0
	for _, asked := range w.entries {
		if t.find(w.Agent, asked.claim.Zone) == nil {
			added++
		}
	}
	if added > 0 && t.count+added > proto.MaxClaims {
		return proto.Errorf(proto.CodeLimit, "a project may have at most %d claims; it has %d and this request adds %d", proto.MaxClaims, t.count, added).
			WithHint("Release what is no longer needed with baton release, or claim directories in place of files.")
	}
	return nil
}

// holdsHard reports whether the agent that asks for a zone has it hard already.
func (t *Table) holdsHard(asked *indexedClaim) bool {
	held := t.find(asked.claim.Agent, asked.claim.Zone)
	return held != nil && held.claim.Mode == proto.Hard
}
