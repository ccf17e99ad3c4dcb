package inbox

import (
	"encoding/json"

	"github.com/baton/baton/proto"
)

type snapshot struct {
	Last    uint64            `json:"last"`
	Letters []proto.Letter    `json:"letters"`
	Closed  []proto.MessageID `json:"closed,omitempty"`
	Keys    []usedKey         `json:"keys,omitempty"`
}

type usedKey struct {
	senderKey
	ID proto.MessageID `json:"id"`
}

// MarshalJSON writes the whole table; equal tables give equal bytes.
func (t *Table) MarshalJSON() ([]byte, error) {
	s := snapshot{Last: t.last, Letters: t.Letters(), Closed: t.closed}
	for _, key := range t.keyOrder {
		s.Keys = append(s.Keys, usedKey{key, t.keys[key]})
	}
	return json.Marshal(s)
}

// UnmarshalJSON replaces the table with one that MarshalJSON wrote.
func (t *Table) UnmarshalJSON(data []byte) error {
	var s snapshot
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*t = *NewTable()
	t.last = s.Last
	for _, letter := range s.Letters {
		t.add(&letter)
	}
	for _, id := range s.Closed {
		if letter := t.letters[id]; letter != nil {
			t.archive(letter)
		}
	}
	for _, key := range s.Keys {
		t.remember(key.senderKey, key.ID)
	}
	return nil
}
