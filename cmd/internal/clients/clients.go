// Package clients is the only list of the coding clients, and the one interface
// through which the hook, set-up and the runner use them. Each client has a folder.
package clients

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/copilot"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/cmd/internal/clients/opencode"
	"github.com/baton/baton/cmd/internal/clients/pi"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// All lists the clients.
func All() []Client {
	return []Client{
		claude.Client{},
		codex.Client{},
		gemini.Client{},
		copilot.Client{},
		opencode.Client{},
		pi.Client{},
	}
}

// Client is what sets one coding client apart from the others.
type Client interface {
	Facts() adapter.Facts
	// SetUp says which of its settings files get which entries.
	SetUp(context.Context, install.Environment) install.Plan

	// Parse reads what it writes to a hook.
	Parse(payload []byte) (adapter.Event, error)
	// Interpret reads an event of its hooks.
	Interpret(adapter.Event) adapter.Meaning
	// Read tells which files and trees a tool call would change.
	Read(context.Context, adapter.Event) shell.Reading
	// Observe tells what a finished tool call, or the end of a turn, adds to the session record.
	Observe(adapter.Event) proto.Observation
	// Deny refuses a tool call.
	Deny(reason string) adapter.Reply
	Waking() adapter.Waking
	// ContextUse reads the size of the context from one line of a transcript.
	ContextUse(line []byte) (proto.ContextUse, bool)
	// ReadLine reads whatever else such a line says.
	ReadLine(line []byte) proto.Sign

	// Mode tells from the command line of its process how it runs.
	Mode(arguments []string) adapter.Mode
	// Permissions tells from the same how much it may do without asking.
	Permissions(arguments []string) proto.Permissions
	// LaunchArguments are those of its built-in launcher.
	LaunchArguments(adapter.Launch) []string
	// RunArguments are those of one generation of baton run. A successor gets the
	// user's flags, less those of one conversation, and its own prompt.
	RunArguments(given []string, first bool, prompt string) []string
}

// Kinds names the clients.
func Kinds() (kinds []proto.ClientKind) {
	for _, client := range All() {
		kinds = append(kinds, client.Facts().Kind)
	}
	return kinds
}

// Find returns the client of a kind, or nil.
func Find(kind proto.ClientKind) Client {
	if at := slices.Index(Kinds(), kind); at >= 0 {
		return All()[at]
	}
	return nil
}

// OfProgram returns the client that a command's first word starts, or nil.
func OfProgram(path string) Client { return Find(proto.ClientKind(filepath.Base(path))) }

// Parse reads the name of a client as a person types it.
func Parse(name string) (proto.ClientKind, error) {
	kind := proto.ClientKind(strings.ToLower(strings.TrimSpace(name)))
	if Find(kind) == nil {
		return "", proto.Errorf(proto.CodeInvalid, "Baton has no hooks for a client named %q", name).
			WithHint("Choose one of %s. Any other agent connects through:  baton mcp", display.List(Kinds()))
	}
	return kind, nil
}

// Environ is this process's environment, for a program that Baton starts.
func Environ() []string { return CleanEnv(os.Environ()) }

// CleanEnv is launch.CleanEnv that also drops what ties a process to a client's session.
func CleanEnv(env []string) []string {
	var patterns []string
	for _, client := range All() {
		patterns = append(patterns, client.Facts().SessionVariables...)
	}
	return slices.DeleteFunc(launch.CleanEnv(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return name == pattern || open && strings.HasPrefix(name, prefix)
		})
	})
}
