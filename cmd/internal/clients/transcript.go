package clients

import (
	"bytes"
	"os"
	"slices"

	"github.com/baton/baton/proto"
)

// The end of a transcript is read in these sizes: one large tool result can
// push the last count out of the first.
var tailSizes = [...]int64{128 << 10, 4 << 20}

// ContextUse reads the client's own latest count of the tokens in its context
// from the end of its transcript.
func ContextUse(kind proto.ClientKind, transcript string) proto.ContextUse {
	unavailable := proto.ContextUse{Source: "unavailable"}
	client := Find(kind)
	info, err := os.Stat(transcript)
	if client == nil || err != nil || !info.Mode().IsRegular() {
		return unavailable
	}
	file, err := os.Open(transcript)
	if err != nil {
		return unavailable
	}
	defer file.Close()
	for _, size := range tailSizes {
		tail := make([]byte, min(size, info.Size()))
		read, _ := file.ReadAt(tail, info.Size()-int64(len(tail)))
		if use := latestUse(client, tail[:read]); use.Tokens > 0 {
			use.Source = string(kind) + " transcript"
			return use
		}
	}
	return unavailable
}

// latestUse takes the newest count. A client may record each count twice, and give
// the window only with the second, so one more count is looked at for that.
func latestUse(client Client, tail []byte) proto.ContextUse {
	var latest proto.ContextUse
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		use, found := client.ContextUse(line)
		switch {
		case !found:
		case latest.Tokens > 0:
			latest.Window = use.Window
			return latest
		case use.Window > 0:
			return use
		default:
			latest = use
		}
	}
	return latest
}
