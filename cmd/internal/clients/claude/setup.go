package claude

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

const (
	localSettings = ".claude/settings.local.json"
	permission    = "mcp__" + install.ServerName
)

// SetUp uses the main checkout's local settings and a local-scope server, which
// Claude Code applies in every subdirectory and worktree.
func (Client) SetUp(ctx context.Context, e install.Environment) install.Plan {
	plan := install.Plan{
		Kind: Kind, Home: e.Folder("CLAUDE_CONFIG_DIR", ".claude"),
		TrustStep: "Start claude here and trust the folder, if it asks. Restart any session that is open.",
	}
	settings, scope := filepath.Join(e.Main, localSettings), []string{"projects", e.Main}
	switch {
	case e.Main == "":
		plan.UserLevel = "a bare repository has no main checkout to hold them"
	case e.Tracks(ctx, localSettings) || e.Tracks(ctx, ".claude") && !install.IsFolder(filepath.Dir(settings)) || e.LinksToTracked(ctx, settings):
		plan.UserLevel = "git tracks " + localSettings
	}
	shared := plan.UserLevel != ""
	if shared {
		settings, scope = filepath.Join(plan.Home, "settings.json"), nil
	}
	plan.HooksFile, plan.ReadsBOM, plan.Untrusted = settings, true, !trustsFolder(e)
	hooks := install.HooksStep(Kind, settings, e.HookEntries(Kind, subscriptions(), time.Second)).SharedIf(shared)
	approval := install.JSONStep("claude tool approval", settings, 0o600, allowTools, disallowTools).SharedIf(shared)
	approval.Optional = true
	entry := e.ServerEntry()
	entry.Type = "stdio"
	server := install.ServerStep(Kind, stateFile(e), entry, scope...).SharedIf(shared)
	plan.Steps = []install.Step{hooks, approval, server}
	if !shared {
		hooks.Local, approval.Local = true, true
		plan.Steps = []install.Step{hooks.RemovingEmptyFolder(), approval.RemovingEmptyFolder(), server, e.ExcludeStep("/" + localSettings)}
	}
	plan.UnguardedBy = func(arguments []string) string {
		source := "local"
		if shared {
			source = "user"
		}
		for name, value := range adapter.Options(arguments) {
			if slices.Contains([]string{"--bare", "--safe-mode", "--restricted", "--bg", "--background"}, name) ||
				name == "--setting-sources" && !strings.Contains(value, source) ||
				name == "--settings" && (strings.Contains(strings.Join(strings.Fields(value), ""), `"disableAllHooks":true`) || hooksOff(value) != nil) {
				return name
			}
		}
		for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
			if launch.IsOn(e.Getenv(name)) {
				return name
			}
		}
		return ""
	}
	plan.Obstacle = func(context.Context) error {
		return hooksOff(settings, filepath.Join(e.Root, ".claude", "settings.json"), filepath.Join(plan.Home, "settings.json"))
	}
	return plan
}

// stateFile holds Claude Code's servers and trust decisions, among much else.
func stateFile(e install.Environment) string {
	return filepath.Join(e.Folder("CLAUDE_CONFIG_DIR"), ".claude.json")
}

func trustsFolder(e install.Environment) bool {
	var state struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	_ = install.ReadJSON(stateFile(e), &state)
	for dir := e.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if state.Projects[dir].HasTrustDialogAccepted {
			return true
		}
	}
	return state.Projects[e.Main].HasTrustDialogAccepted
}

func toolsRule(root *install.JSONNode) *install.JSONNode {
	for _, rule := range root.Find("permissions", "allow").Children() {
		if rule.Text() == permission {
			return rule
		}
	}
	return nil
}

func allowTools(root *install.JSONNode) error {
	if toolsRule(root) != nil {
		return nil
	}
	rules, err := root.Reach('[', "permissions", "allow")
	if err != nil {
		return err
	}
	return install.AddJSON(rules, "", permission)
}

func disallowTools(root *install.JSONNode) error {
	if rule := toolsRule(root); rule != nil {
		rule.Remove()
	}
	return nil
}

// hooksOff reads files in order of precedence.
func hooksOff(files ...string) error {
	for _, file := range files {
		var settings struct{ DisableAllHooks *bool }
		if install.ReadJSON(file, &settings) != nil || settings.DisableAllHooks == nil {
			continue
		}
		if !*settings.DisableAllHooks {
			break
		}
		return proto.Errorf(proto.CodeRefused, "Claude Code runs no hooks, because %s sets disableAllHooks", file).
			WithHint("Remove that setting.")
	}
	return nil
}

func subscriptions() []install.Subscription {
	return []install.Subscription{
		{Event: "SessionStart", Timeout: install.SlowHook},
		{Event: "SessionStart", Timeout: adapter.WakeHookTimeout, Wake: true},
		{Event: "UserPromptSubmit", Timeout: install.QuickHook},
		{Event: "PreToolUse", Matcher: "Write|Edit|MultiEdit|NotebookEdit|Bash|" + install.SessionTools(adapter.UsualToolPrefix), Timeout: install.QuickHook},
		{Event: "PostToolUse", Timeout: install.QuickHook},
		{Event: "PostToolUseFailure", Timeout: install.QuickHook},
		{Event: "Stop", Timeout: install.QuickHook},
		{Event: "Stop", Timeout: adapter.WakeHookTimeout, Wake: true},
		{Event: "PermissionRequest", Timeout: install.QuickHook, Extra: true},
		{Event: "PreCompact", Timeout: install.SlowHook},
		{Event: "SessionEnd", Timeout: install.QuickHook},
	}
}
