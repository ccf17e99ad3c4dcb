package codex

import (
	"encoding/json"

	"github.com/baton/baton/proto"
)

// ContextUse reads the size of the context from one line of a transcript.
func (Client) ContextUse(line []byte) (proto.ContextUse, bool) {
	type count struct {
		Input int `json:"input_tokens"`
		Total int `json:"total_tokens"`
	}
	var entry struct {
		Type    string `json:"type"`
		Payload struct {
			Usage count `json:"usage"`
			Info  struct {
				Last   count `json:"last_token_usage"`
				Window int   `json:"model_context_window"`
			} `json:"info"`
		} `json:"payload"`
	}
	if json.Unmarshal(line, &entry) != nil {
		return proto.ContextUse{}, false
	}
	last := entry.Payload.Info.Last
	if entry.Type == "token_usage_record" {
		last = entry.Payload.Usage
	}
	if last.Input == 0 { // after a compaction there is only an estimate of the whole
		last.Input = last.Total
	}
	return proto.ContextUse{Tokens: last.Input, Window: entry.Payload.Info.Window}, last.Input > 0
}
