package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newHandoverCommand(a *app) *cobra.Command {
	var request proto.HandoverRequest
	var onDemand, later bool
	cmd := &cobra.Command{
		Use:   "handover FILE",
		Short: "Retire this session and leave a note for a successor",
		Long: `Retire this session and leave a note. The inbox, claims and worktree stay with the agent,
and uncommitted work is saved to a ref. By default the launcher that started this
session starts the successor; with none, the handover is parked.`,
		Example: `  baton note new > handover.md
  baton handover handover.md
  baton handover handover.md --spawn codex --next "make TestRefresh pass"
  baton handover - --to review < handover.md`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.File, err = a.readNote(args[0]); err != nil {
				return err
			}
			if onDemand {
				request.When = proto.WhenOnDemand
			} else if later {
				request.When = proto.WhenLater
			}
			if !connect.Remote() {
				request.Env = clients.Environ()
			}
			return ask(cmd.Context(), a, proto.OpHandover, request, render.HandoverReply)
		},
	}
	noteFlags(cmd, &request.NoteInput)
	cmd.Flags().StringVar((*string)(&request.Spawn), "spawn", "", "Start the successor with this `LAUNCHER`")
	cmd.Flags().BoolVar(&onDemand, "on-demand", false, "Park it until a request arrives, or an agent waits for its claim")
	cmd.Flags().BoolVar(&later, "later", false, "Park it for a person to read and resume")
	cmd.Flags().StringVar((*string)(&request.To), "to", "", "Offer it to an `AGENT` that is at work")
	cmd.MarkFlagsMutuallyExclusive("on-demand", "later", "to")
	completeFlag(cmd, "spawn", completeLauncher)
	completeFlag(cmd, "to", completeAnyAgent)
	return cmd
}

func noteFlags(cmd *cobra.Command, input *proto.NoteInput) {
	cmd.Flags().StringVar(&input.Next, "next", "", "Give the next step as `TEXT`, in place of the note's")
	strictFlag(cmd, &input.Strict)
}

func strictFlag(cmd *cobra.Command, strict *bool) {
	cmd.Flags().BoolVar(strict, "strict", false, "Refuse a note that draws a warning")
}
