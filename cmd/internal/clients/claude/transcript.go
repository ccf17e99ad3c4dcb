package claude

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// entry is a line of a transcript.
type entry struct {
	Type        string
	IsSidechain bool
	Timestamp   time.Time
	// These tell of a request that failed.
	IsAPIErrorMessage bool
	Error             json.RawMessage
	QuotaLimits       struct{ ResetsAt int64 }
	ToolDenialKind    string
	TurnOrigin        string
	CompactMetadata   struct{ PostTokens int }
	Message           struct {
		ID      string
		Content json.RawMessage
		Usage   struct {
			Fresh   int `json:"input_tokens"`
			Written int `json:"cache_creation_input_tokens"`
			Read    int `json:"cache_read_input_tokens"`
			Output  int `json:"output_tokens"`
		}
	}
}

func (e entry) input() int {
	if usage := e.Message.Usage; e.Type == "assistant" {
		return usage.Fresh + usage.Written + usage.Read
	}
	return 0
}

// ContextUse reads the size of the context from one line of a transcript.
func (Client) ContextUse(line []byte) (proto.ContextUse, bool) {
	e := adapter.Decode[entry](line)
	// An API error is recorded as a reply that used no tokens.
	tokens := cmp.Or(e.input(), e.CompactMetadata.PostTokens)
	return proto.ContextUse{Tokens: tokens}, tokens > 0 && !e.IsSidechain
}

// ReadLine reads whatever else such a line says.
func (Client) ReadLine(line []byte) proto.Sign {
	e := adapter.Decode[entry](line)
	sign := proto.Sign{At: e.Timestamp}
	switch cause := adapter.Decode[string](e.Error); {
	case e.input() > 0:
		sign.Reply, sign.Tokens = e.Message.ID, e.input()+e.Message.Usage.Output
	case e.IsSidechain:
	case e.IsAPIErrorMessage && (cause == "rate_limit" || cause == "billing_error"):
		// Only a subscription has a reset time, and only there does it go on by itself.
		if sign.Limited = true; e.QuotaLimits.ResetsAt > 0 {
			sign.Resets, sign.SelfResumes = time.Unix(e.QuotaLimits.ResetsAt, 0), true
		}
	case e.IsAPIErrorMessage, e.ToolDenialKind == "user-rejected", e.Type == "user" && strings.HasPrefix(e.text(), "[Request interrupted by user"):
		sign.Stopped = true
	case e.Type == "user" && (e.TurnOrigin == "scheduled" || e.TurnOrigin == "auto_continuation"):
		sign.Automatic = e.text()
	}
	return sign
}

// text is a message's content, which is a string or a list of blocks.
func (e entry) text() string {
	if blocks := adapter.Decode[[]struct{ Text string }](e.Message.Content); len(blocks) > 0 {
		return blocks[0].Text
	}
	return adapter.Decode[string](e.Message.Content)
}
