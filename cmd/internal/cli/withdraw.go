package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newWithdrawCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "withdraw ID",
		Short: "Stop carrying a goal, constraint or decision, or erase one of the user's messages",
		Example: `  baton brief auth --history
  baton withdraw c3`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpWithdraw, proto.WithdrawRequest{ID: proto.CarriedID(args[0])}, render.Carried)
		},
	}
}
