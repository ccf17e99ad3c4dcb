package hook

import (
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

// Subscription is one entry in a client's hook settings.
type Subscription struct {
	Event   string
	Matcher string // empty for every tool or source
	Timeout time.Duration
	Wake    bool // Claude Code's asyncRewake entry, run as `baton hook claude --wake`
}

const (
	// quick bounds a hook that only asks the broker; the hook's own patience is far shorter.
	quick = 15 * time.Second
	// slow bounds a hook for which the broker reads the worktree.
	slow = 60 * time.Second
	// vigil is how long Claude Code lets a waiting hook wake an idle session.
	vigil = 24 * time.Hour
)

// Subscriptions lists the hooks that a client must run.
//
// Codex withdraws its trust from an entry that changes in any way, and then
// skips it silently, so its entries must stay as they are between releases.
func Subscriptions(kind proto.ClientKind) []Subscription {
	switch kind {
	case proto.Claude:
		return []Subscription{
			{Event: "SessionStart", Timeout: slow},
			{Event: "SessionStart", Timeout: vigil, Wake: true},
			{Event: "UserPromptSubmit", Timeout: quick},
			{Event: "PreToolUse", Matcher: "Write|Edit|MultiEdit|NotebookEdit|Bash|" + sessionTools(claudeTools), Timeout: quick},
			{Event: "PostToolUse", Timeout: quick},
			{Event: "PostToolUseFailure", Timeout: quick},
			{Event: "Stop", Timeout: quick},
			{Event: "Stop", Timeout: vigil, Wake: true},
			{Event: "PreCompact", Timeout: slow},
			{Event: "SessionEnd", Timeout: quick},
		}
	case proto.Codex:
		return []Subscription{
			{Event: "SessionStart", Timeout: slow},
			{Event: "UserPromptSubmit", Timeout: quick},
			{Event: "PreToolUse", Matcher: "apply_patch|Bash", Timeout: quick},
			{Event: "PostToolUse", Timeout: quick},
			{Event: "Stop", Timeout: quick},
			{Event: "PreCompact", Timeout: slow},
			{Event: "SessionEnd", Timeout: 3 * time.Second}, // the most that Codex allows
		}
	case proto.Gemini:
		return []Subscription{
			{Event: "SessionStart", Timeout: slow},
			{Event: "BeforeAgent", Timeout: quick},
			{Event: "BeforeTool", Matcher: "write_file|replace|run_shell_command|" + geminiDelegation + "|" + sessionTools(geminiTools), Timeout: quick},
			{Event: "AfterTool", Timeout: quick},
			{Event: "AfterAgent", Timeout: quick},
			{Event: "PreCompress", Matcher: "manual", Timeout: slow}, // "auto" fires before every request
			{Event: "SessionEnd", Timeout: quick},
		}
	}
	return nil
}

// The prefixes under which the clients list Baton's MCP tools.
const (
	claudeTools = "mcp__baton__"
	geminiTools = "mcp_baton_"
)

// sessionTools matches the tools that a subagent may not use freely.
func sessionTools(prefix string) string {
	return prefix + strings.Join([]string{"inbox", "join", "handover", "brief", "send"}, "|"+prefix)
}
