package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/proto"
)

// newPreflightCommand is how a broker asks, with a session's own environment,
// whether a client is worth starting.
func newPreflightCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "preflight CLIENT",
		Short:   "Check that a client started here would run Baton's hooks",
		Example: "  baton preflight codex",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			kind, err := clients.Parse(args[0])
			if err != nil {
				return err
			}
			if err := setup.Preflight(kind, ".", os.Environ(), nil); err != nil {
				return err
			}
			return a.print(struct {
				Client proto.ClientKind `json:"client"`
			}{kind}, string(kind)+" is ready.")
		},
	}
}
