package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
)

func newPauseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "pause",
		Short:   "Start and wake no more sessions; those at work go on",
		Example: "  baton pause",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpPause, proto.PauseRequest{Paused: true}, pauseWords)
		},
	}
}

func newResumeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "Start and wake sessions again, after a pause or a usage limit that was lifted",
		Example: "  baton resume",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpPause, proto.PauseRequest{Paused: false}, pauseWords)
		},
	}
}

func pauseWords(state proto.PauseRequest) string {
	if state.Paused {
		return "Spawning is paused. Sessions at work go on. Undo it:  baton resume"
	}
	return "Spawning is resumed."
}
