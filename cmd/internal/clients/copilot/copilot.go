// Package copilot has all that Baton knows of GitHub Copilot CLI. It decides nothing about claims or mail.
package copilot

import (
	"os"
	"slices"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "copilot"

// Client is Copilot CLI.
type Client struct{}

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{
		Kind:             Kind,
		SessionVariables: []string{"COPILOT_CLI", "COPILOT_PROJECT_DIR", "COPILOT_AGENT_SESSION_ID", "COPILOT_CLI_BINARY_VERSION", "COPILOT_LOADER_PID"},
		Unattended:       "Copilot CLI may use any tool",
		DeniesOnFailure:  true,
		FlatContext:      true,
		OwnHooks: func() bool {
			content, _ := os.ReadFile(hooksFile(ownHome()))
			return install.IsOurHook(string(content))
		},
	}
}

func home(e install.Environment) string { return e.Folder("COPILOT_HOME", ".copilot") }

// ownHome is home for a hook, which has the client's environment.
func ownHome() string { return home(install.Environment{Env: os.Environ()}) }

func grammar() adapter.Grammar {
	return adapter.Grammar{
		Switches: "--allow-all --yolo --allow-all-tools --allow-all-paths --allow-all-urls --continue --trust-folder -s --silent " +
			"--autopilot --plan --experimental --no-ask-user --no-color --banner --screen-reader",
		Lists:           "--allow-tool --deny-tool --available-tools --excluded-tools --allow-url --deny-url --secret-env-vars",
		Prompts:         "-p --prompt -i --interactive",
		HeadlessPrompts: "-p --prompt",
		Once:            "-r --resume --continue --session-id --connect -n --name --worktree --attachment",
	}
}

// Mode tells from its arguments how it runs.
func (Client) Mode(arguments []string) adapter.Mode { return grammar().Mode(arguments) }

// Permissions tells from its arguments how much it may do without asking.
func (Client) Permissions(arguments []string) proto.Permissions {
	level := proto.MustAsk
	for name, value := range adapter.Options(arguments) {
		switch {
		case slices.Contains([]string{"--deny-tool", "--available-tools", "--excluded-tools"}, name):
			return proto.MustAsk
		case slices.Contains([]string{"--allow-all", "--yolo", "--allow-all-tools"}, name):
			level = proto.Unattended
		case name == "--allow-tool" && value == "write" && level == proto.MustAsk:
			level = proto.MayEdit
		}
	}
	return level
}

// LaunchArguments are those of its built-in launcher.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	arguments := []string{"--allow-tool=" + install.ServerName}
	if flag := map[proto.Permissions]string{proto.Unattended: "--allow-all-tools", proto.MayEdit: "--allow-tool=write"}[launch.Permissions]; flag != "" {
		arguments = append(arguments, flag)
	}
	return adapter.WithPrompt(launch.Prompt, !launch.Terminal, arguments...)
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	return grammar().RunArguments(given, first, prompt, adapter.PromptByFlag)
}
