package claude

import (
	"context"
	"encoding/json"
	"os"
	"strconv"
	"strings"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// Interpret reads an event of its own, or of a program that borrows its hooks.
func (Client) Interpret(e adapter.Event) adapter.Meaning {
	meaning := adapter.UsualMeaning(e)
	meaning.Borrower, meaning.Idle = borrower(e), e.Source != proto.SourceCompact
	meaning.Automatic = strings.HasPrefix(strings.TrimSpace(e.Prompt), "<task-notification>")
	return meaning
}

// Read tells what a tool call would change.
func (Client) Read(ctx context.Context, e adapter.Event) shell.Reading {
	if borrower(e) != "" && (e.Tool == "Write" || e.Tool == "Edit") {
		return readBorrowed(e)
	}
	switch e.Tool {
	case "Write":
		return e.Written()
	case "Edit":
		return e.Replaced()
	case "MultiEdit":
		return e.Change(proto.Change{Path: e.Arguments().Path})
	case "NotebookEdit":
		return e.Change(proto.Change{Path: e.Arguments().Notebook})
	case "Bash":
		return e.Command(ctx, e.Dir)
	}
	return shell.Reading{}
}

// Deny refuses a tool call.
func (Client) Deny(reason string) adapter.Reply { return adapter.UsualDenial(reason) }

// Waking is by a hook in the background. A client's children inherit its variables, so the pid must match.
func (Client) Waking() adapter.Waking {
	return adapter.Waking{ByHook: func(pid int) bool {
		own := os.Getenv("CLAUDE_PID")
		return os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli" && (own == "" || own == strconv.Itoa(pid))
	}}
}

// borrowerVariable is set in the hooks that Copilot CLI runs.
const borrowerVariable = "COPILOT_PROJECT_DIR"

// borrower names the program that sent an event, if it is not Claude Code.
// Copilot CLI, VS Code and Cursor all run the hooks in Claude Code's settings.
func borrower(e adapter.Event) proto.ClientKind {
	switch {
	case e.Cursor != nil:
		return "cursor"
	case os.Getenv(borrowerVariable) != "" && (e.Timestamp != nil || e.Transcript == ""):
		return "copilot"
	case e.Timestamp != nil:
		return "guest"
	}
	return ""
}

// readBorrowed takes whole files, as the arguments that hold the text have other names.
func readBorrowed(e adapter.Event) shell.Reading {
	var patch string
	if json.Unmarshal(e.Input, &patch) == nil {
		return e.Patched(patch)
	}
	return e.Change(proto.Change{Path: e.Arguments().Path})
}
