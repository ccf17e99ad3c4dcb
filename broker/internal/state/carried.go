package state

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/baton/baton/proto"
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

// newestThatFit is the end of a list, as far as that takes a number of bytes in a reply.
func newestThatFit[Item any](items []Item, bytes int, omitted *int) []Item {
	for i, item := range slices.Backward(items) {
		encoded, _ := json.Marshal(item) // These are all wire types.
		if bytes -= len(encoded); bytes < 0 {
			*omitted += i + 1
			return items[i+1:]
		}
	}
	return items
}
