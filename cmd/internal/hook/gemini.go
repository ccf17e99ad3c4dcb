package hook

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

type gemini struct{}

// geminiDelegation is the tool that runs a subagent. Only the time between its
// start and its end tells a subagent's hooks from its parent's.
const geminiDelegation = "invoke_agent"

func (gemini) moment(e event) moment {
	switch e.Name {
	case "SessionStart":
		return starting
	case "BeforeAgent":
		return prompted
	case "BeforeTool":
		return beforeTool
	case "AfterTool":
		return afterTool
	case "AfterAgent":
		return turnEnding
	case "PreCompress":
		if e.Trigger == "manual" { // "auto" comes before every request, compressed or not
			return compacting
		}
	case "SessionEnd":
		return ending
	}
	return ignored
}

func (gemini) read(ctx context.Context, e event) shell.Reading {
	switch e.Tool {
	case "write_file":
		return geminiPaths(ctx, e, e.written())
	case "replace":
		return geminiPaths(ctx, e, e.replaced())
	case "run_shell_command":
		return e.command(ctx, shell.Within(e.Dir, e.input().Dir))
	}
	return shell.Reading{}
}

// geminiPaths adds the files that Gemini may take a path for, where there is none as written:
// the path without a leading @, and for a replacement any file whose path ends so.
func geminiPaths(ctx context.Context, e event, reading shell.Reading) shell.Reading {
	if len(reading.Changes) != 1 {
		return reading
	}
	change := reading.Changes[0]
	if _, err := os.Lstat(change.Path); err == nil {
		return reading
	}
	typed := strings.TrimPrefix(strings.TrimSpace(e.input().Path), "@")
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

func (gemini) hears(e event) bool {
	return e.Name != "BeforeTool" && e.Source != proto.SourceClear
}

func (gemini) deny(out *output, reason string) { out.Decision, out.Reason = "deny", reason }

func (gemini) mode([]string) mode { return interactive }

func (gemini) usage(line []byte) (proto.ContextUse, bool) {
	var entry struct {
		Type   string `json:"type"`
		Tokens struct {
			Input int `json:"input"`
		} `json:"tokens"`
	}
	known := json.Unmarshal(line, &entry) == nil && entry.Type == "gemini" && entry.Tokens.Input > 0
	return proto.ContextUse{Tokens: entry.Tokens.Input}, known
}
