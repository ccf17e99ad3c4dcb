package hook

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// report gives the broker what an event adds to the session record, and passes on what it has to say.
func (h *invocation) report(ctx context.Context, request proto.EventRequest) {
	request.Observation = bounded(request.Observation)
	reply, err := callBound(ctx, h, proto.OpClientEvent, request)
	if err != nil && !isVerdict(err) && len(request.Messages) > 0 && !h.isSubagent() {
		if err := h.leaveForLater(request.Messages); err != nil {
			h.output.Warning = "Baton could not keep this message for a successor: " + explain(err)
		}
	}
	if len(reply.Warnings) > 0 {
		h.tell("Baton: " + display.Printable(strings.Join(reply.Warnings, "\n")))
	}
	if reply.Compacted {
		h.markers.write(unannouncedMarker, string(proto.SourceCompact))
	}
}

// bounded keeps an observation well inside a request. The broker masks it, and cuts it further.
func bounded(seen proto.Observation) proto.Observation {
	short := func(text string) string {
		if len(text) > proto.MaxMessageBytes {
			return note.Bounded(text, proto.MaxMessageBytes)
		}
		return text
	}
	for i, message := range seen.Messages {
		// With its time and id set here, a message counts once however it arrives.
		message.At = time.Now().UTC()
		seen.Messages[i] = note.Kept(message)
	}
	if ran := seen.Command; ran != nil && ran.Failed() {
		ran.Line, ran.Output = short(ran.Line), short(ran.Output)
	} else if ran != nil {
		ran.Line, ran.Output = short(ran.Line), ""
	}
	seen.LastMessage = short(seen.LastMessage)
	return seen
}

// leaveForLater puts the user's words where the next broker finds them.
func (h *invocation) leaveForLater(messages []proto.UserMessage) error {
	content, err := json.Marshal(proto.Undelivered{Client: h.kind, Conversation: h.event.Conversation, Messages: messages})
	if err != nil {
		return err
	}
	// Not MkdirAll: a data folder that was just removed must not come back.
	_ = os.Mkdir(h.tree.RecordsDir(), 0o700)
	_ = os.Mkdir(h.tree.UndeliveredDir(), 0o700)
	return os.WriteFile(filepath.Join(h.tree.UndeliveredDir(), string(messages[0].ID)+".json"), content, 0o600)
}

// note adds to the transcript that Baton keeps for a client.
func (h *invocation) note() {
	if noted := h.event.Noted; noted != nil && *noted != (adapter.Noted{}) {
		noted.At = time.Now().UTC()
		if line, err := json.Marshal(noted); err == nil {
			h.markers.add(transcriptMarker, string(line)+"\n")
		}
	}
}
