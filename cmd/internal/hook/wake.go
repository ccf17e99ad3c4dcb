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
)

const (
	// wakeCall starts the turn; the mail itself comes with the hook for its prompt.
	wakeCall = "Baton: mail has arrived for you. If it is not shown here, read it with the baton inbox tool."

	glanceEvery = 500 * time.Millisecond
	// askAgainAfter is the pause after a wake was refused, by a cap or by baton pause.
	askAgainAfter = 10 * time.Second
	queueTimeout  = time.Minute
)

// WakeByHook is the hook that a client runs in the background. It returns true
// once mail calls for a turn, which the process's exit with status 2 starts.
func WakeByHook(ctx context.Context, kind proto.ClientKind, in io.Reader, stderr io.Writer) (woken bool, err error) {
	defer survive(&err)
	v, err := open(kind, in)
	if v == nil {
		return false, err
	}
	byHook := v.client.Waking().ByHook
	inBackground := byHook != nil && v.meaning.Borrower == "" && v.parent.mode == adapter.Interactive && byHook(v.parent.PID)
	if !inBackground || v.event.Subagent != "" || !v.watch(ctx, v.parent.Process) {
		return false, nil
	}
	_, err = io.WriteString(stderr, wakeCall)
	return err == nil, err
}

// detachWatcher leaves a process behind for a client that is woken by a command.
func (v *visit) detachWatcher() {
	parent := v.parent
	executable, err := os.Executable()
	if err != nil || parent.mode == adapter.Headless || v.client.Waking().ByCommand == nil {
		return
	}
	program := string(v.kind)
	if len(parent.arguments) > 0 && filepath.IsAbs(parent.arguments[0]) {
		program = parent.arguments[0]
	}
	_, _, _ = launch.Detach(launch.Command{
		Args: []string{executable, "hook", string(v.kind), "--wake", string(v.event.Conversation), program, strconv.Itoa(parent.PID)},
		Dir:  connect.LastingDir(v.tree),
		Env:  clients.Environ(),
		Log:  connect.LogFile(v.tree),
	})
}

// WakeByCommand waits for mail for an idle conversation of the client with this
// pid, and then has program, which is that client's own, queue a prompt for it.
func WakeByCommand(ctx context.Context, kind proto.ClientKind, conversation proto.ConversationID, program string, pid int) (err error) {
	defer survive(&err)
	tree, dir, enabled := enabledProject(".")
	process, gone := launch.Identify(pid)
	client := clients.Find(kind)
	if !enabled || gone != nil || client == nil || client.Waking().ByCommand == nil {
		return nil
	}
	v := &visit{kind: kind, event: adapter.Event{Conversation: conversation}, tree: tree, dir: dir, memos: memosOf(tree, kind, conversation, pid)}
	if !v.watch(ctx, process) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	if said, err := exec.CommandContext(ctx, program, client.Waking().ByCommand(conversation, wakeCall)...).CombinedOutput(); err != nil {
		return proto.Errorf(proto.CodeFailed, "%s could not be woken: %v: %s", kind, err, display.OneLine(string(said), 300)).
			WithHint("Its mail is shown with its next prompt.")
	}
	return nil
}

// watch waits until the client is idle, has mail, and may be woken. It gives up
// when the client or its session ends, or a later watcher takes over.
func (v *visit) watch(ctx context.Context, process proto.Process) bool {
	ctx, cancel := context.WithTimeout(ctx, adapter.WakeHookTimeout)
	defer cancel()
	me := strconv.Itoa(os.Getpid())
	v.memos.write(watcherMemo, me)
	wanted := func() bool { return v.memos.read(watcherMemo) == me && launch.Alive(process) && isEnabled(v.tree) }
	go func() {
		for connect.Pause(ctx, glanceEvery) && wanted() {
		}
		cancel()
	}()
	// The first pause lets the hook that runs beside this one show the mail itself.
	for connect.Pause(ctx, glanceEvery) {
		if !v.memos.has(idleMemo) {
			continue
		}
		woken, err := v.awaitMail(ctx, wanted)
		if woken || proto.HasCode(err, proto.CodeRetired) {
			return woken
		}
	}
	return false
}

// awaitMail never starts a broker: one that was shut down has no new mail.
func (v *visit) awaitMail(ctx context.Context, wanted func() bool) (woken bool, err error) {
	origin := &proto.Origin{Client: v.kind, Conversation: v.event.Conversation}
	connection, err := client.Dial(ctx, client.Options{Dir: v.tree.CommonDir, Caller: proto.CallerHook, Origin: origin})
	if err != nil {
		return false, err
	}
	defer connection.Close()
	request := proto.InboxRequest{Wait: proto.Duration{Duration: time.Minute}, Unshown: true, Idle: true}
	if _, err := client.Call(ctx, connection, proto.OpInbox, request); err != nil || !v.memos.has(idleMemo) || !wanted() {
		return false, err
	}
	nudge, err := client.Call(ctx, connection, proto.OpNudge, proto.NudgeRequest{Nudge: proto.NudgeWake})
	if !nudge.Allowed {
		connect.Pause(ctx, askAgainAfter)
	}
	return nudge.Allowed, err
}
