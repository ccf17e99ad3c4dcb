package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
)

func newTokenCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "token NAME",
		Short: "Print a token that can only join as one agent, for use over TCP",
		Long: `Print a token that can do nothing but join as one agent. It is for an agent that
reaches the broker through baton serve --listen: there, set BATON_URL, put the token in
BATON_SESSION, and for TLS with a private authority set BATON_CA.`,
		Example: `  baton token ci
  export BATON_URL=tls://host:4222 BATON_SESSION=THE-TOKEN; eval "$(baton join ci)"`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), a, proto.OpToken, proto.AgentRequest{Agent: proto.Name(args[0])},
				func(reply proto.TokenReply) string { return string(reply.Token) })
		},
	}
}
