// Package pi has all that Baton knows of Pi. It decides nothing about claims or mail.
package pi

import (
	"context"
	_ "embed"
	"path/filepath"
	"slices"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "pi"

// Client is Pi. Its session file is optional, and does not tell a limit from an error that is retried.
type Client struct{ adapter.NotedTranscript }

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{Kind: Kind, SessionVariables: []string{"PI_SESSION_ID", "PI_SESSION_FILE"}, Unattended: "Pi may use any tool", FlatContext: true}
}

//go:embed extension.js
var extension string

// SetUp uses a user-level extension and server.
func (Client) SetUp(_ context.Context, e install.Environment) install.Plan {
	home := e.Folder("PI_CODING_AGENT_DIR", ".pi", "agent")
	file, server := filepath.Join(home, "extensions", "baton.js"), e.ServerEntry()
	server.Exposure, server.Timeout = "direct", int64(install.ToolTimeout.Seconds())
	return install.Plan{
		Kind: Kind, Home: home, HooksFile: file,
		Steps: []install.Step{
			install.PluginStep(Kind, file, adapter.Plugin(e.PluginCommand(Kind), extension)),
			install.ServerStep(Kind, filepath.Join(home, "mcp.json"), server).SharedIf(true),
		},
		UserLevel:   install.OnlyUserLevel,
		TrustStep:   "Restart any pi that is open.",
		UnguardedBy: install.AnyOf("--no-extensions", "-ne", "--agent-dir"),
	}
}

func grammar() adapter.Grammar {
	return adapter.Grammar{
		Switches: "-p --print -c --continue -r --resume -a --approve --no-approve --offline --verbose --no-session --no-tools --no-builtin-tools " +
			"--no-mcp --no-skills --no-prompt-templates --no-themes --no-context-files",
		Valued: "--system-prompt --append-system-prompt -n --name",
		Once:   "-c --continue -r --resume --session --session-id --fork",
	}
}

// Mode tells from its arguments how it runs.
func (Client) Mode(arguments []string) adapter.Mode {
	for name, value := range adapter.Options(arguments) {
		if name == "-p" || name == "--print" || name == "--mode" && value == "json" {
			return adapter.Headless
		}
	}
	return adapter.Interactive
}

// Permissions follow from the tools that it has, as it never asks.
func (Client) Permissions(arguments []string) proto.Permissions {
	level := proto.Unattended
	for name, value := range adapter.Options(arguments) {
		switch {
		case name == "--exclude-tools" && value == "bash":
			level = proto.MayEdit
		case slices.Contains([]string{"--exclude-tools", "-xt", "--tools", "-t", "--no-tools", "-nt", "--no-builtin-tools", "-nbt"}, name):
			return proto.MustAsk
		}
	}
	return level
}

// LaunchArguments are those of its built-in launcher. A tool that was not granted is withheld.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	arguments := []string{launch.Prompt}
	if !launch.Terminal {
		arguments = append(arguments, "-p")
	}
	switch launch.Permissions {
	case proto.Unattended:
		return arguments
	case proto.MayEdit:
		return append(arguments, "--exclude-tools", "bash")
	default:
		return append(arguments, "--exclude-tools", "bash,edit,write")
	}
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	return grammar().RunArguments(given, first, prompt, adapter.PromptFirst)
}
