package claude

import (
	"context"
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
