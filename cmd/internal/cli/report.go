package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newReportCommand(a *app) *cobra.Command {
	var request proto.ReportRequest
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Tell what became of each agent, and what it left open",
		Long: `Tell what became of each agent: its outcome, branch, size of change, last note, what it
did not verify, its questions, and the command that reopens it.`,
		Example: `  baton report
  baton report --since 12h`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), a, proto.OpReport, request, render.ReportReply)
		},
	}
	cmd.Flags().Var(timeValue{&request.Since}, "since", "Keep to agents at work since then: 12h, 2d or 2026-03-01")
	cmd.Flags().BoolVar(&request.All, "all", false, allUsage)
	return cmd
}
