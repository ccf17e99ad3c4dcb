package state

import (
	"encoding/json"
	"slices"

	"github.com/baton/baton/proto"
)

// Entry is what one request left in the journal.
type Entry struct {
	// Request and Reply let a retry be answered without being decided again.
	Request string          `json:"request,omitempty"`
	Reply   json.RawMessage `json:"reply,omitempty"`
	Events  []proto.Event   `json:"events"`
	// Part numbers a leading piece of an entry that is too large for one record.
	// Its events count only once the entry that has Continued set follows.
	Part      int  `json:"part,omitempty"`
	Continued bool `json:"continued,omitempty"`
}

// Split cuts an entry into leading parts and a rest, none with more than limit
// bytes of events unless a single event has. Each part takes a record of its own,
// just before the record that holds the rest. So no decision is too large to
// store, however much an agent leaves behind, and each still applies whole or not at all.
func (e Entry) Split(limit int) (parts []Entry, rest Entry, err error) {
	rest = Entry{Request: e.Request, Reply: e.Reply}
	size := 0
	closePart := func() {
		parts = append(parts, Entry{Events: rest.Events, Part: len(parts) + 1})
		rest.Events, rest.Continued, size = nil, true, 0
	}
	for events := slices.Clone(e.Events); len(events) > 0; {
		encoded, err := json.Marshal(events[0])
		if err != nil {
			return nil, rest, err
		}
		if claims := events[0].Claims; len(encoded) > limit && len(claims) > 1 {
			events = slices.Insert(events, 0, events[0])
			events[0].Claims, events[1].Claims = claims[:len(claims)/2], claims[len(claims)/2:]
			continue
		}
		if size > 0 && size+len(encoded) > limit {
			closePart()
		}
		rest.Events, size, events = append(rest.Events, events[0]), size+len(encoded)+len(","), events[1:]
	}
	if size+len(e.Reply) > limit {
		closePart()
	}
	return parts, rest, nil
}

// Parts holds the events of a split entry until its rest arrives.
type Parts []proto.Event

// Join takes the entries of the journal's next record, and returns those that
// are now whole. Parts that their rest does not follow were never committed.
func (p *Parts) Join(record []Entry) []Entry {
	if len(record) == 1 && record[0].Part > 0 {
		if record[0].Part == 1 {
			*p = nil
		}
		*p = append(*p, record[0].Events...)
		return nil
	}
	if last := len(record) - 1; last >= 0 && record[last].Continued {
		record = slices.Clone(record)
		record[last].Events, record[last].Continued = slices.Concat(*p, record[last].Events), false
	}
	*p = nil
	return record
}

// Apply folds the entries of one record into the state, and returns those that
// took effect. The same entries go to several states, so nothing that they point
// to may be changed afterwards.
func (s *State) Apply(record ...Entry) []Entry {
	whole := s.parts.Join(record)
	for _, entry := range whole {
		for _, event := range entry.Events {
			s.apply(Masked(event))
		}
		s.Remember(entry)
	}
	return whole
}

// Remember keeps the reply of an entry whose events are already applied.
func (s *State) Remember(entry Entry) {
	if entry.Request != "" {
		s.receipts.put(entry.Request, entry.Reply)
	}
}

// Receipt returns the reply to a request that has been applied.
func (s *State) Receipt(request string) (json.RawMessage, bool) { return s.receipts.get(request) }
