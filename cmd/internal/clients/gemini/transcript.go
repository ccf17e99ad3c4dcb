package gemini

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// entry is a line of a transcript.
type entry struct {
	ID, Type  string
	Timestamp time.Time
	Content   json.RawMessage
	Tokens    struct{ Input, Total int }
	ToolCalls []toolCall
	Set       struct{ Messages []entry } `json:"$set"`
}

type toolCall struct {
	Status    string
	Timestamp time.Time
}

// ContextUse reads the size of the context from one line of a transcript.
func (Client) ContextUse(line []byte) (proto.ContextUse, bool) {
	e := adapter.Decode[entry](line)
	return proto.ContextUse{Tokens: e.Tokens.Input}, e.Type == "gemini" && e.Tokens.Input > 0
}

// afterSummary is the reply that Gemini CLI puts after the summary of a compressed history.
const afterSummary = "Got it. Thanks for the additional context!"

// ReadLine reads whatever else such a line says.
func (Client) ReadLine(line []byte) proto.Sign {
	e := adapter.Decode[entry](line)
	sign := proto.Sign{At: e.Timestamp}
	switch e.Type {
	case "gemini":
		sign.Reply, sign.Tokens = e.ID, e.Tokens.Total
		// The line is written again, under its first time, as its calls end. The turn is over if none went through.
		if n := len(e.ToolCalls); n > 0 && !slices.ContainsFunc(e.ToolCalls, func(c toolCall) bool { return c.Status != "cancelled" }) {
			sign.Stopped, sign.At = true, e.ToolCalls[n-1].Timestamp
		}
	case "info":
		sign.Stopped = bytes.Contains(e.Content, []byte("Request cancelled"))
	case "error":
		sign.Stopped = true
		// The line is only text, to which the client adds this advice for HTTP 429 alone.
		sign.Limited = bytes.Contains(e.Content, []byte("Please wait and try again later")) || bytes.Contains(e.Content, []byte("quota"))
	}
	for i, message := range e.Set.Messages {
		if i > 0 && bytes.Contains(message.Content, []byte(afterSummary)) {
			sign.Compaction = fmt.Sprintf("%x", sha256.Sum256(e.Set.Messages[i-1].Content))
		}
	}
	return sign
}

// tooManyRequests is HTTP 429 as an exit status, which it gives when its output is JSON.
const tooManyRequests = 429 % 256

var quotaError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\b(?:Terminal|Retryable)QuotaError\b(?:.*retryDelayMs: (\d+))?`)
})

func limitAtExit(exit proto.Exit) proto.Sign {
	found := quotaError().FindStringSubmatch(exit.Output)
	sign := proto.Sign{Limited: found != nil || exit.Status == tooManyRequests}
	if found != nil && found[1] != "" {
		delay, _ := time.ParseDuration(found[1] + "ms")
		sign.Resets = time.Now().Add(delay)
	}
	return sign
}
