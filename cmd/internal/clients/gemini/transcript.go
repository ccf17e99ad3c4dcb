package gemini

import (
	"encoding/json"

	"github.com/baton/baton/proto"
)

// ContextUse reads the size of the context from one line of a transcript.
func (Client) ContextUse(line []byte) (proto.ContextUse, bool) {
	var entry struct {
		Type   string `json:"type"`
		Tokens struct {
			Input int `json:"input"`
		} `json:"tokens"`
	}
	known := json.Unmarshal(line, &entry) == nil && entry.Type == "gemini" && entry.Tokens.Input > 0
	return proto.ContextUse{Tokens: entry.Tokens.Input}, known
}
