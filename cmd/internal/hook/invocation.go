package hook

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

// invocation is the handling of one event.
type invocation struct {
	kind    proto.ClientKind
	client  clients.Client
	event   adapter.Event
	meaning adapter.Meaning
	tree    project.Tree
	// dir is the folder of the project from which the broker is called.
	dir     string
	markers markerFiles
	parent  parent
	// typed means that the event is a prompt that a person wrote.
	typed bool

	origin     proto.Origin
	connection *client.Client

	output adapter.Reply
	// context is what the model is to be told, and shown the mail in that.
	context []string
	shown   proto.MessagesRequest
}

func (h *invocation) close() {
	if h.connection != nil {
		h.connection.Close()
	}
}

// isSubagent reports whether the event comes from a subagent of the session.
func (h *invocation) isSubagent() bool {
	return h.event.Subagent != "" || h.markers.has(delegatingMarker)
}

// call asks the broker as the session that this conversation is bound to.
func call[Request, Reply any](ctx context.Context, h *invocation, op proto.Op[Request, Reply], request Request) (reply Reply, err error) {
	if h.connection == nil {
		h.origin = h.ownOrigin(h.origin.Token)
		if h.connection, err = connect.Hook(ctx, h.dir, &h.origin); err != nil {
			return reply, err
		}
	}
	return client.Call(ctx, h.connection, op, request)
}

// callBound is call for a client that may have no session: it was running before
// baton init, its start found no broker, or its lease has run out.
func callBound[Request, Reply any](ctx context.Context, h *invocation, op proto.Op[Request, Reply], request Request) (Reply, error) {
	reply, err := call(ctx, h, op, request)
	if !proto.HasCode(err, proto.CodeUnauthorized) && !proto.HasCode(err, proto.CodeRetired) {
		return reply, err
	}
	source := proto.SourceResume
	switch missed := proto.StartSource(h.markers.read(unannouncedMarker)); {
	case h.typed && proto.HasCode(err, proto.CodeRetired) && missed != proto.SourceClear:
		source = proto.SourcePrompt
	case missed == proto.SourceClear:
		source = missed
	case proto.HasCode(err, proto.CodeUnauthorized) && missed != proto.SourceResume && !h.isSubagent():
		source = proto.SourceStartup
	}
	// The broker refuses one that has handed over, has left or was stopped.
	if _, refusal := h.bind(ctx, source); refusal != nil {
		return reply, err
	}
	h.markers.write(unannouncedMarker, string(proto.SourceResume))
	return call(ctx, h, op, request)
}

func (h *invocation) ownOrigin(token proto.Token) proto.Origin {
	origin := proto.Origin{Client: h.kind, Conversation: h.event.Conversation, Subagent: h.isSubagent(), Token: token}
	if h.parent.mode != adapter.Shared {
		origin.Process = h.parent.Process
	}
	return origin
}

// startRequest is the request that binds this client, and its origin, which alone carries a token.
func (h *invocation) startRequest(source proto.StartSource) (proto.ClientStartRequest, proto.Origin) {
	origin := h.ownOrigin("")
	if h.parent.mode != adapter.Shared {
		origin.Token = proto.Token(strings.TrimSpace(os.Getenv(proto.EnvSession)))
	}
	binding := proto.Binding{Client: h.kind, Conversation: h.event.Conversation, Transcript: h.event.Transcript, Process: origin.Process}
	binding.Headless, binding.Permissions = h.parent.mode == adapter.Headless, h.client.Permissions(h.parent.arguments)
	if !binding.Headless && h.parent.mode != adapter.Shared {
		binding.Pane = os.Getenv("TMUX_PANE")
	}
	request := proto.ClientStartRequest{Binding: binding, Source: source, Env: clients.Environ()}
	switch {
	case h.meaning.Borrower != "" || source == proto.SourceCompact:
	case h.meaning.Moment == adapter.Starting && !binding.Headless:
		request.Activity = proto.ActivityIdle
	default:
		request.Activity = proto.ActivityWorking
	}
	return request, origin
}

func (h *invocation) bind(ctx context.Context, source proto.StartSource) (proto.ClientStartReply, error) {
	var request proto.ClientStartRequest
	request, h.origin = h.startRequest(source)
	defer func() { h.origin.Token = "" }()
	started, err := call(ctx, h, proto.OpClientStart, request)
	h.rememberProject(started.Session.Worktree)
	return started, err
}

// parent is the client that runs the hook.
type parent struct {
	proto.Process
	arguments []string
	mode      adapter.Mode
}

// findParent passes over the shells through which a client runs a hook's command.
func findParent(client clients.Client, arguments []string) parent {
	for ancestor := range launch.Ancestors(os.Getppid()) {
		if !slices.Contains([]string{"sh", "bash", "dash", "zsh", "ash", "ksh", "fish", "tcsh", "nu"}, ancestor.Name) {
			if arguments == nil {
				arguments, _ = launch.Arguments(ancestor.PID)
			}
			return parent{Process: ancestor.Process, arguments: arguments, mode: client.Mode(arguments)}
		}
	}
	return parent{}
}

// room is how many bytes may still be told. No client counts more characters than bytes.
func (h *invocation) room() int {
	room := proto.MaxInjectedChars
	for _, text := range h.context {
		room -= len(text) + len("\n\n")
	}
	return room
}

func (h *invocation) tell(text string) {
	if text = cut(strings.TrimSpace(text), h.room()); text != "" {
		h.context = append(h.context, text)
	}
}

func cut(text string, room int) string {
	if len(text) <= room {
		return text
	}
	if room <= len("…") {
		return ""
	}
	return strings.ToValidUTF8(text[:room-len("…")], "") + "…"
}
