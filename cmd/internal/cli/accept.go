package cli

import (
	"fmt"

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

func newDropCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "drop NAME",
		Short:             "Give up a pending handover; its note stays in the history",
		Example:           "  baton drop auth",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpDrop, proto.AgentRequest{Agent: proto.Name(args[0])}, func(dropped proto.Handover) string {
				return fmt.Sprintf("Dropped the handover of %s. Its note is kept:  baton brief %[1]s --history", dropped.Agent)
			})
		},
	}
}
