package install

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// Environment is a project together with the environment in which its clients run.
type Environment struct {
	project.Tree
	Dir string
	Env []string
	// Main is the main checkout, which a bare repository lacks.
	Main string
}

// OpenEnvironment finds the project around dir.
func OpenEnvironment(ctx context.Context, dir string, env []string) (Environment, error) {
	dir, err := project.Resolve(dir)
	if err != nil {
		return Environment{}, err
	}
	tree, err := project.Locate(dir)
	if err != nil {
		return Environment{}, err
	}
	e := Environment{Tree: tree, Dir: dir, Env: env}
	worktrees, err := git.List(ctx, dir)
	if len(worktrees) > 0 && worktrees[0].Main {
		e.Main = worktrees[0].Root
	}
	return e, err
}

// Getenv reads one of the clients' variables.
func (e Environment) Getenv(name string) string { return launch.Getenv(e.Env, name) }

// Folder is the value of a variable, or else a folder in the user's home.
func (e Environment) Folder(variable string, inHome ...string) string {
	if value := e.Getenv(variable); filepath.IsAbs(value) {
		return value
	}
	return filepath.Join(e.Getenv("HOME"), filepath.Join(inHome...))
}

// RequireHome fails unless HOME is set.
func (e Environment) RequireHome() error {
	if filepath.IsAbs(e.Getenv("HOME")) {
		return nil
	}
	return proto.Errorf(proto.CodeInvalid, "HOME is not set, so the clients' settings cannot be found").
		WithHint("Set HOME to your home folder.")
}

// UserFolder holds what all of a user's projects share.
func (e Environment) UserFolder() string {
	return filepath.Join(e.Folder("XDG_DATA_HOME", ".local", "share"), "baton")
}

// Tracks reports whether git tracks a path of the main checkout.
func (e Environment) Tracks(ctx context.Context, path string) bool {
	listed, _ := git.Run(ctx, e.Main, "ls-files", "--", path)
	return listed != ""
}

// LinksToTracked reports whether writing to file would change a tracked one under another name.
func (e Environment) LinksToTracked(ctx context.Context, file string) bool {
	target, err := filepath.EvalSymlinks(file)
	return err == nil && target != file && e.Tracks(ctx, target)
}

// fallback is the part of an invocation by which init knows its own entries.
const fallback = "command -v baton >/dev/null && exec baton "

// ShellCommand is shell text that runs baton through a link, or else from the
// PATH, or else not at all. It names the link and not the binary, so that it
// never changes: a client may revoke its trust in a hook that does. It has
// no variables, which a client might expand and fish would not read.
func ShellCommand(link, arguments string) string {
	return fmt.Sprintf("test -x %[1]s && exec %[1]s %[2]s; %[3]s%[2]s; exit 0", display.ShellWord(link), arguments, fallback)
}

// PluginCommand runs a client's hook, with the arguments that the shell was given.
func (e Environment) PluginCommand(kind proto.ClientKind) string {
	return ShellCommand(e.ClientLink(), "hook "+string(kind)+` "$@"`)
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

// ClientLink is the same for every project, as user-level settings must be.
func (e Environment) ClientLink() string { return filepath.Join(e.UserFolder(), "bin", "baton") }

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
