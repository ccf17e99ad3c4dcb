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
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// The variables that govern a hook.
const (
	// EnvOff turns every hook off.
	EnvOff = "BATON_OFF"
	// EnvPatience replaces the time for which a hook waits for the broker.
	EnvPatience = "BATON_HOOK_TIMEOUT"
)

const (
	// patience is how long the broker may hold up a tool call.
	patience = 2 * time.Second
	// longPatience is for the calls in which the broker may start, or read the worktree.
	longPatience = 30 * time.Second
	// maxPayloadBytes is far above the largest tool result that a client passes on.
	maxPayloadBytes = 256 << 20
)

// Run answers one event of a client. A fault of its own is an error, which no
// client reads as a denial unless the process then exits with status 2.
func Run(ctx context.Context, kind proto.ClientKind, in io.Reader, out io.Writer) (err error) {
	defer survive(&err)
	v, err := open(kind, in)
	if v == nil {
		return err
	}
	defer v.close()
	when := v.meaning.Moment
	ctx, cancel := context.WithTimeout(ctx, patienceAt(when))
	defer cancel()
	if when == adapter.AfterTool {
		v.mendSetUp(ctx)
	}
	switch when {
	case adapter.Starting:
		v.start(ctx)
	case adapter.Prompted:
		v.prompt(ctx)
	case adapter.BeforeTool:
		v.guard(ctx)
	case adapter.AfterTool:
		v.afterTool(ctx)
	case adapter.TurnEnding:
		v.endTurn(ctx)
	case adapter.Compacting:
		v.compact(ctx)
	case adapter.Ending:
		v.end(ctx)
	case adapter.Ignored:
	}
	return v.answer(ctx, out)
}

// survive keeps a panic from ending the process with status 2, which denies the tool call.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = proto.Errorf(proto.CodeFailed, "the hook failed: %v", cause).
			WithHint("Nothing was blocked. To turn the hooks off, start the client with %s=1.", EnvOff)
	}
}

func patienceAt(when adapter.Moment) time.Duration {
	wait := patience
	if set, err := time.ParseDuration(os.Getenv(EnvPatience)); err == nil && set > 0 {
		wait = set
	}
	if when == adapter.Starting || when == adapter.Compacting {
		return max(wait, longPatience)
	}
	return wait
}

// open reads the event. It returns no visit where Baton is not in use.
func open(kind proto.ClientKind, in io.Reader) (*visit, error) {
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
		e, err = adapter.ParseEvent(payload)
	}
	meaning := client.Interpret(e)
	// A borrower may drop what it is told, and take a failed hook for a denial. So only
	// its edits are judged, under a name of its own, and it is never kept waiting or going.
	borrowed := meaning.Borrower != ""
	if borrowed {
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
	v := &visit{kind: kind, client: client, event: e, meaning: meaning, tree: tree, dir: dir, parent: findParent(client)}
	if borrowed {
		// Its subagents have ids of their own, so the process stands for the conversation.
		v.event.Conversation = proto.ConversationID(fmt.Sprint(v.parent.PID, " ", v.parent.Start))
	}
	v.memos = memosOf(tree, kind, v.event.Conversation, v.parent.PID)
	return v, nil
}

// enabledProject finds the first of dirs that lies in a project which uses Baton.
func enabledProject(dirs ...string) (tree project.Tree, dir string, found bool) {
	for _, dir := range dirs {
		for {
			tree, err := project.Locate(dir)
			if err != nil {
				break
			}
			if isEnabled(tree) {
				return tree, dir, true
			}
			// A submodule's files belong to the project around it.
			if tree.Root == "" || !strings.Contains(tree.GitDir, "/modules/") || strings.HasPrefix(tree.GitDir, tree.Root+"/") || tree.Root == "/" {
				break
			}
			dir = filepath.Dir(tree.Root)
		}
	}
	return project.Tree{}, "", false
}

func isEnabled(tree project.Tree) bool {
	_, err := os.Stat(filepath.Join(tree.DataDir(), "enabled"))
	return err == nil
}

// answer writes the reply, if there is anything to say, and only then records
// the mail in it as shown.
func (v *visit) answer(ctx context.Context, out io.Writer) error {
	if text := strings.Join(v.context, "\n\n"); text != "" {
		if !v.meaning.Unheard {
			v.output.Specific.Event, v.output.Specific.Context = v.event.Name, text
		} else {
			v.memos.add(deferredMemo, text+"\n")
		}
	}
	if v.output == (adapter.Reply{}) {
		return nil
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v.output); err != nil {
		return err
	}
	if len(v.shown.IDs) > 0 {
		// If this fails, the mail is only shown again.
		_, _ = call(ctx, v, proto.OpShown, v.shown)
	}
	return nil
}

// mendSetUp puts back what a command such as git clean has deleted, before the client notices.
func (v *visit) mendSetUp(ctx context.Context) {
	if executable, err := os.Executable(); err == nil && v.tree.SetUpChanged() {
		mend := exec.CommandContext(ctx, executable, "hook", "--mend")
		mend.Dir = connect.LastingDir(v.tree)
		_ = mend.Run() // The broker tries too, and logs a failure.
	}
}

// Project finds the project for which a hook that runs in dir would act.
func Project(dir string) (tree project.Tree, found bool) {
	tree, _, found = enabledProject(dir)
	return tree, found
}
