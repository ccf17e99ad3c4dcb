package claude

import (
	"encoding/json"

	"github.com/baton/baton/proto"
)

// ContextUse reads the size of the context from one line of a transcript.
func (Client) ContextUse(line []byte) (proto.ContextUse, bool) {
	var entry struct {
		Type      string `json:"type"`
		Sidechain bool   `json:"isSidechain"`
		Compacted struct {
			Tokens int `json:"postTokens"`
		} `json:"compactMetadata"`
		Message struct {
			Usage struct {
				Fresh   int `json:"input_tokens"`
				Written int `json:"cache_creation_input_tokens"`
				Read    int `json:"cache_read_input_tokens"`
			} `json:"usage"`
		} `json:"message"`
	}
	if json.Unmarshal(line, &entry) != nil || entry.Sidechain {
		return proto.ContextUse{}, false
	}
	tokens := entry.Compacted.Tokens
	if usage := entry.Message.Usage; entry.Type == "assistant" {
		tokens = usage.Fresh + usage.Written + usage.Read
	}
	// An API error is recorded as a reply that used no tokens.
	return proto.ContextUse{Tokens: tokens}, tokens > 0
}
