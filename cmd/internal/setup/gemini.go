package setup

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

func (s site) gemini() adapter {
	home := filepath.Join(s.folder("GEMINI_CLI_HOME"), ".gemini")
	settings := filepath.Join(home, "settings.json")
	server := s.serverEntry()
	server.Timeout, server.Trust = toolTimeout.Milliseconds(), true
	return adapter{
		kind: proto.Gemini, home: home, hooksFile: settings, readsComments: true,
		steps: []step{
			hooksStep(proto.Gemini, settings, s.hookEntries(proto.Gemini, time.Millisecond)).sharedIf(true),
			serverStep(proto.Gemini, settings, server).sharedIf(true),
		},
		userLevel:   "Gemini CLI reads project settings neither from a subdirectory nor from another worktree",
		trustStep:   "Start gemini here and trust the folder, if it asks. A worktree outside this folder needs its own trust.",
		unguardedBy: func([]string) string { return "" },
		obstacle:    func(context.Context) error { return s.geminiObstacle(home) },
	}
}

func (s site) geminiObstacle(home string) error {
	var settings struct {
		Security    struct{ FolderTrust struct{ Enabled *bool } }
		HooksConfig struct{ Enabled *bool }
	}
	off := func(setting *bool) bool { return setting != nil && !*setting }
	if err := readJSON(filepath.Join(home, "settings.json"), &settings); err != nil {
		return err
	}
	trusted := off(settings.Security.FolderTrust.Enabled) || s.getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" ||
		geminiTrusts(cmp.Or(s.getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(home, "trustedFolders.json")), s.dir)
	if !trusted || s.getenv("GEMINI_CLI_TRUST_WORKSPACE") == "false" || s.getenv("GEMINI_RESTRICTED_MODE") == "true" {
		return proto.Errorf(proto.CodeRefused, "Gemini CLI does not trust %s, so it runs no hooks there", s.dir).
			WithHint("Start gemini in that folder, or in one above it, and trust the folder.")
	}
	// Gemini CLI itself reports a project file that it cannot read.
	_ = readJSON(filepath.Join(s.dir, ".gemini", "settings.json"), &settings)
	if off(settings.HooksConfig.Enabled) {
		return proto.Errorf(proto.CodeRefused, "Gemini CLI runs no hooks, because its settings turn hooksConfig.enabled off").
			WithHint("Remove that setting.")
	}
	return nil
}

// geminiTrusts applies the longest of the rules that cover dir.
func geminiTrusts(file, dir string) bool {
	var rules map[string]string
	if readJSON(file, &rules) != nil {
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
