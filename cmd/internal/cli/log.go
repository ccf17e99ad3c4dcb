package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const followWait = time.Minute

type logOptions struct {
	request        proto.LogRequest
	kinds          []string
	follow, output bool
}

func newLogCommand(a *app) *cobra.Command {
	var options logOptions
	cmd := &cobra.Command{
		Use:   "log [NAME]",
		Short: "Show the audit record, or what a spawned agent printed",
		Long: `Show the audit record: all of it, or what concerns one agent. With --json it prints one
event a line, bookkeeping included. A TIME is a duration ago (90m, 2d), a date
(2026-03-01), or a date and time (2026-03-01T09:30).`,
		Example: `  baton log --since 1h
  baton log auth --kind claim,mail.sent --follow
  baton log auth --output --follow`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && options.request.Agent != "" {
				return usageError(cmd, "name the agent once: as an argument or with --agent")
			}
			options.request.Agent = cmp.Or(options.request.Agent, proto.Name(optional(args)))
			options.request.Kinds = typed[proto.EventKind](options.kinds)
			if !options.output {
				return runLog(cmd.Context(), a, options)
			}
			if options.request.Agent == "" {
				return usageError(cmd, "--output needs an agent's name")
			}
			return runOutput(cmd.Context(), a, options)
		},
	}
	cmd.Flags().StringVar((*string)(&options.request.Agent), "agent", "", "Keep to what concerns the agent `NAME`")
	cmd.Flags().StringSliceVar(&options.kinds, "kind", nil, "Keep to these `KINDS`, such as mail or claim.refused")
	cmd.Flags().Var(timeValue{&options.request.Since}, "since", "Begin at this time")
	cmd.Flags().Var(timeValue{&options.request.Until}, "until", "End at this time")
	cmd.Flags().BoolVarP(&options.follow, "follow", "f", false, "Keep printing what is new")
	cmd.Flags().BoolVar(&options.output, "output", false, "Show what the agent's spawned sessions printed")
	for _, filter := range []string{"kind", "since", "until"} {
		cmd.MarkFlagsMutuallyExclusive("output", filter)
	}
	cmd.MarkFlagsMutuallyExclusive("follow", "until")
	completeFlag(cmd, "agent", completeAnyAgent)
	return cmd
}

func runLog(ctx context.Context, a *app, options logOptions) error {
	c, err := dialFollower(ctx, options.follow)
	if err != nil {
		return err
	}
	defer c.Close()
	for request, found := options.request, false; ; {
		page, err := client.Call(ctx, c, proto.OpLog, request)
		if err != nil {
			return err
		}
		for _, event := range page.Events {
			if err := a.print(event, eventLine(event, len(request.Kinds) > 0)); err != nil {
				return err
			}
		}
		if found = found || len(page.Events) > 0; !page.More && !options.follow {
			if found {
				return nil
			}
			return knownAgent(ctx, c, request.Agent)
		}
		request.After = page.Seq
		if !page.More {
			request.Wait.Duration = followWait
		}
	}
}

// knownAgent tells a misspelt name from an agent with nothing on record.
func knownAgent(ctx context.Context, c *client.Client, typed proto.Name) error {
	if name, _ := proto.ParseName(string(typed)); typed == "" || name == proto.Operator || name == proto.Baton {
		return nil
	}
	_, err := client.Call(ctx, c, proto.OpHistory, proto.HistoryRequest{Agent: typed})
	return err
}

// eventLine is empty for bookkeeping, unless its kind was asked for.
func eventLine(event proto.Event, askedFor bool) string {
	words := event.Text
	if words == "" && !askedFor {
		return ""
	}
	return fmt.Sprintf("%s  %-18s %s", event.At.Local().Format(time.DateTime), event.Kind, cmp.Or(words, string(event.Agent)))
}
