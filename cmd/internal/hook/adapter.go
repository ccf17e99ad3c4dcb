package hook

import (
	"context"

	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/proto"
)

// adapter is what sets one client apart from the others.
type adapter interface {
	moment(e event) moment
	// read tells which files and trees a tool call would change.
	read(ctx context.Context, e event) shell.Reading
	// hears reports whether context given in reply to e reaches the model.
	hears(e event) bool
	// deny writes a refusal of the tool call into out.
	deny(out *output, reason string)
	// mode tells from the client's command line how it runs.
	mode(arguments []string) mode
	// usage reads the size of the context from one line of a transcript.
	usage(line []byte) (proto.ContextUse, bool)
}

// mode is a way in which a client runs.
type mode int

const (
	interactive mode = iota
	// headless ends with its turn, so there is nothing to wake.
	headless
	// shared is one process for many sessions: neither its life nor its environment is theirs.
	shared
)

func adapterFor(kind proto.ClientKind) (adapter, bool) {
	switch kind {
	case proto.Claude:
		return claude{}, true
	case proto.Codex:
		return codex{}, true
	case proto.Gemini:
		return gemini{}, true
	}
	return nil, false
}

// output is a hook's reply. It has no way to approve a tool call.
type output struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Warning is for the person; the model does not see it.
	Warning  string   `json:"systemMessage,omitempty"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event      string `json:"hookEventName"`
	Context    string `json:"additionalContext,omitempty"`
	Permission string `json:"permissionDecision,omitempty"`
	Reason     string `json:"permissionDecisionReason,omitempty"`
}
