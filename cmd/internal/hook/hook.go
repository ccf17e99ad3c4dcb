// Package hook is what a coding client runs at each point of a session's life.
// It owns the flow from an event to a reply, and names no client.
// Whether a change is allowed, and how often a
// client may be woken or kept going, is the broker's to decide.
package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// The variables that govern a hook.
const (
	// EnvOff turns every hook off.
	EnvOff = "BATON_OFF"
	// EnvTimeout replaces the time for which a hook waits for the broker.
	EnvTimeout = "BATON_HOOK_TIMEOUT"
)

const (
	// brokerTimeout is how long the broker may hold up a tool call.
	brokerTimeout = 2 * time.Second
	// longBrokerTimeout is for the calls in which the broker may start, or read the worktree.
	longBrokerTimeout = 30 * time.Second
	// maxPayloadBytes is far above the largest tool result that a client passes on.
	maxPayloadBytes = 256 << 20
)

// Run answers one event of a client. A fault of its own is an error, or a warning
// for a client that would read the error as a denial.
func Run(ctx context.Context, kind proto.ClientKind, in io.Reader, out io.Writer) (err error) {
	defer func() {
		if client := clients.Find(kind); err != nil && client != nil && client.Facts().DeniesOnFailure {
			err = json.NewEncoder(out).Encode(adapter.Reply{Warning: "Baton's hook failed: " + render.Error(err)})
		}
	}()
	defer recoverPanic(&err)
	h, err := open(kind, in)
	if h == nil {
		return err
	}
	defer h.close()
	when := h.meaning.Moment
	opens, wait := h.meaning.Opens && !h.markers.has(openedMarker), timeoutAt(when)
	if opens {
		wait = timeoutAt(adapter.Starting)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if h.note(); opens {
		h.markers.write(openedMarker, "")
		h.start(ctx)
	}
	if when == adapter.AfterTool {
		h.repairSetUp(ctx)
	}
	switch when {
	case adapter.Starting:
		h.start(ctx)
	case adapter.Prompted:
		h.prompt(ctx)
	case adapter.BeforeTool:
		h.guard(ctx)
	case adapter.AfterTool:
		h.afterTool(ctx)
	case adapter.Asking:
		h.ask(ctx)
	case adapter.Answered:
		h.report(ctx, proto.EventRequest{Activity: proto.ActivityWorking})
	case adapter.Stopping:
		h.report(ctx, proto.EventRequest{Activity: proto.ActivityIdle})
	case adapter.TurnEnding:
		h.endTurn(ctx)
	case adapter.Compacting:
		h.compact(ctx)
	case adapter.Ending:
		h.end(ctx)
	case adapter.Ignored:
	}
	return h.answer(ctx, out)
}

// recoverPanic keeps a panic from ending the process with status 2, which denies the tool call.
func recoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = proto.Errorf(proto.CodeFailed, "the hook failed: %v", cause).
			WithHint("Nothing was blocked. To turn the hooks off, start the client with %s=1.", EnvOff)
	}
}

func timeoutAt(when adapter.Moment) time.Duration {
	wait := brokerTimeout
	if set, err := time.ParseDuration(os.Getenv(EnvTimeout)); err == nil && set > 0 {
		wait = set
	}
	if when == adapter.Starting || when == adapter.Compacting {
		return max(wait, longBrokerTimeout)
	}
	return wait
}

// open reads the event. It returns nil where Baton is not in use.
func open(kind proto.ClientKind, in io.Reader) (*invocation, error) {
	client := clients.Find(kind)
	if client == nil {
		return nil, proto.Errorf(proto.CodeFailed, "there are no hooks for %q", display.OneLine(string(kind), 80)).
			WithHint("Name one of %s.", display.List(clients.Kinds()))
	}
	// Read first: a client that cannot write its payload reports a failed hook.
	payload, err := io.ReadAll(io.LimitReader(in, maxPayloadBytes))
	if launch.IsOn(os.Getenv(EnvOff)) {
		return nil, nil
	}
	var e adapter.Event
	if err == nil {
		e, err = client.Parse(payload)
	}
	meaning := client.Interpret(e)
	// A borrower may drop what it is told, and take a failed hook for a denial. So only
	// its edits are judged, under a name of its own, and it is never kept waiting or going.
	borrowed := meaning.Borrower != ""
	if borrowed {
		if own := clients.Find(meaning.Borrower); own != nil && own.Facts().OwnHooks() {
			return nil, nil
		}
		if kind = meaning.Borrower; err != nil || meaning.Moment != adapter.BeforeTool && meaning.Moment != adapter.Ending {
			return nil, nil
		}
	}
	e.Dir, _ = filepath.Abs(e.Dir)
	// A command may run outside the project that its session works in.
	tree, dir, enabled := enabledProject(e.Dir, ".")
	if !enabled {
		if tree, dir, enabled = enabledProject(lastProject(kind, e.Conversation)...); !enabled {
			return nil, nil
		}
	}
	if err != nil {
		return nil, proto.Errorf(proto.CodeFailed, "the hook's input is not an event of %s: %v", kind, err).
			WithHint("Clients run this command themselves. Check their set-up:  baton doctor")
	}
	h := &invocation{kind: kind, client: client, event: e, meaning: meaning, tree: tree, dir: dir, parent: findParent(client, e.Argv)}
	if borrowed {
		// Its subagents have ids of their own, so the process stands for the conversation.
		h.event.Conversation = proto.ConversationID(fmt.Sprint(h.parent.PID, " ", h.parent.Start))
	}
	h.markers = markersOf(tree, kind, h.event.Conversation, h.parent.PID)
	if e.Noted != nil {
		h.event.Transcript = h.markers.path(transcriptMarker)
	}
	return h, nil
}

// answer writes the reply, if there is anything to say, and only then records
// the mail in it as shown.
func (h *invocation) answer(ctx context.Context, out io.Writer) error {
	if text := strings.Join(h.context, "\n\n"); text != "" {
		switch {
		case h.meaning.Unheard:
			h.markers.add(deferredMarker, text+"\n")
		case h.client.Facts().FlatContext:
			h.output.Context = text
		default:
			h.output.Specific.Event, h.output.Specific.Context = h.event.Name, text
		}
	}
	if h.output == (adapter.Reply{}) {
		return nil
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(h.output); err != nil {
		return err
	}
	if len(h.shown.IDs) > 0 {
		// If this fails, the mail is only shown again.
		_, _ = call(ctx, h, proto.OpShown, h.shown)
	}
	return nil
}

// repairSetUp puts back what a command such as git clean has deleted, before the client notices.
func (h *invocation) repairSetUp(ctx context.Context) {
	if executable, err := os.Executable(); err == nil && h.tree.SetUpChanged() {
		repair := exec.CommandContext(ctx, executable, "hook", "--repair")
		repair.Dir = connect.StableDir(h.tree)
		_ = repair.Run() // The broker tries too, and logs a failure.
	}
}
