package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/cmd/internal/runner"
	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/proto"
)

func newRunCommand(a *app) *cobra.Command {
	var request proto.SpawnRequest
	cmd := &cobra.Command{
		Use:   "run NAME [flags] -- COMMAND...",
		Short: "Run an agent in this terminal, and each successor after it",
		Long: `Run a command as an agent in this terminal. When it hands over, its successor starts
in the same terminal. The exit status is that of the last one.

A successor of a client that Baton knows gets the same flags, less any resume flag and
prompt. Any other command is repeated; an argument {brief} becomes the brief's file,
and {prompt} Baton's first prompt.`,
		Example: `  baton run auth --worktree -- claude
  baton run docs -- ./agent.sh {brief}`,
		Args:              nameThenCommand,
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Agent = proto.Name(args[0])
			return runRun(cmd.Context(), a, request, args[1:])
		},
	}
	sessionFlags(cmd, &request)
	return cmd
}

func runRun(ctx context.Context, a *app, request proto.SpawnRequest, command []string) error {
	if err := needLocal("run"); err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	program, err := launch.LookPath(command[0], dir, os.Environ())
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "%v", err).WithHint("Install it, or give its path after --")
	}
	if at := slices.IndexFunc(command, func(word string) bool { return clients.OfProgram(word) != nil }); at == 0 || at > 0 && shell.IsWrapper(command[0]) {
		// A wrapper may set variables, and the client may be one that is not on the PATH.
		env := slices.Concat(os.Environ(), slices.DeleteFunc(slices.Clone(command[:at]), func(word string) bool { return !strings.Contains(word, "=") }))
		if path, err := launch.LookPath(command[at], dir, env); err == nil {
			env = append(env, "PATH="+filepath.Dir(path)+":"+launch.Getenv(env, "PATH"))
		}
		if err := setup.Preflight(clients.OfProgram(command[at]).Facts().Kind, dir, env, command[at+1:]); err != nil {
			return err
		}
	}
	if strings.Contains(command[0], "/") {
		// The session may start in another worktree.
		command[0] = program
	}
	if request.Terminal, err = launch.Identify(os.Getpid()); err != nil {
		return err
	}
	if request.Goal, err = a.readText(request.Goal, "a goal", proto.MaxMessageBytes); err != nil {
		return err
	}
	request.Env = clients.Environ()
	reply, err := call(ctx, proto.OpSpawn, request)
	if err != nil {
		return err
	}
	return a.serveRunner(ctx, runner.Options{ID: reply.Runner, Dir: dir, Command: command, Terminal: true})
}
