package state

import "encoding/json"

// The bounds of a recent. A retry comes within seconds, and a notice that is
// repeated after this many others does no harm.
const (
	recentEntries = 10_000
	recentBytes   = 4 << 20
)

// recent is a map that forgets its oldest entries.
type recent struct {
	order  []string
	values map[string]json.RawMessage
	bytes  int
}

type recentEntry struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
}

func (r *recent) get(key string) (json.RawMessage, bool) {
	value, ok := r.values[key]
	return value, ok
}

func (r *recent) put(key string, value json.RawMessage) {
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

func (r *recent) entries() []recentEntry {
	entries := make([]recentEntry, len(r.order))
	for i, key := range r.order {
		entries[i] = recentEntry{key, r.values[key]}
	}
	return entries
}
