package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func newForgetCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "forget NAME...",
		Short: "As the operator, erase agents that have ended with nothing open",
		Long: `Erase agents that have ended, with their record, notes, carried items and output. It is refused
while one has unmerged or uncommitted work, open mail, a task or a handover. Branches and
worktrees stay, and so does the audit record, for as long as keep_history says.`,
		Example:           "  baton forget auth api",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeAnyAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpForget, proto.ForgetRequest{Agents: typed[proto.Name](args)}, func(reply proto.ForgetReply) string {
				return "Forgot " + display.List(reply.Forgotten) + "."
			})
		},
	}
}
