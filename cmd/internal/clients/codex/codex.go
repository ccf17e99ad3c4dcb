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

// Permissions tells from its arguments how much it may do without asking.
func (Client) Permissions(arguments []string) proto.Permissions {
	var writes, commits bool
	for name, value := range adapter.Options(arguments) {
		sandbox := name == "-s" || name == "--sandbox"
		if name == "--yolo" || name == "--dangerously-bypass-approvals-and-sandbox" || sandbox && value == "danger-full-access" {
			return proto.Unattended
		}
		writes = writes || name == "--full-auto" || name == "--approve-for-me" || sandbox && value == "workspace-write"
		commits = commits || name == "--add-dir" && strings.HasSuffix(value, ".git")
	}
	switch {
	case writes && commits:
		return proto.Unattended
	case writes:
		return proto.MayEdit
	}
	return proto.MustAsk
}

// ownProcess keeps a session out of the shared daemon, where it would get the environment of another.
const ownProcess = "--no-daemon"

// LaunchArguments are those of its built-in launcher.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	arguments := []string{"exec"}
	if launch.Terminal {
		arguments = []string{ownProcess}
	}
	switch launch.Permissions {
	case proto.Unattended:
		// The sandbox refuses a commit unless both of git's folders are named.
		arguments = append(arguments, "-s", "workspace-write", "--add-dir", launch.Tree.CommonDir, "--add-dir", launch.Tree.GitDir)
	case proto.MayEdit:
		arguments = append(arguments, "-s", "workspace-write")
	case proto.MustAsk:
		arguments = append(arguments, "-s", "read-only")
	}
	return append(arguments, launch.Prompt)
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	words := grammar().RunArguments(given, first, prompt, func(line adapter.CommandLine, prompt string) []string {
		if line.OpenList {
			return slices.Concat(line.Words, []string{"--", prompt})
		}
		return slices.Concat(line.Words, []string{prompt})
	})
	if grammar().Mode(given) == adapter.Headless || slices.Contains(words, ownProcess) {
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
