package codex

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

const trustStep = "Start codex here, trust the folder, and approve Baton's hooks in the review that it shows (or type /hooks)."

// SetUp uses the user-level settings.
func (Client) SetUp(_ context.Context, e install.Environment) install.Plan {
	home := e.Folder("CODEX_HOME", ".codex")
	hooks := filepath.Join(home, "hooks.json")
	step := install.HooksStep(Kind, hooks, e.HookEntries(Kind, subscriptions(), time.Second)).SharedIf(true)
	step.Reviewed = true
	needed := slices.DeleteFunc(subscriptions(), func(s install.Subscription) bool { return s.Extra })
	return install.Plan{
		Kind: Kind, Home: home, HooksFile: hooks,
		Steps: []install.Step{
			step,
			install.FileStep("codex MCP server", filepath.Join(home, "config.toml"), 0o600,
				putServer(e), takeServer).SharedIf(true),
		},
		UnguardedBy: unguardedBy, TrustsAll: "--dangerously-bypass-hook-trust",
		UserLevel: install.OnlyUserLevel,
		TrustStep: trustStep + " Until then it skips them without a word.",
		Obstacle:  func(ctx context.Context) error { return checkTrust(ctx, e, len(needed)) },
	}
}

func readServer(content []byte) (entry install.ServerEntry, present bool, err error) {
	var settings struct {
		Servers map[string]install.ServerEntry `toml:"mcp_servers"`
	}
	err = install.DecodeTOML(content, &settings)
	entry, present = settings.Servers[install.ServerName]
	return entry, present, err
}

func putServer(e install.Environment) install.Rewrite {
	return func(content []byte) ([]byte, error) { return withServer(content, e.ServerEntry()) }
}

// withServer does not mark the server as required: Codex would then refuse
// to start, in any project, once the binary is gone.
func withServer(content []byte, wanted install.ServerEntry) ([]byte, error) {
	switch entry, present, err := readServer(content); {
	case err != nil || entry.StartsAs(wanted):
		return content, err
	case present && !entry.IsOurs():
		return nil, install.NameTaken()
	}
	start, err := toml.Marshal(wanted)
	if err != nil {
		return nil, err
	}
	// Codex gives a server none but the variables that are named.
	table := fmt.Sprintf(`[mcp_servers.%s]
%senv_vars = ['BATON_SESSION', 'BATON_OFF', 'XDG_CONFIG_HOME']
default_tools_approval_mode = 'approve'
tool_timeout_sec = %d
`, install.ServerName, start, install.ToolTimeout/time.Second)
	mark, text, lineEnd := install.SplitText(content)
	others := install.WithoutKey(string(text), "mcp_servers."+install.ServerName)
	if others != "" {
		table = "\n" + table
	}
	content = []byte(mark + install.AppendLines(others, table, lineEnd))
	if _, _, err := readServer(content); err != nil {
		return nil, proto.Errorf(proto.CodeInvalid, "its mcp_servers is an inline table, to which nothing can be added").
			WithHint("Write each server as a table, [mcp_servers.NAME], then run this again.")
	}
	return content, nil
}

func takeServer(content []byte) ([]byte, error) {
	if entry, _, err := readServer(content); err != nil || !entry.IsOurs() {
		return content, err
	}
	mark, text, _ := install.SplitText(content)
	return []byte(mark + install.WithoutKey(string(text), "mcp_servers."+install.ServerName)), nil
}

// subscriptions must stay as they are between releases: Codex withdraws its
// trust from an entry that changes in any way, and then skips it silently.
func subscriptions() []install.Subscription {
	return []install.Subscription{
		{Event: "SessionStart", Timeout: install.SlowHook},
		{Event: "UserPromptSubmit", Timeout: install.QuickHook},
		{Event: "PreToolUse", Matcher: "apply_patch|Bash", Timeout: install.QuickHook},
		{Event: "PostToolUse", Timeout: install.QuickHook},
		{Event: "Stop", Timeout: install.QuickHook},
		{Event: "PreCompact", Timeout: install.SlowHook},
		{Event: "SessionEnd", Timeout: 3 * time.Second}, // the most that Codex allows
		{Event: "PermissionRequest", Timeout: install.QuickHook, Extra: true},
		{Event: "PreToolUse", Matcher: questionTool, Timeout: install.QuickHook, Extra: true},
	}
}
