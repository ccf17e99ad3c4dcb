package copilot

import (
	"bytes"
	"slices"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// entry is a line of a transcript. A subagent's has its AgentID.
type entry struct {
	Type, AgentID string
	Timestamp     time.Time
	Data          struct {
		Content, ErrorType string
		StatusCode         int
		Usage              struct{ InputTokens, OutputTokens, MaxPromptTokens int }
	}
}

// ContextUse reads the size of the context from one line of a transcript.
func (Client) ContextUse(line []byte) (proto.ContextUse, bool) {
	e := adapter.Decode[entry](line)
	usage := e.Data.Usage
	return proto.ContextUse{Tokens: usage.InputTokens, Window: usage.MaxPromptTokens}, e.Type == "session.usage_record" && e.AgentID == "" && usage.InputTokens > 0
}

// ReadLine reads whatever else such a line says.
func (Client) ReadLine(line []byte) proto.Sign {
	e := adapter.Decode[entry](line)
	sign := proto.Sign{At: e.Timestamp}
	switch e.Type {
	case "session.usage_record":
		sign.Tokens = e.Data.Usage.InputTokens + e.Data.Usage.OutputTokens
	case "abort":
		sign.Stopped = true
	case "session.error":
		sign.Stopped, sign.Limited = true, e.Data.ErrorType == "rate_limit" || e.Data.ErrorType == "quota" || adapter.Refused(e.Data.StatusCode, nil).Limited
	}
	return sign
}

// lastMessage is what the model said last in a turn that ended at a time, which no hook is told.
// The transcript is written a tenth of a second late.
func lastMessage(transcript string, ended time.Time) string {
	const sameMoment, longest = 50 * time.Millisecond, 500 * time.Millisecond
	var lines [][]byte
	for ; ; time.Sleep(10 * time.Millisecond) {
		lines = bytes.Split(bytes.TrimSpace(adapter.Tail(transcript, adapter.TailSizes[0])), []byte("\n"))
		if ended.Sub(adapter.Decode[entry](lines[len(lines)-1]).Timestamp) < sameMoment || time.Since(ended).Abs() > longest {
			break
		}
	}
	for _, line := range slices.Backward(lines) {
		if e := adapter.Decode[entry](line); e.Type == "assistant.message" && e.AgentID == "" {
			return e.Data.Content
		}
	}
	return ""
}
