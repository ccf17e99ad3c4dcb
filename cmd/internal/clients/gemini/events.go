package gemini

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const (
	toolPrefix   = "mcp_baton_"
	questionTool = "ask_user"
	// delegationTool runs a subagent. Only the time between its start and its end
	// tells a subagent's hooks from its parent's.
	delegationTool = "invoke_agent"
)

// Parse reads what it writes to a hook.
func (Client) Parse(payload []byte) (adapter.Event, error) { return adapter.ParseEvent(payload) }

// Interpret reads an event.
func (Client) Interpret(e adapter.Event) adapter.Meaning {
	meaning := adapter.Meaning{
		Moment: moment(e), Prompt: e.Prompt, Restarts: true, Delegates: e.Tool == delegationTool, BatonTool: e.ToolUnder(toolPrefix),
		Unheard: e.Name == "BeforeTool" || e.Source == proto.SourceClear,
	}
	meaning.Question = e.Tool == questionTool || adapter.Decode[struct{ Type string }](e.Details).Type == questionTool
	if meaning.Delegates && e.Transcript != "" {
		meaning.Subagents = adapter.Literal(filepath.Join(filepath.Dir(e.Transcript), string(e.Conversation))) + "/*.jsonl"
	}
	// What the hook said at the start stands before the first prompt.
	if strings.HasPrefix(e.Prompt, "<hook_context>") {
		_, meaning.Prompt, _ = strings.Cut(e.Prompt, "</hook_context>")
	}
	return meaning
}

func moment(e adapter.Event) adapter.Moment {
	switch e.Name {
	case "SessionStart":
		return adapter.Starting
	case "BeforeAgent":
		return adapter.Prompted
	case "Notification":
		return adapter.Asking
	case "BeforeTool":
		if e.Tool == questionTool { // Only this event has the question.
			return adapter.Asking
		}
		return adapter.BeforeTool
	case "AfterTool":
		return adapter.AfterTool
	case "AfterAgent":
		return adapter.TurnEnding
	case "PreCompress":
		if e.Trigger == "manual" { // "auto" comes before every request, compressed or not
			return adapter.Compacting
		}
	case "SessionEnd":
		return adapter.Ending
	}
	return adapter.Ignored
}

// Read tells what a tool call would change.
func (Client) Read(ctx context.Context, e adapter.Event) shell.Reading {
	switch e.Tool {
	case "write_file":
		return withResolvedPaths(ctx, e, e.Written())
	case "replace":
		return withResolvedPaths(ctx, e, e.Replaced())
	case "run_shell_command":
		return e.Command(ctx, shell.Within(e.Dir, e.Arguments().Dir))
	}
	return shell.Reading{}
}

// withResolvedPaths adds the files that Gemini may take a path for, where there is none as written:
// the path without a leading @, and for a replacement any file whose path ends so.
func withResolvedPaths(ctx context.Context, e adapter.Event, reading shell.Reading) shell.Reading {
	if len(reading.Changes) != 1 {
		return reading
	}
	change := reading.Changes[0]
	if _, err := os.Lstat(change.Path); err == nil {
		return reading
	}
	typed := strings.TrimPrefix(strings.TrimSpace(e.Arguments().Path), "@")
	meant := []string{shell.Within(e.Dir, typed)}
	if _, err := os.Lstat(meant[0]); err != nil && e.Tool == "replace" && !filepath.IsAbs(typed) {
		meant = append(meant, git.EndingIn(ctx, e.Dir, filepath.Clean(typed))...)
	}
	for _, change.Path = range meant {
		if change.Path != reading.Changes[0].Path {
			reading.Changes = append(reading.Changes, change)
		}
	}
	return reading
}

// Observe tells what an event adds to the session record.
func (Client) Observe(e adapter.Event) proto.Observation {
	content := func() json.RawMessage {
		return adapter.Decode[struct{ LLMContent json.RawMessage }](e.Response).LLMContent
	}
	switch e.Tool {
	case "run_shell_command":
		return e.Ran(outcome(adapter.Decode[string](content())))
	case "write_todos":
		return e.TodoList()
	case questionTool:
		answers := adapter.Decode[struct{ Answers map[string]string }](content()).Answers
		return e.Answered(func(i int, _ adapter.Question) string { return answers[strconv.Itoa(i)] })
	}
	return proto.Observation{LastMessage: strings.TrimPrefix(e.Answer, "[no response text]")}
}

// outcome reads the lines that follow a command's output. There is none for a status of zero.
func outcome(content string) (status *int, output string) {
	content = strings.TrimSuffix(strings.TrimPrefix(content, "<untrusted_context>\n"), "\n</untrusted_context>")
	output, finished := strings.CutPrefix(content, "Output: ")
	if !finished {
		return nil, ""
	}
	for status = new(0); ; {
		at := strings.LastIndexByte(output, '\n')
		label, value, _ := strings.Cut(output[at+1:], ": ")
		if at < 0 || !slices.Contains([]string{"Exit Code", "Signal", "Background PIDs", "Process Group PGID"}, label) {
			return status, output
		}
		if code, err := strconv.Atoi(value); err == nil && label == "Exit Code" {
			status = &code
		} else if label == "Signal" {
			status = nil
		}
		output = output[:at]
	}
}

// Deny refuses a tool call.
func (Client) Deny(reason string) adapter.Reply {
	return adapter.Reply{Decision: "deny", Reason: reason}
}

// Waking is not possible.
func (Client) Waking() adapter.Waking { return adapter.Waking{} }
