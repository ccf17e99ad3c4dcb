package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

// adapter is what set-up knows of one client at one site.
type adapter struct {
	kind proto.ClientKind
	// home is the client's folder of user-level settings.
	home  string
	steps []step
	// userLevel says why the steps are in user-level settings, if they are.
	userLevel string
	// trustStep is what the user must do by hand.
	trustStep string
	// obstacle finds what would keep installed hooks from running.
	obstacle func(context.Context) error
}

func allClients() []proto.ClientKind {
	return []proto.ClientKind{proto.Claude, proto.Codex, proto.Gemini}
}

// ParseClient reads the name of a client that Baton has hooks for.
func ParseClient(name string) (proto.ClientKind, error) {
	kind := proto.ClientKind(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(allClients(), kind) {
		return "", proto.Errorf(proto.CodeInvalid, "Baton has no hooks for a client named %q", name).
			WithHint("Choose claude, codex or gemini. Any other agent connects through:  baton mcp")
	}
	return kind, nil
}

func (s site) adapter(ctx context.Context, kind proto.ClientKind) adapter {
	switch kind {
	case proto.Claude:
		return s.claude(ctx)
	case proto.Codex:
		return s.codex()
	default:
		return s.gemini()
	}
}

func (s site) hasClient(kind proto.ClientKind) bool {
	_, err := launch.LookPath(string(kind), s.dir, s.env)
	return err == nil
}
