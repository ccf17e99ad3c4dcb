package copilot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

const questionTool = "AskUserQuestion"

// Parse reads what it writes to a hook.
func (Client) Parse(payload []byte) (adapter.Event, error) {
	var own struct {
		adapter.Event
		SessionID proto.ConversationID
		Parent    proto.ConversationID `json:"parent_agent_id"`
		Result    json.RawMessage      `json:"tool_result"`
		Notice    string               `json:"notification_type"`
		Message   string
	}
	err := adapter.Unmarshal(payload, &own)
	e := own.Event
	e.Conversation, e.Response = cmp.Or(own.Parent, e.Conversation, own.SessionID), own.Result
	e.Transcript = filepath.Join(ownHome(), "session-state", string(e.Conversation), "events.jsonl")
	if own.Notice == "permission_prompt" {
		e.Name = "PermissionRequest"
		switch what, subject, _ := strings.Cut(own.Message, ": "); what {
		case "Run command":
			e.Input = adapter.UsualInput(adapter.ToolInput{Command: subject})
		case "Edit file":
			e.Input = adapter.UsualInput(adapter.ToolInput{Path: subject})
		}
	}
	if asked := adapter.Decode[struct{ Question, Message string }](e.Input); e.Tool == questionTool {
		e.Input = adapter.UsualQuestions(adapter.Question{Question: cmp.Or(asked.Question, asked.Message)})
	}
	return e, cmp.Or(err, e.Check())
}

// Interpret reads an event.
func (Client) Interpret(e adapter.Event) adapter.Meaning {
	meaning := adapter.UsualMeaning(e)
	meaning.Opens, meaning.Replaces, meaning.Restarts = meaning.Moment == adapter.Prompted && e.Subagent == "", true, true
	meaning.BatonTool = e.ToolUnder("baton-")
	meaning.Automatic = strings.HasPrefix(strings.TrimSpace(e.Prompt), "<system_notification>")
	if meaning.Question = e.Tool == questionTool; meaning.Question && meaning.Moment == adapter.BeforeTool {
		meaning.Moment = adapter.Asking
	}
	return meaning
}

// Read tells what a tool call would change.
func (Client) Read(ctx context.Context, e adapter.Event) shell.Reading {
	input := adapter.Decode[struct {
		Path string
		Text string `json:"file_text"`
		Old  string `json:"old_str"`
		New  string `json:"new_str"`
	}](e.Input)
	var patch string
	switch {
	case e.Tool == "Bash":
		return e.Command(ctx, e.Dir)
	case e.Tool == "Write":
		return e.Change(proto.Change{Path: input.Path, After: &input.Text})
	case e.Tool != "Edit":
		return shell.Reading{}
	case json.Unmarshal(e.Input, &patch) == nil:
		return e.Patched(patch)
	case input.Old == "":
		return e.Change(proto.Change{Path: input.Path})
	}
	return e.Change(proto.Change{Path: input.Path, Replace: []proto.Replacement{{Old: input.Old, New: input.New}}})
}

// Observe tells what an event adds to the session record.
func (Client) Observe(e adapter.Event) proto.Observation {
	result := adapter.Decode[struct {
		Text string `json:"text_result_for_llm"`
	}](e.Response).Text
	switch e.Tool {
	case "":
		return proto.Observation{LastMessage: lastMessage(e.Transcript, adapter.Decode[time.Time](e.Timestamp))}
	case questionTool:
		return e.Answered(func(int, adapter.Question) string { return strings.TrimPrefix(result, "User responded: ") })
	case "Bash":
		var shellID string
		var status int
		at := max(strings.LastIndex(result, "<shellId: "), 0)
		if _, err := fmt.Sscanf(result[at:], "<shellId: %s completed with exit code %d>", &shellID, &status); err != nil {
			return e.Ran(nil, "")
		}
		return e.Ran(&status, result[:at])
	}
	return proto.Observation{}
}

// Deny refuses a tool call.
func (Client) Deny(reason string) adapter.Reply { return adapter.UsualDenial(reason) }

// Waking is not possible: only its experimental extensions can start a turn.
func (Client) Waking() adapter.Waking { return adapter.Waking{} }
