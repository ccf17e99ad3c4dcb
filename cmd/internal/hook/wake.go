package hook

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

const (
	pollEvery = 500 * time.Millisecond
	// askAgainAfter is the pause after a wake was refused, by a cap or by baton pause.
	askAgainAfter = 10 * time.Second
	queueTimeout  = time.Minute
)

// WakeByHook is the hook that a client runs in the background. It returns true
// once mail calls for a turn, which the process's exit with status 2 starts.
func WakeByHook(ctx context.Context, kind proto.ClientKind, in io.Reader, stderr io.Writer) (woken bool, err error) {
	defer recoverPanic(&err)
	h, err := open(kind, in)
	if h == nil {
		return false, err
	}
	byHook := h.client.Waking().ByHook
	inBackground := byHook != nil && h.meaning.Borrower == "" && h.parent.mode == adapter.Interactive && byHook(h.parent.PID)
	if !inBackground || h.event.Subagent != "" || !h.watch(ctx, h.parent.Process) {
		return false, nil
	}
	_, err = io.WriteString(stderr, note.WakePrompt)
	return err == nil, err
}

// detachWatcher leaves a process behind for a client that is woken by a command.
func (h *invocation) detachWatcher() {
	parent := h.parent
	executable, err := os.Executable()
	if err != nil || parent.mode == adapter.Headless || h.client.Waking().ByCommand == nil {
		return
	}
	program := string(h.kind)
	if len(parent.arguments) > 0 && filepath.IsAbs(parent.arguments[0]) {
		program = parent.arguments[0]
	}
	_, _, _ = launch.Detach(launch.Command{
		Args: []string{executable, "hook", string(h.kind), "--wake", string(h.event.Conversation), program, strconv.Itoa(parent.PID)},
		Dir:  connect.StableDir(h.tree),
		Env:  clients.Environ(),
		Log:  connect.LogFile(h.tree),
	})
}

// WakeByCommand waits for mail for an idle conversation of the client with this
// pid, and then has program, which is that client's own, queue a prompt for it.
func WakeByCommand(ctx context.Context, kind proto.ClientKind, conversation proto.ConversationID, program string, pid int) (err error) {
	defer recoverPanic(&err)
	tree, dir, enabled := enabledProject(".")
	process, gone := launch.Identify(pid)
	client := clients.Find(kind)
	if !enabled || gone != nil || client == nil || client.Waking().ByCommand == nil {
		return nil
	}
	h := &invocation{kind: kind, event: adapter.Event{Conversation: conversation}, tree: tree, dir: dir, markers: markersOf(tree, kind, conversation, pid)}
	if !h.watch(ctx, process) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	if said, err := exec.CommandContext(ctx, program, client.Waking().ByCommand(conversation, note.WakePrompt)...).CombinedOutput(); err != nil {
		return proto.Errorf(proto.CodeFailed, "%s could not be woken: %v: %s", kind, err, display.OneLine(string(said), 300)).
			WithHint("Its mail is shown with its next prompt.")
	}
	return nil
}

// watch waits until the client is idle, has mail, and may be woken. It gives up
// when the client or its session ends, or a later watcher takes over.
func (h *invocation) watch(ctx context.Context, process proto.Process) bool {
	ctx, cancel := context.WithTimeout(ctx, adapter.WakeHookTimeout)
	defer cancel()
	me := strconv.Itoa(os.Getpid())
	h.markers.write(watcherMarker, me)
	wanted := func() bool { return h.markers.read(watcherMarker) == me && launch.Alive(process) && isEnabled(h.tree) }
	go func() {
		for connect.Pause(ctx, pollEvery) && wanted() {
		}
		cancel()
	}()
	// The first pause lets the hook that runs beside this one show the mail itself.
	for connect.Pause(ctx, pollEvery) {
		if !h.markers.has(idleMarker) {
			continue
		}
		woken, err := h.awaitMail(ctx, wanted)
		if woken || proto.HasCode(err, proto.CodeRetired) {
			return woken
		}
	}
	return false
}

// awaitMail never starts a broker: one that was shut down has no new mail.
func (h *invocation) awaitMail(ctx context.Context, wanted func() bool) (woken bool, err error) {
	origin := &proto.Origin{Client: h.kind, Conversation: h.event.Conversation}
	connection, err := client.Dial(ctx, client.Options{Dir: h.tree.CommonDir, Caller: proto.CallerHook, Origin: origin})
	if err != nil {
		return false, err
	}
	defer connection.Close()
	request := proto.InboxRequest{Wait: proto.Duration{Duration: time.Minute}, Unshown: true, Idle: true}
	if _, err := client.Call(ctx, connection, proto.OpInbox, request); err != nil || !h.markers.has(idleMarker) || !wanted() {
		return false, err
	}
	nudge, err := client.Call(ctx, connection, proto.OpNudge, proto.NudgeRequest{Nudge: proto.NudgeWake})
	if !nudge.Allowed {
		connect.Pause(ctx, askAgainAfter)
	}
	return nudge.Allowed, err
}
