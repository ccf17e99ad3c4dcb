package adapter

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/baton/baton/proto"
)

// Event is a hook's input. Most clients use these field names.
type Event struct {
	Name         string               `json:"hook_event_name"`
	Conversation proto.ConversationID `json:"session_id"`
	Transcript   string               `json:"transcript_path"`
	Dir          string               `json:"cwd"`
	Subagent     string               `json:"agent_id"`
	Source       proto.StartSource    `json:"source"`
	Reason       string               `json:"reason"`
	Trigger      string               `json:"trigger"`
	Prompt       string               `json:"prompt"`
	Tool         string               `json:"tool_name"`
	// These tell a client from a program that borrows its hooks.
	Timestamp json.RawMessage `json:"timestamp"`
	Cursor    json.RawMessage `json:"cursor_version"`
	// Input is read only for the tools that Baton knows: any other has its own shape.
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
	Error    json.RawMessage `json:"error"`
	CallID   string          `json:"tool_use_id"`
	// Details stand in for the tool and its input, in a notification.
	Details json.RawMessage `json:"details"`
	// LastMessage and Answer are two names for what the model said last in a turn.
	LastMessage string `json:"last_assistant_message"`
	Answer      string `json:"prompt_response"`
	// Argv is set by a client that overwrites its process's command line.
	Argv []string `json:"-"`
	// Noted is set by a client whose own record cannot be followed. The hook then keeps a transcript of these.
	Noted *Noted `json:"-"`
}

// ParseEvent reads what a client writes to a hook.
func ParseEvent(payload []byte) (Event, error) {
	var e Event
	if err := Unmarshal(payload, &e); err != nil {
		return e, err
	}
	return e, e.Check()
}

// Unmarshal reads a payload.
func Unmarshal[T any](payload []byte, into *T) error {
	return json.Unmarshal(bytes.TrimPrefix(payload, []byte("\ufeff")), into)
}

// Check fails for an event that does not say what it is or whose.
func (e Event) Check() error {
	if e.Name == "" || e.Conversation == "" {
		return errors.New("hook_event_name or session_id is missing")
	}
	return nil
}

// Moment is a point in a session's life, whatever a client calls it.
type Moment int

// The moments.
const (
	Ignored Moment = iota
	Starting
	Prompted
	BeforeTool
	AfterTool
	// Asking is a prompt for the user, and Answered its end. Stopping is the end of a turn that cannot be kept going.
	Asking
	Answered
	Stopping
	TurnEnding
	Compacting
	Ending
)

// Meaning is an event in Baton's terms.
type Meaning struct {
	Moment Moment
	// Borrower names another program that sent the event through this client's hooks.
	Borrower proto.ClientKind
	// Unheard means that context in the reply does not reach the model.
	Unheard bool
	// Idle marks a start that comes before any prompt.
	Idle bool
	// Opens marks a prompt that, if it is its conversation's first, stands for the start too.
	Opens bool
	// Replaces marks a start that, in an interactive client, takes the place of its last conversation.
	Replaces bool
	// Restarts marks a compaction that the client follows with no start of its own.
	Restarts bool
	// Prompt is what the person typed, unless the client wrote it and set Automatic.
	Prompt    string
	Automatic bool
	// Delegates marks a tool that runs a subagent whose events look like its parent's.
	Delegates bool
	// Question marks a tool that asks the user, and not for leave.
	Question bool
	// Subagents is a pattern for the transcripts of its subagents, once it has any.
	Subagents string
	// BatonTool is the name of the tool, if it is one of Baton's.
	BatonTool string
}

// UsualMeaning reads an event by the names that most clients use.
func UsualMeaning(e Event) Meaning {
	meaning := Meaning{Prompt: e.Prompt, BatonTool: e.ToolUnder(UsualToolPrefix)}
	switch e.Name {
	case "SessionStart":
		meaning.Moment = Starting
	case "UserPromptSubmit":
		meaning.Moment = Prompted
	case "PreToolUse":
		meaning.Moment = BeforeTool
	case "PostToolUse", "PostToolUseFailure":
		meaning.Moment = AfterTool
	case "PermissionRequest":
		meaning.Moment = Asking
	case "StopFailure", "Interrupt":
		meaning.Moment = Stopping
	case "Stop":
		meaning.Moment = TurnEnding
	case "PreCompact":
		meaning.Moment = Compacting
	case "SessionEnd":
		meaning.Moment = Ending
	}
	return meaning
}

// UsualToolPrefix is what most clients put before the names of Baton's tools.
const UsualToolPrefix = "mcp__baton__"

// ToolUnder is the tool's name without a prefix, or empty if it has another.
func (e Event) ToolUnder(prefix string) string {
	if name, found := strings.CutPrefix(e.Tool, prefix); found {
		return name
	}
	return ""
}
