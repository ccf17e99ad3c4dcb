package hook

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

type claude struct{}

func (claude) moment(e event) moment {
	switch e.Name {
	case "SessionStart":
		return starting
	case "UserPromptSubmit":
		return prompted
	case "PreToolUse":
		return beforeTool
	case "PostToolUse", "PostToolUseFailure":
		return afterTool
	case "Stop":
		return turnEnding
	case "PreCompact":
		return compacting
	case "SessionEnd":
		return ending
	}
	return ignored
}

func (claude) read(ctx context.Context, e event) shell.Reading {
	switch e.Tool {
	case "Write":
		return e.written()
	case "Edit":
		return e.replaced()
	case "MultiEdit":
		return e.change(proto.Change{Path: e.input().Path})
	case "NotebookEdit":
		return e.change(proto.Change{Path: e.input().Notebook})
	case "Bash":
		return e.command(ctx, e.Dir)
	}
	return shell.Reading{}
}

func (claude) hears(event) bool { return true }

func (claude) deny(out *output, reason string) {
	out.Specific = specific{Event: "PreToolUse", Permission: "deny", Reason: reason}
}

func (claude) mode(arguments []string) mode {
	if slices.Contains(arguments, "-p") || slices.Contains(arguments, "--print") {
		return headless
	}
	return interactive
}

func (claude) usage(line []byte) (proto.ContextUse, bool) {
	var entry struct {
		Type      string `json:"type"`
		Sidechain bool   `json:"isSidechain"`
		Compacted struct {
			Tokens int `json:"postTokens"`
		} `json:"compactMetadata"`
		Message struct {
			Usage struct {
				Fresh   int `json:"input_tokens"`
				Written int `json:"cache_creation_input_tokens"`
				Read    int `json:"cache_read_input_tokens"`
			} `json:"usage"`
		} `json:"message"`
	}
	if json.Unmarshal(line, &entry) != nil || entry.Sidechain {
		return proto.ContextUse{}, false
	}
	tokens := entry.Compacted.Tokens
	if usage := entry.Message.Usage; entry.Type == "assistant" {
		tokens = usage.Fresh + usage.Written + usage.Read
	}
	// An API error is recorded as a reply that used no tokens.
	return proto.ContextUse{Tokens: tokens}, tokens > 0
}
