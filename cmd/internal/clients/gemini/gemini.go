// Package gemini has all that Baton knows of Gemini CLI. It decides nothing about claims or mail.
package gemini

import (
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "gemini"

// Client is Gemini CLI.
type Client struct{}

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{
		Kind:             Kind,
		SessionVariables: []string{"GEMINI_CLI", "GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR", "GEMINI_CWD", "GEMINI_PLANS_DIR"},
		// Its prompt tells the model to add this for its own scheduler.
		OwnToolArguments: []string{"wait_for_previous"},
		Unattended:       "Gemini CLI may use any tool",
		HidesGitIdentity: true,
		LimitAtExit:      limitAtExit,
	}
}

func grammar() adapter.Grammar {
	return adapter.Grammar{
		Switches:        "-y --yolo -s --sandbox -d --debug --skip-trust --screen-reader --raw-output --accept-raw-output-risk",
		Valued:          "--include-directories --allowed-tools --policy --admin-policy --session-file",
		Prompts:         "-p --prompt -i --prompt-interactive",
		Once:            "-r --resume --session-id --session-file -w --worktree",
		HeadlessPrompts: "-p --prompt",
	}
}

// Mode tells from its arguments how it runs.
func (Client) Mode(arguments []string) adapter.Mode { return grammar().Mode(arguments) }

// approvalModes are its names for the levels of permission.
func approvalModes() map[proto.Permissions]string {
	return map[proto.Permissions]string{proto.MustAsk: "default", proto.MayEdit: "auto_edit", proto.Unattended: "yolo"}
}

// Permissions tells from its arguments how much it may do without asking.
func (Client) Permissions(arguments []string) proto.Permissions {
	for name, value := range adapter.Options(arguments) {
		if name == "-y" || name == "--yolo" {
			return proto.Unattended
		}
		for level, mode := range approvalModes() {
			if name == "--approval-mode" && value == mode {
				return level
			}
		}
	}
	return proto.MustAsk
}

// LaunchArguments are those of its built-in launcher.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	if launch.Permissions != "" {
		return adapter.WithPrompt(launch.Prompt, !launch.Terminal, "--approval-mode", approvalModes()[launch.Permissions])
	}
	return adapter.WithPrompt(launch.Prompt, !launch.Terminal)
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	return grammar().RunArguments(given, first, prompt, adapter.PromptByFlag)
}
