package runner

import (
	"os"
	"slices"
	"syscall"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// arguments is the command of one generation of baton run.
func arguments(command []string, first bool, brief, prompt, worktree string) []string {
	expanded := config.Launcher{Command: command}.Expand(brief, prompt, worktree)
	if client := clients.OfProgram(command[0]); client != nil {
		return slices.Concat(command[:1], client.RunArguments(expanded[1:], first, prompt))
	}
	return expanded
}

// ExecBuiltIn replaces this process with the client that a built-in launcher starts, in the current worktree.
func ExecBuiltIn(kind proto.ClientKind, session adapter.Launch) (err error) {
	if session.Tree, err = project.Locate("."); err != nil {
		return err
	}
	program, err := launch.LookPath(string(kind), ".", os.Environ())
	if err != nil {
		return err
	}
	return syscall.Exec(program, append([]string{string(kind)}, clients.Find(kind).LaunchArguments(session)...), os.Environ())
}
