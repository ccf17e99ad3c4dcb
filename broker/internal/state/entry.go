package state

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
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

// The bounds of a recent. A retry comes within seconds, and a notice that is
// repeated after this many others does no harm.
const (
	recentEntries = 10_000
	recentBytes   = 4 << 20
)

// recentKeys is a map that forgets its oldest entries.
type recentKeys struct {
	order  []string
	values map[string]json.RawMessage
	bytes  int
}

func (r *recentKeys) get(key string) (json.RawMessage, bool) {
	value, ok := r.values[key]
	return value, ok
}

func (r *recentKeys) put(key string, value json.RawMessage) {
	if _, ok := r.values[key]; ok {
		return
	}
	if r.values == nil {
		r.values = map[string]json.RawMessage{}
	}
	r.values[key] = value
	r.order = append(r.order, key)
	r.bytes += len(key) + len(value)
	for len(r.order) > recentEntries || r.bytes > recentBytes {
		oldest := r.order[0]
		r.bytes -= len(oldest) + len(r.values[oldest])
		delete(r.values, oldest)
		r.order = r.order[1:]
	}
}

// appendTo writes each key and value after its length. There are thousands, and
// reading them as JSON would take most of a start.
func (r *recentKeys) appendTo(data []byte) []byte {
	data = binary.AppendUvarint(slices.Grow(data, r.bytes+4*len(r.order)), uint64(len(r.order)))
	for _, key := range r.order {
		data = append(binary.AppendUvarint(data, uint64(len(key))), key...)
		data = append(binary.AppendUvarint(data, uint64(len(r.values[key]))), r.values[key]...)
	}
	return data
}

// readFrom reads what appendTo wrote.
func (r *recentKeys) readFrom(data *bytes.Buffer) error {
	count, err := binary.ReadUvarint(data)
	field := func() []byte {
		var size uint64
		if size, err = binary.ReadUvarint(data); err == nil && size > uint64(data.Len()) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil
		}
		return data.Next(int(size))
	}
	r.values = make(map[string]json.RawMessage, min(count, recentEntries))
	for ; count > 0 && err == nil; count-- {
		r.put(string(field()), bytes.Clone(field()))
	}
	return err
}
