package hook

import (
	"context"
	"encoding/json"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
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

func (gemini) edit(ctx context.Context, e event) proto.EditRequest {
	switch e.Tool {
	case "write_file":
		return e.written()
	case "replace":
		return e.replaced()
	case "run_shell_command":
		input := e.input()
		return shell.Read(ctx, shell.Within(e.Dir, input.Dir), input.Command)
	}
	return proto.EditRequest{}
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
