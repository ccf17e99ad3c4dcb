package setup

import (
	"context"
	"iter"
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
	// hooksFile may have a byte order mark or comments only if the client reads them.
	hooksFile                string
	readsMark, readsComments bool
	// userLevel says why the steps are in user-level settings, if they are.
	userLevel string
	// trustStep is what the user must do by hand.
	trustStep string
	// unguardedBy names the option or variable that turns the hooks off, if there is one.
	unguardedBy func(arguments []string) string
	// trustsAll is the flag with which the client runs hooks that it was not told to trust.
	trustsAll string
	// obstacle finds what would keep installed hooks from running.
	obstacle func(context.Context) error
}

// legible fails if the client would reject the file that holds its hooks. Init
// keeps a user's comments and byte order mark, so it cannot put that right.
func (a adapter) legible() error {
	content, _ := readIfPresent(a.hooksFile)
	file, err := parseJSON(content)
	flaw := ""
	switch {
	case err != nil:
	case file.mark != "" && !a.readsMark:
		flaw = "a byte order mark"
	case !file.root.IsStandard() && !a.readsComments:
		flaw = "comments"
	}
	if flaw == "" {
		return nil
	}
	return proto.Errorf(proto.CodeRefused, "%s does not read %s, because it has %s", a.kind, a.hooksFile, flaw).
		WithHint("Save the file without %s.", flaw)
}

func (a adapter) runsHooks(ctx context.Context) error {
	if err := a.legible(); err != nil {
		return err
	}
	return a.obstacle(ctx)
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

// options lists a command line's options up to --, each with the word that would be its value.
func options(arguments []string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i, argument := range arguments {
			name, value, attached := strings.Cut(argument, "=")
			if !attached && i+1 < len(arguments) {
				value = arguments[i+1]
			}
			if argument == "--" || strings.HasPrefix(name, "-") && !yield(name, value) {
				return
			}
		}
	}
}
