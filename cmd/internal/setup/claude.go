package setup

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/hook"
	"github.com/baton/baton/proto"
)

const (
	claudeLocalSettings = ".claude/settings.local.json"
	claudePermission    = "mcp__" + serverName
)

// claude uses the main checkout's local settings and a local-scope server, which
// Claude Code applies in every subdirectory and worktree.
func (s site) claude(ctx context.Context) adapter {
	a := adapter{
		kind: proto.Claude, home: s.folder("CLAUDE_CONFIG_DIR", ".claude"),
		trustStep: "Start claude here and trust the folder, if it asks. Restart any session that is open.",
	}
	settings, scope := filepath.Join(s.main, claudeLocalSettings), []string{"projects", s.main}
	switch {
	case s.main == "":
		a.userLevel = "a bare repository has no main checkout to hold them"
	case s.tracks(ctx, claudeLocalSettings) || s.tracks(ctx, ".claude") && !isFolder(filepath.Dir(settings)) || s.linksToTracked(ctx, settings):
		a.userLevel = "git tracks " + claudeLocalSettings
	}
	shared := a.userLevel != ""
	if shared {
		settings, scope = filepath.Join(a.home, "settings.json"), nil
	}
	a.hooksFile, a.readsMark = settings, true
	hooks := hooksStep(proto.Claude, settings, s.hookEntries(proto.Claude, time.Second)).sharedIf(shared)
	approval := jsonStep("claude tool approval", settings, 0o600, allowTools, disallowTools).sharedIf(shared)
	approval.optional = true
	entry := s.serverEntry()
	entry.Type = "stdio"
	server := serverStep(proto.Claude, s.claudeState(), entry, scope...).sharedIf(shared)
	a.steps = []step{hooks, approval, server}
	if !shared {
		hooks.local, approval.local = true, true
		a.steps = []step{hooks.tidying(), approval.tidying(), server, s.excludeStep("/" + claudeLocalSettings)}
	}
	a.unguardedBy = func(arguments []string) string {
		source := "local"
		if shared {
			source = "user"
		}
		for name, value := range options(arguments) {
			if slices.Contains([]string{"--bare", "--safe-mode", "--restricted", "--bg", "--background"}, name) ||
				name == "--setting-sources" && !strings.Contains(value, source) ||
				name == "--settings" && (strings.Contains(strings.Join(strings.Fields(value), ""), `"disableAllHooks":true`) || claudeHooksOff(value) != nil) {
				return name
			}
		}
		for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
			if hook.TurnsOff(s.getenv(name)) {
				return name
			}
		}
		return ""
	}
	a.obstacle = func(context.Context) error {
		return claudeHooksOff(settings, filepath.Join(s.Root, ".claude", "settings.json"), filepath.Join(a.home, "settings.json"))
	}
	return a
}

// claudeState holds Claude Code's servers and trust decisions, among much else.
func (s site) claudeState() string {
	return filepath.Join(s.folder("CLAUDE_CONFIG_DIR"), ".claude.json")
}

func (s site) claudeTrusts() bool {
	var state struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	_ = readJSON(s.claudeState(), &state)
	for dir := s.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if state.Projects[dir].HasTrustDialogAccepted {
			return true
		}
	}
	return state.Projects[s.main].HasTrustDialogAccepted
}

func toolsRule(root *node) *node {
	for _, rule := range root.find("permissions", "allow").children() {
		if rule.text() == claudePermission {
			return rule
		}
	}
	return nil
}

func allowTools(root *node) error {
	if toolsRule(root) != nil {
		return nil
	}
	rules, err := root.reach('[', "permissions", "allow")
	if err != nil {
		return err
	}
	return add(rules, "", claudePermission)
}

func disallowTools(root *node) error {
	if rule := toolsRule(root); rule != nil {
		rule.remove()
	}
	return nil
}

// claudeHooksOff reads files in order of precedence.
func claudeHooksOff(files ...string) error {
	for _, file := range files {
		var settings struct{ DisableAllHooks *bool }
		if readJSON(file, &settings) != nil || settings.DisableAllHooks == nil {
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

// excludeStep hides a file of init's from git. The comment tells the line from
// one that the user wrote.
func (s site) excludeStep(pattern string) step {
	lines := "# baton init\n" + pattern + "\n"
	put := func(content []byte) ([]byte, error) {
		_, text, lineEnd := splitText(content)
		for line := range strings.Lines(string(text)) {
			if strings.TrimSpace(line) == pattern {
				return content, nil
			}
		}
		return []byte(appendLines(string(content), lines, lineEnd)), nil
	}
	take := func(content []byte) ([]byte, error) {
		return []byte(strings.NewReplacer(lines, "", strings.ReplaceAll(lines, "\n", "\r\n"), "").Replace(string(content))), nil
	}
	rule := fileStep("ignore rule", filepath.Join(s.CommonDir, "info", "exclude"), 0o644, put, take)
	rule.optional = true
	return rule
}
