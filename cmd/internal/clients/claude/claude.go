// Package claude has all that Baton knows of Claude Code. It decides nothing about claims or mail.
package claude

import (
	"slices"
	"strings"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "claude"

// Client is Claude Code.
type Client struct{}

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{
		Kind: Kind,
		SessionVariables: []string{
			"CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_*",
			"CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA",
		},
		EnvFileVariable: "CLAUDE_ENV_FILE",
		Unattended:      "Claude Code may run any shell command",
	}
}

func grammar() adapter.Grammar {
	return adapter.Grammar{
		Switches: "-p --print -c --continue --fork-session --verbose --bare --ide --chrome --no-chrome --strict-mcp-config " +
			"--dangerously-skip-permissions --allow-dangerously-skip-permissions --disable-slash-commands " +
			"--include-partial-messages --include-hook-events --replay-user-messages --no-session-persistence " +
			"--tmux --ax-screen-reader --brief --restricted --safe-mode --forward-subagent-text --exclude-dynamic-system-prompt-sections",
		Valued: "--system-prompt --append-system-prompt --settings --agents --json-schema -n --name -r --resume " +
			"--system-prompt-file --append-system-prompt-file --debug-file --plugin-dir",
		Lists: "--allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools --add-dir --mcp-config --betas --file",
		Once:  "-c --continue -r --resume --fork-session --session-id --from-pr --teleport -w --worktree --tmux",
	}
}

// Mode tells from its arguments how it runs.
func (Client) Mode(arguments []string) adapter.Mode {
	if slices.Contains(arguments, "-p") || slices.Contains(arguments, "--print") {
		return adapter.Headless
	}
	return adapter.Interactive
}

// Permissions tells from its arguments how much it may do without asking.
func (Client) Permissions(arguments []string) proto.Permissions {
	level := proto.MustAsk
	for name, value := range adapter.Options(arguments) {
		switch {
		case slices.Contains([]string{"--disallowedTools", "--disallowed-tools", "--tools"}, name):
			return proto.MustAsk
		case name == "--dangerously-skip-permissions", name == "--permission-mode" && value == "bypassPermissions":
			level = proto.Unattended
		case name == "--permission-mode" && (value == "acceptEdits" || value == "auto"):
			level = proto.MayEdit
		}
	}
	anyCommand := slices.ContainsFunc(arguments, func(word string) bool {
		return slices.Contains(strings.Split(word[strings.Index(word, "=")+1:], ","), "Bash")
	})
	if level == proto.MayEdit && anyCommand {
		return proto.Unattended
	}
	return level
}

// LaunchArguments are those of its built-in launcher.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	arguments := []string{launch.Prompt, "--allowedTools", permission}
	switch launch.Permissions {
	case proto.Unattended:
		arguments = append(arguments, "Bash", "--permission-mode", "acceptEdits")
	case proto.MayEdit:
		arguments = append(arguments, "--permission-mode", "acceptEdits")
	case proto.MustAsk:
		arguments = append(arguments, "--permission-mode", "default")
	}
	if launch.Terminal {
		return arguments
	}
	return append([]string{"-p"}, arguments...)
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	return grammar().RunArguments(given, first, prompt, adapter.PromptFirst)
}
