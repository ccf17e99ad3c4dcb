package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// forwarded is what the plugin sends: a handler's arguments, and the session at the root.
type forwarded struct {
	adapter.Event
	Failed, Headless bool
	Input            struct {
		SessionID proto.ConversationID
		Tool      string
		Args      json.RawMessage
	}
	Output struct {
		Args, Metadata json.RawMessage
		Parts          []struct {
			Text      string
			Synthetic bool
		}
	}
	Bus struct{ Properties properties } `json:"event"`
}

type properties struct {
	SessionID proto.ConversationID
	Metadata  struct{ Command, Filepath string }
	Questions []adapter.Question
	Info      struct {
		ID     string
		Tokens struct{ Total, Output, Reasoning int }
	}
	Status struct{ Next int64 }
	Error  struct {
		Data struct {
			StatusCode      int
			ResponseHeaders map[string]string
		}
	}
}

// longRetry is the wait before a retry from which on it is a usage limit. Its own waits are 30 s at most.
const longRetry = time.Minute

// Parse reads what the plugin forwards.
func (Client) Parse(payload []byte) (adapter.Event, error) {
	var own forwarded
	err := adapter.Unmarshal(payload, &own)
	e, about := own.Event, own.Bus.Properties
	session := cmp.Or(own.Input.SessionID, about.SessionID)
	if e.Conversation = cmp.Or(e.Conversation, session); session != "" && session != e.Conversation {
		e.Subagent = string(session)
	}
	e.Tool, e.Input, e.Response, e.Noted = own.Input.Tool, own.Input.Args, own.Output.Metadata, &adapter.Noted{}
	if own.Output.Args != nil {
		e.Input = own.Output.Args
	}
	switch e.Name {
	case "chat.message":
		for _, part := range own.Output.Parts {
			if !part.Synthetic {
				e.Prompt += part.Text
			}
		}
		// opencode run puts quotes around a message that has spaces.
		if inner, quoted := strings.CutPrefix(e.Prompt, `"`); own.Headless && quoted && strings.HasSuffix(inner, `"`) {
			e.Prompt = strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `\"`, `"`)
		}
	case "permission.asked":
		e.Input = adapter.UsualInput(adapter.ToolInput{Command: about.Metadata.Command, Path: about.Metadata.Filepath})
	case "question.asked":
		e.Input = adapter.UsualQuestions(about.Questions...)
	case "message.updated":
		tokens := about.Info.Tokens
		if e.Noted.Reply, e.Noted.Tokens = about.Info.ID, tokens.Total; e.Subagent == "" {
			e.Noted.Context.Tokens = tokens.Total - tokens.Output - tokens.Reasoning
		}
	case "session.status":
		if next := time.UnixMilli(about.Status.Next); time.Until(next) > longRetry {
			e.Noted.Limited, e.Noted.Resets, e.Noted.SelfResumes = true, next, true
		}
	case "session.error":
		if e.Subagent == "" {
			e.Noted = adapter.Refused(about.Error.Data.StatusCode, about.Error.Data.ResponseHeaders)
		}
	case "session.idle":
		if own.Failed {
			e.Name = "session.error"
		}
	}
	return e, cmp.Or(err, e.Check())
}

// Interpret reads an event.
func (Client) Interpret(e adapter.Event) adapter.Meaning {
	moment := map[string]adapter.Moment{
		"chat.message": adapter.Prompted, "tool.execute.before": adapter.BeforeTool, "tool.execute.after": adapter.AfterTool,
		"permission.asked": adapter.Asking, "question.asked": adapter.Asking, "permission.replied": adapter.Answered,
		"session.idle": adapter.TurnEnding, "session.error": adapter.Stopping, "session.compacting": adapter.Compacting, "dispose": adapter.Ending,
	}[e.Name]
	return adapter.Meaning{
		Moment: moment, Prompt: e.Prompt, Opens: moment == adapter.Prompted && e.Subagent == "", Replaces: true, Restarts: true,
		Unheard: moment == adapter.BeforeTool, Question: e.Name == "question.asked", BatonTool: e.ToolUnder("baton_"),
	}
}

// Read tells what a tool call would change.
func (Client) Read(ctx context.Context, e adapter.Event) shell.Reading {
	input := adapter.Decode[struct {
		FilePath, Content, OldString, NewString, PatchText, Workdir string
		ReplaceAll                                                  bool
	}](e.Input)
	switch e.Tool {
	case "write":
		return e.Change(proto.Change{Path: input.FilePath, After: &input.Content})
	case "edit":
		e.Input = adapter.UsualInput(adapter.ToolInput{Path: input.FilePath, Old: input.OldString, New: input.NewString, ReplaceAll: input.ReplaceAll})
		return e.Replaced()
	case "apply_patch":
		return e.Patched(input.PatchText)
	case "bash":
		return e.Command(ctx, shell.Within(e.Dir, input.Workdir))
	}
	return shell.Reading{}
}

// Observe tells what an event adds to the session record.
func (Client) Observe(e adapter.Event) proto.Observation {
	result := adapter.Decode[struct {
		Exit    *int
		Output  string
		Answers [][]string
	}](e.Response)
	switch e.Tool {
	case "bash":
		return e.Ran(result.Exit, result.Output)
	case "todowrite":
		return e.TodoList()
	case "question":
		return e.Answered(func(i int, _ adapter.Question) string {
			if i >= len(result.Answers) {
				return ""
			}
			return strings.Join(result.Answers[i], "; ")
		})
	}
	return proto.Observation{LastMessage: e.LastMessage}
}

// Deny refuses a tool call.
func (Client) Deny(reason string) adapter.Reply {
	return adapter.Reply{Decision: "deny", Reason: reason}
}

// Waking is by the plugin.
func (Client) Waking() adapter.Waking { return adapter.PluginWaking() }
