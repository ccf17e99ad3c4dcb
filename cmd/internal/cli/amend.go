package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newAmendCommand(a *app) *cobra.Command {
	var request proto.AmendRequest
	cmd := &cobra.Command{
		Use:   "amend NAME [FILE]",
		Short: "Replace a parked note, or its next step; the original stays in the history",
		Example: `  baton amend auth corrected.md
  baton amend auth --next "rebase on main first"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && request.Next == "" {
				return errors.New("amend needs a file or --next")
			}
			return cobra.RangeArgs(1, 2)(cmd, args)
		},
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			request.Agent = proto.Name(args[0])
			if request.File, err = a.readOptionalNote(args[1:]); err != nil {
				return err
			}
			return ask(cmd.Context(), a, proto.OpAmend, request, render.CheckpointReply)
		},
	}
	noteFlags(cmd, &request.NoteInput)
	return cmd
}
