package state

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
)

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
