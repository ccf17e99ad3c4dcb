package gemini

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// SetUp uses the user-level settings.
func (Client) SetUp(_ context.Context, e install.Environment) install.Plan {
	home := filepath.Join(e.Folder("GEMINI_CLI_HOME"), ".gemini")
	settings := filepath.Join(home, "settings.json")
	server := e.ServerEntry()
	server.Timeout, server.Trust = install.ToolTimeout.Milliseconds(), true
	return install.Plan{
		Kind: Kind, Home: home, HooksFile: settings, ReadsComments: true,
		Steps: []install.Step{
			install.HooksStep(Kind, settings, e.HookEntries(Kind, subscriptions(), time.Millisecond)).SharedIf(true),
			install.ServerStep(Kind, settings, server).SharedIf(true),
		},
		UserLevel: install.OnlyUserLevel,
		TrustStep: "Start gemini here and trust the folder, if it asks. A worktree outside this folder needs its own trust.",
		Obstacle:  func(context.Context) error { return checkSettings(e, home) },
	}
}

func checkSettings(e install.Environment, home string) error {
	var settings struct {
		Security    struct{ FolderTrust struct{ Enabled *bool } }
		HooksConfig struct{ Enabled *bool }
	}
	off := func(setting *bool) bool { return setting != nil && !*setting }
	if err := install.ReadJSON(filepath.Join(home, "settings.json"), &settings); err != nil {
		return err
	}
	trusted := off(settings.Security.FolderTrust.Enabled) || e.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" ||
		isTrusted(cmp.Or(e.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(home, "trustedFolders.json")), e.Dir)
	if !trusted || e.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "false" || e.Getenv("GEMINI_RESTRICTED_MODE") == "true" {
		return proto.Errorf(proto.CodeRefused, "Gemini CLI does not trust %s, so it runs no hooks there", e.Dir).
			WithHint("Start gemini in that folder, or in one above it, and trust the folder.")
	}
	// Gemini CLI itself reports a project file that it cannot read.
	_ = install.ReadJSON(filepath.Join(e.Dir, ".gemini", "settings.json"), &settings)
	if off(settings.HooksConfig.Enabled) {
		return proto.Errorf(proto.CodeRefused, "Gemini CLI runs no hooks, because its settings turn hooksConfig.enabled off").
			WithHint("Remove that setting.")
	}
	return nil
}

// isTrusted applies the longest of the rules that cover dir.
func isTrusted(file, dir string) bool {
	var rules map[string]string
	if install.ReadJSON(file, &rules) != nil {
		return false
	}
	longest := ""
	for path, rule := range rules {
		folder := path
		if rule == "TRUST_PARENT" {
			folder = filepath.Dir(path)
		}
		folder, _ = project.Resolve(folder)
		if within, err := filepath.Rel(folder, dir); err == nil && filepath.IsLocal(within) && len(path) > len(longest) {
			longest = path
		}
	}
	return strings.HasPrefix(rules[longest], "TRUST_")
}

func subscriptions() []install.Subscription {
	return []install.Subscription{
		{Event: "SessionStart", Timeout: install.SlowHook},
		{Event: "BeforeAgent", Timeout: install.QuickHook},
		{Event: "BeforeTool", Matcher: "write_file|replace|run_shell_command|" + questionTool + "|" + delegationTool + "|" + install.SessionTools(toolPrefix), Timeout: install.QuickHook},
		{Event: "AfterTool", Timeout: install.QuickHook},
		{Event: "Notification", Timeout: install.QuickHook, Extra: true},
		{Event: "AfterAgent", Timeout: install.QuickHook},
		{Event: "PreCompress", Matcher: "manual", Timeout: install.SlowHook}, // "auto" fires before every request
		{Event: "SessionEnd", Timeout: install.QuickHook},
	}
}
