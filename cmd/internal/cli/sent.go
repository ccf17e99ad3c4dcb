package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newSentCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "sent",
		Short:   "Show whether your recent mail is queued, shown, acknowledged or returned",
		Example: "  baton sent",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpLetters, proto.LettersRequest{Sent: true}, render.LettersReply)
		},
	}
}
