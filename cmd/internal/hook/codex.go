package hook

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// codex names its events, and takes its replies, as Claude Code does.
type codex struct{ claude }

func (codex) read(ctx context.Context, e event) shell.Reading {
	switch e.Tool {
	case "apply_patch":
		return e.patched(e.input().Command)
	case "Bash":
		return e.command(ctx, e.Dir)
	}
	return shell.Reading{}
}

func (codex) mode(arguments []string) mode {
	switch {
	case slices.Contains(arguments, "app-server"), slices.Contains(arguments, "mcp-server"):
		return shared
	case slices.Contains(arguments, "exec"), slices.Contains(arguments, "e"):
		return headless
	}
	return interactive
}

func (codex) usage(line []byte) (proto.ContextUse, bool) {
	type count struct {
		Input int `json:"input_tokens"`
		Total int `json:"total_tokens"`
	}
	var entry struct {
		Type    string `json:"type"`
		Payload struct {
			Usage count `json:"usage"`
			Info  struct {
				Last   count `json:"last_token_usage"`
				Window int   `json:"model_context_window"`
			} `json:"info"`
		} `json:"payload"`
	}
	if json.Unmarshal(line, &entry) != nil {
		return proto.ContextUse{}, false
	}
	last := entry.Payload.Info.Last
	if entry.Type == "token_usage_record" {
		last = entry.Payload.Usage
	}
	if last.Input == 0 { // after a compaction there is only an estimate of the whole
		last.Input = last.Total
	}
	return proto.ContextUse{Tokens: last.Input, Window: entry.Payload.Info.Window}, last.Input > 0
}
