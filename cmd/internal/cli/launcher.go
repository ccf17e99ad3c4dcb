package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/cmd/internal/runner"
	"github.com/baton/baton/cmd/internal/setup"
)

// cannotStart has the relay pass a launcher over.
const cannotStart exitStatus = 126

// newLauncherCommand is how the broker, which knows no client, lists and starts the built-in launchers.
func newLauncherCommand(a *app) *cobra.Command {
	var session adapter.Launch
	var check bool
	cmd := &cobra.Command{
		Use:     "launcher [CLIENT PROMPT]",
		Short:   "List the built-in launchers, or become the client of one",
		Example: "  baton launcher",
		Hidden:  true,
		Args:    cobra.MaximumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return a.print(clients.Kinds(), strings.Join(clientNames(), "\n"))
			}
			kind, err := clients.Parse(args[0])
			if err != nil {
				return err
			}
			if dir, _ := os.Getwd(); check {
				if err := setup.Preflight(kind, dir, os.Environ(), nil); err != nil {
					a.printToStderr(render.Error(err))
					return cannotStart
				}
			}
			session.Prompt = args[1]
			return runner.ExecBuiltIn(kind, session)
		},
	}
	cmd.Flags().BoolVar(&session.Terminal, "terminal", false, "Start an interactive session")
	cmd.Flags().StringVar((*string)(&session.Permissions), "permissions", "", "What it may do without asking: ask, edit or unattended")
	cmd.Flags().BoolVar(&check, "check", false, "Exit 126 if its hooks would not run")
	return cmd
}
