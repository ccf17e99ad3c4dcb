package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newAcceptCommand(a *app) *cobra.Command {
	var request proto.AcceptRequest
	cmd := &cobra.Command{
		Use:     "accept TEXT",
		Short:   "Take up a handover, restating the next step in one line",
		Long:    "Take up a handover, restating the next step in one line.\nUntil then a successor cannot edit, claim or hand over.",
		Example: `  baton accept "I will make TestRefresh pass without changing the API"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Restatement, err = a.readText(args[0], "a restatement", proto.MaxLineBytes); err != nil {
				return err
			}
			return ask(cmd.Context(), a, proto.OpAccept, request, render.AcceptReply)
		},
	}
	cmd.Flags().StringVar((*string)(&request.Agent), "agent", "", "Take the handover of the agent `NAME`, if you could take several")
	completeFlag(cmd, "agent", completeAnyAgent)
	return cmd
}
