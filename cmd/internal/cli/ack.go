package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newAckCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "ack ID...",
		Short:   "Acknowledge messages, so that they are not offered again",
		Example: "  baton ack m3 m4",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpAck, proto.MessagesRequest{IDs: typed[proto.MessageID](args)}, render.AckReply)
		},
	}
}
