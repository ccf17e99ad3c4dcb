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

// visit is the handling of one event.
type visit struct {
	kind    proto.ClientKind
	client  clients.Client
	event   adapter.Event
	meaning adapter.Meaning
	tree    project.Tree
	// dir is the folder of the project from which the broker is called.
	dir    string
	memos  memos
	parent parent

	origin     proto.Origin
	connection *client.Client

	output adapter.Reply
	// context is what the model is to be told, and shown the mail in that.
	context []string
	shown   proto.MessagesRequest
}

func (v *visit) close() {
	if v.connection != nil {
		v.connection.Close()
	}
}

// isSubagent reports whether the event comes from a subagent of the session.
func (v *visit) isSubagent() bool {
	return v.event.Subagent != "" || v.memos.has(delegatingMemo)
}

// call asks the broker as the session that this conversation is bound to.
func call[Request, Reply any](ctx context.Context, v *visit, op proto.Op[Request, Reply], request Request) (reply Reply, err error) {
	if v.connection == nil {
		v.origin = v.ownOrigin(v.origin.Token)
		if v.connection, err = connect.Hook(ctx, v.dir, &v.origin); err != nil {
			return reply, err
		}
	}
	return client.Call(ctx, v.connection, op, request)
}

// callBound is call for a client that may have no session: it was running before
// baton init, its start found no broker, or its lease has run out.
func callBound[Request, Reply any](ctx context.Context, v *visit, op proto.Op[Request, Reply], request Request) (Reply, error) {
	reply, err := call(ctx, v, op, request)
	if !proto.HasCode(err, proto.CodeUnauthorized) && !proto.HasCode(err, proto.CodeRetired) {
		return reply, err
	}
	source := proto.SourceResume
	switch missed := proto.StartSource(v.memos.read(disorientedMemo)); {
	case op == proto.Op[Request, Reply](proto.OpClientPrompt) && proto.HasCode(err, proto.CodeRetired) && missed != proto.SourceClear:
		source = proto.SourcePrompt
	case missed == proto.SourceClear:
		source = missed
	case proto.HasCode(err, proto.CodeUnauthorized) && missed != proto.SourceResume && !v.isSubagent():
		source = proto.SourceStartup
	}
	// The broker refuses one that has handed over, has left or was stopped.
	if _, refusal := v.bind(ctx, source); refusal != nil {
		return reply, err
	}
	v.memos.write(disorientedMemo, string(proto.SourceResume))
	return call(ctx, v, op, request)
}

func (v *visit) ownOrigin(token proto.Token) proto.Origin {
	origin := proto.Origin{Client: v.kind, Conversation: v.event.Conversation, Subagent: v.isSubagent(), Token: token}
	if v.parent.mode != adapter.Shared {
		origin.Process = v.parent.Process
	}
	return origin
}

// starting is the request that binds this client, and its origin, which alone carries a token.
func (v *visit) starting(source proto.StartSource) (proto.ClientStartRequest, proto.Origin) {
	origin := v.ownOrigin("")
	if v.parent.mode != adapter.Shared {
		origin.Token = proto.Token(strings.TrimSpace(os.Getenv(proto.EnvSession)))
	}
	binding := proto.Binding{Client: v.kind, Conversation: v.event.Conversation, Transcript: v.event.Transcript, Process: origin.Process}
	return proto.ClientStartRequest{Binding: binding, Source: source, Env: clients.Environ()}, origin
}

func (v *visit) bind(ctx context.Context, source proto.StartSource) (proto.ClientStartReply, error) {
	var request proto.ClientStartRequest
	request, v.origin = v.starting(source)
	defer func() { v.origin.Token = "" }()
	started, err := call(ctx, v, proto.OpClientStart, request)
	v.rememberProject(started.Session.Worktree)
	return started, err
}

// parent is the client that runs the hook.
type parent struct {
	proto.Process
	arguments []string
	mode      adapter.Mode
}

// findParent passes over the shells through which a client runs a hook's command.
func findParent(client clients.Client) parent {
	for _, ancestor := range launch.Ancestors(os.Getppid()) {
		if !slices.Contains([]string{"sh", "bash", "dash", "zsh", "ash", "ksh", "fish", "tcsh", "nu"}, ancestor.Name) {
			arguments, _ := launch.Arguments(ancestor.PID)
			return parent{Process: ancestor.Process, arguments: arguments, mode: client.Mode(arguments)}
		}
	}
	return parent{}
}

// room is how many bytes may still be told. No client counts more characters than bytes.
func (v *visit) room() int {
	room := proto.MaxInjectedChars
	for _, text := range v.context {
		room -= len(text) + len("\n\n")
	}
	return room
}

func (v *visit) tell(text string) {
	if text = cut(strings.TrimSpace(text), v.room()); text != "" {
		v.context = append(v.context, text)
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
