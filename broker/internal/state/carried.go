package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// carry adds the items that the chain lacks.
func (tx *Tx) carry(a *agent, origin proto.Name, items []proto.Carried, deliberate bool) []proto.Carried {
	var added []proto.Carried
	for _, item := range a.lacks(items, deliberate) {
		added = append(added, proto.Carried{
			ID: proto.CarriedID(fmt.Sprintf("c%d", tx.carried+len(added)+1)), Meaning: item.Meaning, Text: item.Text, Why: item.Why,
			Agent: origin, Generation: a.last().Generation,
		})
	}
	if len(added) > 0 {
		tx.emit(proto.Event{Kind: proto.NoteCarried, Agent: a.Name, Carried: added})
	}
	return added
}

// lacks picks the items that are new. A note that merely repeats a withdrawn item
// does not bring it back; an item given on purpose does.
func (a *agent) lacks(items []proto.Carried, deliberate bool) []proto.Carried {
	type identity struct {
		meaning proto.Meaning
		text    string
	}
	known := map[identity]bool{}
	for _, item := range a.Carried {
		if item.WithdrawnBy == "" || !deliberate {
			known[identity{item.Meaning, item.Text}] = true
		}
	}
	return slices.DeleteFunc(maskedGoals(items), func(item proto.Carried) bool {
		key := identity{item.Meaning, item.Text}
		seen := known[key]
		known[key] = true
		return seen
	})
}

func withdrawn(item proto.Carried) bool { return item.WithdrawnBy != "" }

func (a *agent) holding() []proto.Carried {
	return slices.DeleteFunc(slices.Clone(a.Carried), withdrawn)
}

func overLimit(items []proto.Carried) bool {
	bytes := 0
	for _, item := range items {
		bytes += len(item.Text) + len(item.Why)
	}
	return len(items) > proto.MaxCarriedItems || bytes > proto.MaxCarriedBytes
}

// checkCarriedLimit refuses a note's items and single ones that would take the chain past its limit.
func (a *agent) checkCarriedLimit(noted, single []proto.Carried) error {
	added := slices.Concat(a.lacks(noted, false), a.lacks(single, true))
	if len(added) == 0 || !overLimit(slices.Concat(a.holding(), added)) {
		return nil
	}
	return proto.Errorf(proto.CodeLimit, "%s would carry more than the limit of %d items or %d KiB of goals, constraints, decisions, rejected approaches and traps",
		a.Name, proto.MaxCarriedItems, proto.MaxCarriedBytes>>10).
		WithHint("Nothing was stored. Put the detail in a file of the repository, or withdraw what no longer holds:  baton withdraw ID")
}

// dropOldWithdrawn keeps the withdrawn items within the same limit. The log has the rest.
func (a *agent) dropOldWithdrawn() {
	for overLimit(slices.DeleteFunc(slices.Clone(a.Carried), func(item proto.Carried) bool { return !withdrawn(item) })) {
		oldest := slices.IndexFunc(a.Carried, withdrawn)
		a.Carried = slices.Delete(a.Carried, oldest, oldest+1)
	}
}

var carriedMeanings = []proto.Meaning{
	proto.MeaningGoal, proto.MeaningConstraints, proto.MeaningDecisions, proto.MeaningRejected, proto.MeaningTraps,
}

func (a *agent) hasGoal() bool {
	return slices.ContainsFunc(a.Carried, func(c proto.Carried) bool { return c.Meaning == proto.MeaningGoal && c.WithdrawnBy == "" })
}

// carryPrompt turns a first prompt that stands in for the goal into a carried one.
func (tx *Tx) carryPrompt(a *agent) {
	if a.FirstPrompt != "" && !a.hasGoal() {
		tx.carry(a, a.Name, []proto.Carried{{Meaning: proto.MeaningGoal, Text: a.FirstPrompt}}, false)
	}
}

// Withdraw stops an item from being carried further.
func (tx *Tx) Withdraw(who Who, request proto.WithdrawRequest) (proto.Carried, error) {
	name, err := tx.activeSpeaker(who)
	if err = cmp.Or(err, tx.May(who, proto.ActWithdraw)); err != nil {
		return proto.Carried{}, err
	}
	for _, a := range tx.roster() {
		for _, item := range a.Carried {
			if !strings.EqualFold(string(item.ID), string(request.ID)) || !who.Operator && a.Name != name {
				continue
			}
			if item.WithdrawnBy == "" {
				item.WithdrawnBy = name
				tx.emit(proto.Event{Kind: proto.NoteWithdrawn, Agent: a.Name, Carried: []proto.Carried{item}})
				if who.Operator && a.live() {
					tx.notice(a.Name, "The operator withdrew %s, which no longer binds you: %s", item.ID, display.OneLine(item.Text, 500))
				}
			}
			return item, nil
		}
	}
	return proto.Carried{}, proto.Errorf(proto.CodeNotFound, "there is no carried item %q that %s can withdraw", display.OneLine(string(request.ID), 40), name).
		WithHint("Their ids, such as c3, are in the brief:  baton brief NAME")
}
