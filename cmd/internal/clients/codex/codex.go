// Package codex has all that Baton knows of Codex. It decides nothing about claims or mail.
package codex

import (
	"slices"
	"strings"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "codex"

// Client is Codex.
type Client struct{}

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{
		Kind:             Kind,
		SessionVariables: []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_CI", "CODEX_SANDBOX*"},
		// By default one daemon serves all its sessions.
		ConversationVariable: "CODEX_SESSION_ID", ConversationMeta: "sessionId", ThreadMeta: "threadId",
		Unattended: "Codex may run any command inside its workspace-write sandbox",
	}
}

func grammar() adapter.Grammar {
	return adapter.Grammar{
		Switches: "--no-daemon --last --all --json --oss --search --full-auto --trust --yolo --no-alt-screen --ephemeral " +
			"--skip-git-repo-check --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust " +
			"--include-non-interactive --strict-config --approve-for-me --worktree --ignore-user-config --ignore-rules",
		Valued:           "-c --config -C --cd --add-dir -o --output-last-message --output-schema",
		Lists:            "-i --image",
		Once:             "--last --all --include-non-interactive -i --image --worktree",
		HeadlessCommands: "exec e", ResumeCommands: "resume fork",
	}
}

// Mode tells from its arguments how it runs.
func (Client) Mode(arguments []string) adapter.Mode {
	switch {
	case slices.Contains(arguments, "app-server"), slices.Contains(arguments, "mcp-server"):
		return adapter.Shared
	case slices.Contains(arguments, "exec"), slices.Contains(arguments, "e"):
		return adapter.Headless
	}
	return adapter.Interactive
}

// ownProcess keeps a session out of the shared daemon, where it would get the environment of another.
const ownProcess = "--no-daemon"

// LaunchArguments are those of its built-in launcher.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	arguments := []string{"exec"}
	if launch.Terminal {
		arguments = []string{ownProcess}
	}
	if launch.Unattended {
		// The sandbox refuses a commit unless both of git's folders are named.
		arguments = append(arguments, "-s", "workspace-write", "--add-dir", launch.Tree.CommonDir, "--add-dir", launch.Tree.GitDir)
	}
	return append(arguments, launch.Prompt)
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	line := grammar().Parse(given, first)
	words := slices.Clone(line.Words)
	if prompt != "" && line.TakesPrompt {
		if line.OpenList {
			words = append(words, "--")
		}
		words = append(words, prompt)
	}
	if line.Headless || slices.Contains(words, ownProcess) {
		return words
	}
	return append([]string{ownProcess}, words...)
}

func unguardedBy(arguments []string) string {
	for name, value := range adapter.Options(arguments) {
		setting := strings.ReplaceAll(value, " ", "")
		if name == "--ignore-user-config" || name == "--disable" && strings.HasSuffix(value, "hooks") ||
			(name == "-c" || name == "--config") && strings.HasPrefix(setting, "features.") && strings.HasSuffix(setting, "hooks=false") {
			return name
		}
	}
	return ""
}
