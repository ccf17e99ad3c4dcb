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

// Parse reads what it writes to a hook.
func (Client) Parse(payload []byte) (adapter.Event, error) { return adapter.ParseEvent(payload) }

// Interpret reads an event of its own, or of a program that borrows its hooks.
func (Client) Interpret(e adapter.Event) adapter.Meaning {
	meaning := adapter.UsualMeaning(e)
	meaning.Borrower, meaning.Idle = borrower(e), e.Source != proto.SourceCompact
	meaning.Automatic = strings.HasPrefix(strings.TrimSpace(e.Prompt), "<task-notification>")
	if meaning.Question = e.Tool == "AskUserQuestion"; e.Transcript != "" && (e.Subagent != "" || e.Tool == "Agent") {
		meaning.Subagents = adapter.Literal(strings.TrimSuffix(e.Transcript, ".jsonl")) + "/subagents/*.jsonl"
	}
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

// Observe tells what an event adds to the session record.
func (Client) Observe(e adapter.Event) proto.Observation {
	type task struct{ ID, Subject string }
	type response struct {
		Answers          map[string]string
		Plan             string
		Task             task
		BackgroundTaskID string
	}
	switch failed := e.Name == "PostToolUseFailure"; {
	case e.Tool == "Bash" && failed:
		first, output, _ := strings.Cut(adapter.Decode[string](e.Error), "\n")
		if status, err := strconv.Atoi(strings.TrimPrefix(first, "Exit code ")); err == nil {
			return e.Ran(&status, output)
		}
		return e.Ran(nil, "")
	case failed:
	case e.Tool == "Bash" && adapter.Decode[response](e.Response).BackgroundTaskID != "":
		return e.Ran(nil, "")
	case e.Tool == "Bash":
		return e.Ran(new(0), "")
	case e.Tool == "AskUserQuestion":
		answers := adapter.Decode[response](e.Response).Answers
		return e.Answered(func(_ int, asked adapter.Question) string { return answers[asked.Question] })
	case e.Tool == "ExitPlanMode":
		return proto.Observation{Messages: []proto.UserMessage{{Source: proto.FromPlan, Text: adapter.Decode[response](e.Response).Plan}}}
	case e.Tool == "TodoWrite":
		return e.TodoList()
	case e.Tool == "TaskCreate":
		made := adapter.Decode[response](e.Response).Task
		return proto.Observation{TodoChange: &proto.Todo{ID: made.ID, Text: made.Subject, State: proto.TodoPending}}
	case e.Tool == "TaskUpdate":
		change := adapter.Decode[struct {
			TaskID, Subject string
			Status          proto.TodoState
		}](e.Input)
		return proto.Observation{TodoChange: &proto.Todo{ID: change.TaskID, Text: change.Subject, State: change.Status}}
	}
	return proto.Observation{LastMessage: e.LastMessage}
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
