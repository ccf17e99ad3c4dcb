package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newLeaveCommand(a *app) *cobra.Command {
	var input proto.NoteInput
	cmd := &cobra.Command{
		Use:   "leave [FILE]",
		Short: "Finish the work, with an optional closing note",
		Long: `Finish the work: claims and worktrees are released, no successor is made, and
the senders of unread mail are told. For unfinished work, use handover.`,
		Example: `  baton leave
  baton leave closing.md`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if input.File, err = a.readOptionalNote(args); err != nil {
				return err
			}
			return ask(cmd.Context(), a, proto.OpLeave, input, render.LeaveReply)
		},
	}
	strictFlag(cmd, &input.Strict)
	return cmd
}
