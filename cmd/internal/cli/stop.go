package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newStopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "stop NAME",
		Short: "End an agent's session, with no successor",
		Long: `End an agent's session. If Baton started its process, that is stopped together with
its descendants; any other process is only barred from acting as the agent.`,
		Example:           "  baton stop auth",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpStop, proto.AgentRequest{Agent: proto.Name(args[0])}, render.StopReply)
		},
	}
}
