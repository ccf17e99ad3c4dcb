package adapter

import (
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

// Tail is the end of a transcript, or nil.
func Tail(transcript string, size int64) []byte {
	info, err := os.Stat(transcript)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(transcript)
	if err != nil {
		return nil
	}
	defer file.Close()
	tail := make([]byte, min(size, info.Size()))
	read, _ := file.ReadAt(tail, info.Size()-int64(len(tail)))
	return tail[:read]
}

// TailSizes are those in which to look: one large tool result can push a line out of the first.
var TailSizes = [...]int64{128 << 10, 4 << 20}

// Literal is a pattern that matches only this path.
func Literal(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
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
