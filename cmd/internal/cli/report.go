package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newReportCommand(a *app) *cobra.Command {
	var request proto.ReportRequest
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Tell what became of each agent, and what it left open",
		Long: `Tell what became of each agent: died, blocked and why, ready to land, or proven. Each has its
branch, size of change, tokens, last note or message, questions, and the command to run next.`,
		Example: `  baton report
  baton report --since 12h`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpReport, request, func(reply proto.ReportReply) string { return render.ReportReply(reply, time.Now()) })
		},
	}
	cmd.Flags().Var(timeValue{&request.Since}, "since", "Keep to agents at work since then: 12h, 2d or 2026-03-01")
	cmd.Flags().BoolVar(&request.All, "all", false, allUsage)
	return cmd
}
