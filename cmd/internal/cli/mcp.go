package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/mcp"
	"github.com/baton/baton/proto/project"
)

func newMCPCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve Baton's tools to an MCP client, on standard input and output",
		Long: `Serve Baton's tools to an MCP client, on standard input and output.
It acts as the agent of the client's hooks, or of BATON_SESSION, or of its join tool.
In a repository without baton init it offers no tools.`,
		Example: "  baton mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := project.Resolve(".")
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			return mcp.Serve(ctx, dir, a.in, a.out, a.errOut)
		},
	}
}
