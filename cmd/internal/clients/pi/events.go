package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// forwarded is what the extension sends: a handler's arguments.
type forwarded struct {
	Name  string `json:"hook_event_name"`
	Argv  []string
	Event struct {
		Reason, Text, Source, ToolName, Outcome string
		Input, StructuredContent                json.RawMessage
		Usage                                   struct{ TotalTokens, Output int }
		Response                                struct {
			Status  int
			Headers map[string]string
		}
		Last struct {
			Content      []struct{ Text string }
			ErrorMessage string
		}
	}
	Ctx struct {
		Cwd          string
		SessionID    proto.ConversationID
		ContextUsage struct{ ContextWindow int }
	}
}

// Parse reads what the extension forwards.
func (Client) Parse(payload []byte) (adapter.Event, error) {
	var own forwarded
	err := adapter.Unmarshal(payload, &own)
	given := own.Event
	e := adapter.Event{
		Name: own.Name, Conversation: own.Ctx.SessionID, Dir: own.Ctx.Cwd, Prompt: given.Text, Trigger: "auto", Argv: own.Argv,
		Tool: given.ToolName, Input: given.Input, Response: given.StructuredContent, Noted: &adapter.Noted{},
	}
	switch given.Reason {
	case "new", "fork":
		e.Source, e.Reason = proto.SourceClear, "clear"
	case "resume", "reload":
		e.Source, e.Reason = proto.SourceResume, "clear"
	case "manual":
		e.Trigger = "manual"
	}
	for _, part := range given.Last.Content {
		e.LastMessage += part.Text
	}
	if e.Noted.Tokens = given.Usage.TotalTokens; e.Noted.Tokens > 0 {
		e.Noted.Context = proto.ContextUse{Tokens: given.Usage.TotalTokens - given.Usage.Output, Window: own.Ctx.ContextUsage.ContextWindow}
	}
	if given.Outcome != "" && given.Outcome != "completed" {
		// Some providers' refusals reach it only as a message, which begins with the status.
		status := given.Response.Status
		_, _ = fmt.Sscanf(given.Last.ErrorMessage, "%d", &status)
		e.Name, e.Noted = "agent_settled", adapter.Refused(status, given.Response.Headers)
	}
	return e, cmp.Or(err, e.Check())
}

// Interpret reads an event.
func (Client) Interpret(e adapter.Event) adapter.Meaning {
	moment := map[string]adapter.Moment{
		"session_start": adapter.Starting, "input": adapter.Prompted, "tool_call": adapter.BeforeTool, "tool_result": adapter.AfterTool,
		"agent_before_settle": adapter.TurnEnding, "agent_settled": adapter.Stopping, "session_before_compact": adapter.Compacting, "session_shutdown": adapter.Ending,
	}[e.Name]
	return adapter.Meaning{Moment: moment, Prompt: e.Prompt, Idle: true, Restarts: true, BatonTool: e.ToolUnder(adapter.UsualToolPrefix)}
}

// Read tells what a tool call would change.
func (Client) Read(ctx context.Context, e adapter.Event) shell.Reading {
	input := adapter.Decode[struct {
		Path, Content string
		Edits         []struct{ OldText, NewText string }
	}](e.Input)
	change := proto.Change{Path: resolved(input.Path)}
	switch e.Tool {
	case "write":
		change.After = &input.Content
		return e.Change(change)
	case "edit":
		for _, edit := range input.Edits {
			change.Replace = append(change.Replace, proto.Replacement{Old: edit.OldText, New: edit.NewText})
		}
		return e.Change(change)
	case "bash":
		return e.Command(ctx, e.Dir)
	}
	return shell.Reading{}
}

// resolved is a path as Pi takes it: without a leading @, and with ~ for the home folder.
func resolved(path string) string {
	path = strings.TrimPrefix(path, "@")
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// Observe tells what an event adds to the session record.
func (Client) Observe(e adapter.Event) proto.Observation {
	if e.Tool != "bash" {
		return proto.Observation{LastMessage: e.LastMessage}
	}
	result := adapter.Decode[struct {
		Status *int `json:"exit_code"`
		Output string
	}](e.Response)
	return e.Ran(result.Status, result.Output)
}

// Deny refuses a tool call.
func (Client) Deny(reason string) adapter.Reply {
	return adapter.Reply{Decision: "deny", Reason: reason}
}

// Waking is by the extension.
func (Client) Waking() adapter.Waking { return adapter.PluginWaking() }
