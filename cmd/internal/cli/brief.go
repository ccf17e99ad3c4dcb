package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

func newBriefCommand(a *app) *cobra.Command {
	var history bool
	cmd := &cobra.Command{
		Use:   "brief [NAME]",
		Short: "Read what a successor reads: the note, next step first, with evidence",
		Example: `  baton brief
  baton brief auth --history`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			agent := proto.Name(optional(args))
			if history {
				return runHistory(cmd.Context(), a, agent)
			}
			return ask(cmd.Context(), a, proto.OpBrief, proto.AgentRequest{Agent: agent}, render.BriefReply)
		},
	}
	cmd.Flags().BoolVar(&history, "history", false, "Show every generation, with its note, its restatement and why it ended")
	return cmd
}

func runHistory(ctx context.Context, a *app, agent proto.Name) error {
	c, err := dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	history, err := client.Call(ctx, c, proto.OpHistory, proto.HistoryRequest{Agent: agent})
	for err == nil && history.More && len(history.Generations) > 0 {
		var page proto.HistoryReply
		after := history.Generations[len(history.Generations)-1].Generation
		page, err = client.Call(ctx, c, proto.OpHistory, proto.HistoryRequest{Agent: agent, After: after})
		history.Generations, history.More = append(history.Generations, page.Generations...), page.More
		if len(page.Carried) > 0 {
			history.Carried = page.Carried
		}
	}
	if err != nil {
		return err
	}
	return a.print(history, render.HistoryReply(history))
}
