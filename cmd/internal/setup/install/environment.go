package install

import (
	"context"
	"fmt"
	"path/filepath"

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

// ClientLink is the same for every project, as user-level settings must be.
func (e Environment) ClientLink() string { return filepath.Join(e.UserFolder(), "bin", "baton") }
