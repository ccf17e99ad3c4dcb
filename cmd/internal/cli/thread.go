package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newThreadCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "thread ID",
		Short:   "Show a message with those that it answers and that answer it",
		Example: "  baton thread m3",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpLetters, proto.LettersRequest{Thread: proto.MessageID(args[0])}, render.Thread)
		},
	}
}
