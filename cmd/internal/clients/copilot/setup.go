package copilot

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

func hooksFile(home string) string { return filepath.Join(home, "hooks", "baton.json") }

// SetUp uses a hooks file of Baton's own, and the user-level list of servers.
func (Client) SetUp(_ context.Context, e install.Environment) install.Plan {
	server := e.ServerEntry()
	server.Type, server.Tools, server.Timeout = "local", []string{"*"}, install.ToolTimeout.Milliseconds()
	return install.Plan{
		Kind: Kind, Home: home(e), HooksFile: hooksFile(home(e)),
		Steps: []install.Step{
			install.OwnFileStep("copilot hooks", hooksFile(home(e)), hooks(e), "exec baton hook copilot"),
			install.ServerStep(Kind, filepath.Join(home(e), "mcp-config.json"), server).SharedIf(true),
		},
		UserLevel: install.OnlyUserLevel,
		TrustStep: "Start copilot here and trust the folder, if it asks. It may also ask once for each of Baton's tools.",
		Obstacle:  func(context.Context) error { return hooksOff(e) },
	}
}

// hooks names the events as Claude Code does, since only then does a payload say which it is.
// SessionStart is left out: it runs at the same time as the first prompt's hook.
func hooks(e install.Environment) string {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	// Any other status would deny the tool, even that of a crash.
	run := []handler{{"command", "( " + install.ShellCommand(e.ClientLink(), "hook "+string(Kind)) + " ); exit 0", int(install.SlowHook.Seconds())}}
	file := struct {
		Version int                  `json:"version"`
		Hooks   map[string][]handler `json:"hooks"`
	}{1, map[string][]handler{}}
	for _, event := range []string{"UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "notification", "Stop", "PreCompact", "SessionEnd"} {
		file.Hooks[event] = run
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(file) // It has only strings and numbers.
	return text.String()
}

func hooksOff(e install.Environment) error {
	project := filepath.Join(e.Root, ".github", "copilot")
	for _, file := range []string{filepath.Join(project, "settings.local.json"), filepath.Join(project, "settings.json"), filepath.Join(home(e), "settings.json")} {
		var settings struct{ DisableAllHooks bool }
		if install.ReadJSON(file, &settings) == nil && settings.DisableAllHooks {
			return proto.Errorf(proto.CodeRefused, "Copilot CLI runs no hooks, because %s sets disableAllHooks", file).WithHint("Remove that setting.")
		}
	}
	return nil
}
