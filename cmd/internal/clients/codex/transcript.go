package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

type count struct {
	Input int `json:"input_tokens"`
	Total int `json:"total_tokens"`
}

type window struct {
	Used   float64 `json:"used_percent"`
	Resets int64   `json:"resets_at"`
}

// entry is a line of a transcript.
type entry struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type  string
		Usage count
		Info  struct {
			Last   count `json:"last_token_usage"`
			Window int   `json:"model_context_window"`
		}
		Limits struct{ Primary, Secondary window } `json:"rate_limits"`
		Error  struct {
			Cause json.RawMessage `json:"codex_error_info"`
		}
		Item struct {
			ID     string
			Status *int `json:"exit_code"`
		}
	}
}

// ContextUse reads the size of the context from one line of a transcript.
func (Client) ContextUse(line []byte) (proto.ContextUse, bool) {
	e := adapter.Decode[entry](line)
	last := e.Payload.Info.Last
	if e.Type == "token_usage_record" {
		last = e.Payload.Usage
	}
	// After a compaction there is only an estimate of the whole.
	tokens := cmp.Or(last.Input, last.Total)
	return proto.ContextUse{Tokens: tokens, Window: e.Payload.Info.Window}, tokens > 0
}

// ReadLine reads whatever else such a line says.
func (Client) ReadLine(line []byte) proto.Sign {
	e := adapter.Decode[entry](line)
	sign := proto.Sign{At: e.Timestamp, Limited: adapter.Decode[string](e.Payload.Error.Cause) == "usage_limit_exceeded"}
	sign.Stopped = e.Payload.Type == "turn_aborted" || e.Payload.Type == "task_complete"
	if e.Type == "token_usage_record" {
		sign.Tokens = e.Payload.Usage.Total
	}
	for _, w := range []window{e.Payload.Limits.Primary, e.Payload.Limits.Secondary} {
		if resets := time.Unix(w.Resets, 0); w.Used >= 100 && w.Resets > 0 && resets.After(sign.Resets) {
			sign.Resets = resets
		}
	}
	return sign
}

// exitStatus is not in the hook's event, but the transcript has it by then.
func exitStatus(e adapter.Event) *int {
	for _, size := range adapter.TailSizes {
		tail := adapter.Tail(e.Transcript, size)
		for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
			if bytes.Contains(line, []byte(`"exit_code"`)) && bytes.Contains(line, []byte(e.CallID)) {
				if item := adapter.Decode[entry](line).Payload.Item; item.ID == e.CallID {
					return item.Status
				}
			}
		}
		if int64(len(tail)) < size {
			break
		}
	}
	return nil
}
