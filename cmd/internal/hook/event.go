package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// moment is a point in a session's life, whatever a client calls it.
type moment int

const (
	ignored moment = iota
	starting
	prompted
	beforeTool
	afterTool
	turnEnding
	compacting
	ending
)

// event is a hook's input. The clients share these field names.
type event struct {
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
	// Claude Code sends neither of these.
	Timestamp json.RawMessage `json:"timestamp"`
	Cursor    json.RawMessage `json:"cursor_version"`
	// Input is read only for the tools that Baton knows: any other has its own shape.
	Input json.RawMessage `json:"tool_input"`
}

func readEvent(payload []byte) (event, error) {
	var e event
	if err := json.Unmarshal(bytes.TrimPrefix(payload, []byte("\ufeff")), &e); err != nil {
		return e, err
	}
	if e.Name == "" || e.Conversation == "" {
		return e, errors.New("hook_event_name or session_id is missing")
	}
	return e, nil
}

// toolInput has the arguments of every tool that edits files or runs a command.
type toolInput struct {
	Path          string `json:"file_path"`
	OtherPath     string `json:"path"`
	Notebook      string `json:"notebook_path"`
	Content       string `json:"content"`
	Old           string `json:"old_string"`
	New           string `json:"new_string"`
	ReplaceAll    bool   `json:"replace_all"`
	AllowMultiple bool   `json:"allow_multiple"`
	Command       string `json:"command"`
	Dir           string `json:"dir_path"`
}

// input keeps what it can read, so that one odd argument hides no path.
func (e event) input() toolInput {
	var input toolInput
	_ = json.Unmarshal(e.Input, &input)
	input.Path = cmp.Or(input.Path, input.OtherPath)
	return input
}

// written is the change made by a tool that writes a whole file.
func (e event) written() shell.Reading {
	input := e.input()
	return e.change(proto.Change{Path: input.Path, After: &input.Content})
}

// replaced is the change made by a tool that replaces text, or with no old text creates a file.
func (e event) replaced() shell.Reading {
	input := e.input()
	if input.Old == "" {
		return e.change(proto.Change{Path: input.Path, After: &input.New})
	}
	replacement := proto.Replacement{Old: input.Old, New: input.New, All: input.ReplaceAll || input.AllowMultiple}
	return e.change(proto.Change{Path: input.Path, Replace: []proto.Replacement{replacement}})
}

func (e event) change(change proto.Change) shell.Reading {
	if change.Path == "" {
		return e.unread("a path")
	}
	change.Path = shell.Within(e.Dir, change.Path)
	return shell.Reading{EditRequest: proto.EditRequest{Changes: []proto.Change{change}}}
}

func (e event) patched(patch string) shell.Reading {
	if changes := shell.Patch(e.Dir, patch); len(changes) > 0 {
		return shell.Reading{EditRequest: proto.EditRequest{Changes: changes}}
	}
	return e.unread("a file")
}

func (e event) command(ctx context.Context, dir string) shell.Reading {
	if command := e.input().Command; command != "" {
		return shell.Read(ctx, dir, command)
	}
	return e.unread("a command")
}

func (e event) unread(what string) shell.Reading {
	return shell.Reading{Unread: fmt.Sprintf("the call of %s does not name %s where Baton expects it. Check for a newer Baton", proto.OneLine(e.Tool, 80), what)}
}
