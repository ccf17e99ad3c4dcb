// Package opencode has all that Baton knows of OpenCode. It decides nothing about claims or mail.
package opencode

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

// Kind is its name in commands and in the journal.
const Kind proto.ClientKind = "opencode"

// Client is OpenCode. Its own record is a database.
type Client struct{ adapter.NotedTranscript }

// Facts gives its names.
func (Client) Facts() adapter.Facts {
	return adapter.Facts{
		Kind:             Kind,
		SessionVariables: []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_RUN_ID", "OPENCODE_PROCESS_ROLE"},
		Unattended:       "OpenCode may use any tool that your settings do not deny",
		FlatContext:      true,
		LaunchEnv:        launchEnv,
	}
}

//go:embed plugin.js
var plugin string

// SetUp is one user-level plugin, which also names the MCP server.
func (Client) SetUp(_ context.Context, e install.Environment) install.Plan {
	home := filepath.Join(e.Folder("XDG_CONFIG_HOME", ".config"), "opencode")
	file, entry := filepath.Join(home, "plugins", "baton.js"), e.ServerEntry()
	command, _ := json.Marshal(append([]string{entry.Command}, entry.Args...)) // Strings always encode.
	server := fmt.Sprintf("const server = { type: \"local\", command: %s, timeout: %d };\n", command, install.ToolTimeout.Milliseconds())
	return install.Plan{
		Kind: Kind, Home: home, HooksFile: file,
		Steps:       []install.Step{install.PluginStep(Kind, file, adapter.Plugin(e.PluginCommand(Kind), server+plugin))},
		UserLevel:   install.OnlyUserLevel,
		TrustStep:   "Restart any opencode that is open. Its first start with a plugin installs a package of its own.",
		UnguardedBy: install.AnyOf("--pure", "--attach"),
	}
}

func grammar() adapter.Grammar {
	return adapter.Grammar{
		Switches:         "--auto --pure --print-logs --mdns -c --continue --fork --mini --no-replay --thinking -i --interactive",
		Valued:           "--title",
		Lists:            "-f --file --cors",
		Prompts:          "--prompt",
		Once:             "-c --continue -s --session --fork -f --file --title --command",
		HeadlessCommands: "run",
	}
}

// Mode tells from its arguments how it runs.
func (Client) Mode(arguments []string) adapter.Mode {
	return grammar().Mode(arguments[min(1, len(arguments)):])
}

// Permissions tells from its arguments how much it may do without asking. Its settings may ask for anything.
func (Client) Permissions(arguments []string) proto.Permissions {
	if slices.Contains(arguments, "--auto") {
		return proto.Unattended
	}
	return proto.MustAsk
}

// launchEnv withholds what was not granted: by default OpenCode edits and runs commands unasked.
func launchEnv(launch adapter.Launch) []string {
	if launch.Permissions == proto.Unattended {
		return nil
	}
	// A question ends a headless run, where a denial lets it go on.
	rule := "deny"
	if launch.Terminal {
		rule = "ask"
	}
	if launch.Permissions == proto.MayEdit {
		return []string{fmt.Sprintf(`OPENCODE_PERMISSION={"bash":%q}`, rule)}
	}
	return []string{fmt.Sprintf(`OPENCODE_PERMISSION={"bash":%q,"edit":%[1]q}`, rule)}
}

// LaunchArguments are those of its built-in launcher.
func (Client) LaunchArguments(launch adapter.Launch) []string {
	arguments := []string{"run", launch.Prompt}
	if launch.Terminal {
		arguments[0] = "--prompt"
	}
	if launch.Permissions == proto.Unattended {
		return append(arguments, "--auto")
	}
	return arguments
}

// RunArguments are those of one generation of baton run.
func (Client) RunArguments(given []string, first bool, prompt string) []string {
	return grammar().RunArguments(given, first, prompt, func(line adapter.CommandLine, prompt string) []string {
		if line.Headless {
			return slices.Insert(slices.Clone(line.Words), slices.Index(line.Words, "run")+1, prompt)
		}
		return append([]string{"--prompt", prompt}, line.Words...)
	})
}
