package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
)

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
