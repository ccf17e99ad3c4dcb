// Package adapter has the types in which a client's folder describes that client,
// and the parts that several clients share. It knows no client, and no broker.
package adapter

import (
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Facts are the names by which a client shows itself.
type Facts struct {
	// Kind is also the name of its program and of its launcher.
	Kind proto.ClientKind
	// SessionVariables tie a process to one of its sessions. A final * matches any ending.
	SessionVariables []string
	// ConversationVariable names the conversation in its shell, for a client
	// whose shell may not descend from the session's own process.
	ConversationVariable string
	// ConversationMeta and ThreadMeta do the same in the _meta of an MCP call. They differ for a subagent.
	ConversationMeta, ThreadMeta string
	// EnvFileVariable names, in a hook at a start, a file whose exports reach its shell.
	EnvFileVariable string
	// OwnToolArguments are added to every MCP call, and mean nothing to Baton.
	OwnToolArguments []string
	// Unattended says what its launcher allows with that setting.
	Unattended string
	// HidesGitIdentity means that git in its shell sees only the repository's own settings.
	HidesGitIdentity bool
	// DeniesOnFailure means that it takes a hook's non-zero exit for a denial, and FlatContext that it reads context at the top of a reply.
	DeniesOnFailure, FlatContext bool
	// OwnHooks is set for a client that also runs another's hooks. It reports whether its own are installed.
	OwnHooks func() bool
	// LaunchEnv is set for a client that takes permissions from its environment.
	LaunchEnv func(Launch) []string
	// LimitAtExit is set for a client that, when headless, tells of a usage limit only as it exits.
	LimitAtExit func(proto.Exit) proto.Sign
}

// Mode is a way in which a client runs.
type Mode int

// The modes.
const (
	Interactive Mode = iota
	// Headless ends with its turn, so there is nothing to wake.
	Headless
	// Shared is one process for many sessions: neither its life nor its environment is theirs.
	Shared
)

// Launch is a session that Baton starts with a client's built-in launcher.
type Launch struct {
	Prompt string
	Tree   project.Tree
	// Terminal asks for an interactive session.
	Terminal bool
	// Permissions is empty to leave them to the client's own settings. Baton's tools are always approved.
	Permissions proto.Permissions
}

// Waking says how an idle client is given a new turn. The zero value is a client that cannot be.
type Waking struct {
	// ByHook needs positive evidence that the client with this pid runs the wake hook in
	// the background. Any other caller waits for the hook, and would hang.
	ByHook func(pid int) bool
	// ByCommand gives the arguments with which the client's program queues a prompt.
	ByCommand func(conversation proto.ConversationID, prompt string) []string
}

// WakeHookTimeout is how long a hook may wait for mail for an idle session.
const WakeHookTimeout = 24 * time.Hour
