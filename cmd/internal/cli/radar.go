package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newRadarCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "radar",
		Short: "Show each worktree's changes, and which of them would conflict",
		Long: `Show what each worktree has changed, committed or not, the pairs that have changed
the same files, and which of those would conflict in a merge. It also shows changes
inside another agent's hard zone. No index, branch or file is touched.`,
		Example: `  baton radar
  baton radar --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpRadar, proto.RadarRequest{}, render.Radar)
		},
	}
}
