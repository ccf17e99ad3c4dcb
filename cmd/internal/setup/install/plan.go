package install

import (
	"context"
	"slices"

	"github.com/baton/baton/proto"
)

// OnlyUserLevel is the usual reason for entries in user-level settings.
const OnlyUserLevel = "only those reach every subdirectory and worktree"

// Plan is how one client is connected to one project.
type Plan struct {
	Kind proto.ClientKind
	// Home is the client's folder of user-level settings.
	Home  string
	Steps []Step
	// HooksFile may have a byte order mark or comments only if the client reads them.
	HooksFile               string
	ReadsBOM, ReadsComments bool
	// UserLevel says why the steps are in user-level settings, if they are.
	UserLevel string
	// TrustStep is what the user must do by hand.
	TrustStep string
	// UnguardedBy names the option or variable that turns the hooks off, if there is one. It may be nil.
	UnguardedBy func(arguments []string) string
	// TrustsAll is the flag with which the client runs hooks that it was not told to trust.
	TrustsAll string
	// Untrusted is set if an interactive session would first ask for trust.
	Untrusted bool
	// Obstacle finds what would keep installed hooks from running. It may be nil.
	Obstacle func(context.Context) error
}

// AnyOf makes a Plan's UnguardedBy from a list of options.
func AnyOf(options ...string) func([]string) string {
	return func(arguments []string) string {
		if at := slices.IndexFunc(arguments, func(word string) bool { return slices.Contains(options, word) }); at >= 0 {
			return arguments[at]
		}
		return ""
	}
}

// CheckReadable fails if the client would reject the file that holds its hooks. Init
// keeps a user's comments and byte order mark, so it cannot put that right.
func (p Plan) CheckReadable() error {
	content, _ := readIfPresent(p.HooksFile)
	file, err := parseJSON(content)
	flaw := ""
	switch {
	case err != nil:
	case file.mark != "" && !p.ReadsBOM:
		flaw = "a byte order mark"
	case !file.root.IsStandard() && !p.ReadsComments:
		flaw = "comments"
	}
	if flaw == "" {
		return nil
	}
	return proto.Errorf(proto.CodeRefused, "%s does not read %s, because it has %s", p.Kind, p.HooksFile, flaw).
		WithHint("Save the file without %s.", flaw)
}

// CheckHooksRun fails if the client, started with these arguments, would skip hooks that are in place.
func (p Plan) CheckHooksRun(ctx context.Context, arguments ...string) error {
	if p.UnguardedBy != nil {
		if option := p.UnguardedBy(arguments); option != "" {
			return proto.Errorf(proto.CodeRefused, "with %s, %s would run without Baton's hooks, or outside this session", option, p.Kind).WithHint("Leave that out.")
		}
	}
	if err := p.CheckReadable(); err != nil || p.Obstacle == nil || p.TrustsAll != "" && slices.Contains(arguments, p.TrustsAll) {
		return err
	}
	return p.Obstacle(ctx)
}
