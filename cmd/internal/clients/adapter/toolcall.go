package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// ToolInput has the arguments of every tool that edits files or runs a command.
type ToolInput struct {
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

// UsualInput spells a client's own arguments as most clients do.
func UsualInput(input ToolInput) json.RawMessage {
	encoded, _ := json.Marshal(input) // It has only strings and booleans.
	return encoded
}

// Arguments keeps what it can read, so that one odd argument hides no path.
func (e Event) Arguments() ToolInput {
	var input ToolInput
	_ = json.Unmarshal(e.Input, &input)
	input.Path = cmp.Or(input.Path, input.OtherPath)
	return input
}

// Written is the change made by a tool that writes a whole file.
func (e Event) Written() shell.Reading {
	input := e.Arguments()
	return e.Change(proto.Change{Path: input.Path, After: &input.Content})
}

// Replaced is the change made by a tool that replaces text, or with no old text creates a file.
func (e Event) Replaced() shell.Reading {
	input := e.Arguments()
	if input.Old == "" {
		return e.Change(proto.Change{Path: input.Path, After: &input.New})
	}
	replacement := proto.Replacement{Old: input.Old, New: input.New, All: input.ReplaceAll || input.AllowMultiple}
	return e.Change(proto.Change{Path: input.Path, Replace: []proto.Replacement{replacement}})
}

// Change is a change to one file, whose path may be relative.
func (e Event) Change(change proto.Change) shell.Reading {
	if change.Path == "" {
		return e.unread("a path")
	}
	change.Path = shell.Within(e.Dir, change.Path)
	return shell.Reading{EditRequest: proto.EditRequest{Changes: []proto.Change{change}}}
}

// Patched is the changes that a patch makes.
func (e Event) Patched(patch string) shell.Reading {
	if changes := shell.Patch(e.Dir, patch); len(changes) > 0 {
		return shell.Reading{EditRequest: proto.EditRequest{Changes: changes}}
	}
	return e.unread("a file")
}

// Command is the changes that a shell command in dir makes.
func (e Event) Command(ctx context.Context, dir string) shell.Reading {
	if command := e.Arguments().Command; command != "" {
		return shell.Read(ctx, dir, command)
	}
	return e.unread("a command")
}

func (e Event) unread(what string) shell.Reading {
	return shell.Reading{Unread: fmt.Sprintf("the call of %s does not name %s where Baton expects it. Check for a newer Baton", display.OneLine(e.Tool, 80), what)}
}
