package codex

import (
	"context"
	"strings"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

const questionTool = "request_user_input"

// Parse reads what it writes to a hook.
func (Client) Parse(payload []byte) (adapter.Event, error) { return adapter.ParseEvent(payload) }

// Interpret reads an event. After /new, Codex reports the end of the old conversation a minute late.
func (Client) Interpret(e adapter.Event) adapter.Meaning {
	meaning := adapter.UsualMeaning(e)
	meaning.Replaces = e.Source == proto.SourceStartup
	if meaning.Question = e.Tool == questionTool; meaning.Question && meaning.Moment == adapter.BeforeTool {
		meaning.Moment = adapter.Asking
	}
	if e.Subagent != "" {
		meaning.Subagents = adapter.Literal(e.Transcript)
	}
	return meaning
}

// Read tells what a tool call would change.
func (Client) Read(ctx context.Context, e adapter.Event) shell.Reading {
	switch e.Tool {
	case "apply_patch":
		return e.Patched(e.Arguments().Command)
	case "Bash":
		return e.Command(ctx, e.Dir)
	}
	return shell.Reading{}
}

// Observe tells what an event adds to the session record.
func (Client) Observe(e adapter.Event) proto.Observation {
	switch e.Tool {
	case "Bash":
		return e.Ran(exitStatus(e), adapter.Decode[string](e.Response))
	case "update_plan":
		return e.TodoList()
	case questionTool:
		answers := adapter.Decode[struct {
			Answers map[string]struct{ Answers []string }
		}](e.Response).Answers
		return e.Answered(func(_ int, asked adapter.Question) string { return strings.Join(answers[asked.ID].Answers, "; ") })
	}
	return proto.Observation{LastMessage: e.LastMessage}
}

// Deny refuses a tool call.
func (Client) Deny(reason string) adapter.Reply { return adapter.UsualDenial(reason) }

// Waking is by a command, as its hooks cannot wait.
func (Client) Waking() adapter.Waking {
	return adapter.Waking{ByCommand: func(conversation proto.ConversationID, prompt string) []string {
		return []string{"queue", "--thread", string(conversation), "--message", prompt}
	}}
}
