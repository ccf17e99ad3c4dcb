package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/runner"
)

// newLauncherCommand is how the broker, which knows no client, lists and starts the built-in launchers.
func newLauncherCommand(a *app) *cobra.Command {
	var session adapter.Launch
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
			session.Prompt = args[1]
			return runner.ExecBuiltIn(kind, session)
		},
	}
	cmd.Flags().BoolVar(&session.Terminal, "terminal", false, "Start an interactive session")
	cmd.Flags().BoolVar(&session.Unattended, "unattended", false, "Let it edit and run commands without asking")
	return cmd
}
