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

// Mode does not matter for a client that is never woken.
func (Client) Mode([]string) adapter.Mode { return adapter.Interactive }

func withPrompt(prompt string, headless bool, arguments ...string) []string {
	if headless {
		return append([]string{"-p", prompt}, arguments...)
	}
	return append([]string{"-i", prompt}, arguments...)
}

// LaunchArguments are those of its built-in launcher.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	if launch.Unattended {
		return withPrompt(launch.Prompt, !launch.Terminal, "--approval-mode", "yolo")
	}
	return withPrompt(launch.Prompt, !launch.Terminal)
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	line := grammar().Parse(given, first)
	if prompt == "" || !line.TakesPrompt {
		return line.Words
	}
	return withPrompt(prompt, line.Headless, line.Words...)
}
