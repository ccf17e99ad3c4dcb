package adapter

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

//go:embed forward.js
var forward string

// Plugin is the text of a client's plugin: the part that runs a hook command, then the client's own.
func Plugin(command, own string) string {
	quoted, _ := json.Marshal(command) // A string always encodes.
	return strings.Replace(forward, `"COMMAND"`, string(quoted), 1) + "\n" + own
}

// Noted is a line of the transcript that the hook keeps for a client. It holds no text of the conversation.
type Noted struct {
	proto.Sign
	Context proto.ContextUse `json:"context,omitzero"`
}

// NotedTranscript has the methods of a client with such a transcript.
type NotedTranscript struct{}

// ContextUse reads the size of the context from one line.
func (NotedTranscript) ContextUse(line []byte) (proto.ContextUse, bool) {
	use := Decode[Noted](line).Context
	return use, use.Tokens > 0
}

// ReadLine reads whatever else a line says.
func (NotedTranscript) ReadLine(line []byte) proto.Sign { return Decode[Noted](line).Sign }

// Refused reads a provider's refusal, from its HTTP status and its headers in lower case.
func Refused(status int, headers map[string]string) *Noted {
	sign := proto.Sign{Stopped: true, Limited: status == http.StatusTooManyRequests || status == http.StatusPaymentRequired}
	if seconds, err := strconv.Atoi(headers["retry-after"]); err == nil && sign.Limited {
		sign.Resets = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return &Noted{Sign: sign}
}

// PluginWaking is that of a plugin, which always runs the wake hook in the background.
func PluginWaking() Waking { return Waking{ByHook: func(int) bool { return true }} }
