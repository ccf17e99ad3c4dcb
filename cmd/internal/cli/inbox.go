package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

type inboxOptions struct {
	wait proto.Duration
	ack  bool
}

func newInboxCommand(a *app) *cobra.Command {
	var options inboxOptions
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "Read your mail, oldest first",
		Long:  "Read your mail, oldest first. A message is offered again until it is acknowledged.",
		Example: `  baton inbox
  baton inbox --wait 10m --ack`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runInbox(cmd.Context(), a, options) },
	}
	durationFlag(cmd, &options.wait, "wait", "Wait this long for mail, and exit 5 if none comes")
	cmd.Flags().BoolVar(&options.ack, "ack", false, "Acknowledge the mail once it is printed")
	return cmd
}

func runInbox(ctx context.Context, a *app, options inboxOptions) error {
	c, err := dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	var all proto.InboxReply
	var pages []proto.MessagesRequest
	for request, more := (proto.InboxRequest{Wait: options.wait}), true; more; {
		page, err := client.Call(ctx, c, proto.OpInbox, request)
		if err != nil {
			return err
		}
		if len(page.Messages) == 0 {
			break
		}
		var ids []proto.MessageID
		for _, mail := range page.Messages {
			ids = append(ids, mail.ID)
		}
		all.Messages, pages = append(all.Messages, page.Messages...), append(pages, proto.MessagesRequest{IDs: ids})
		request, more = proto.InboxRequest{After: ids[len(ids)-1]}, page.More
	}
	if err := a.print(all, render.InboxReply(all)); err != nil {
		return err
	}
	for _, mail := range all.Messages {
		// One that was being read in pages has now been shown whole.
		if mail.Seen > 0 {
			if _, err := client.Call(ctx, c, proto.OpShown, proto.MessagesRequest{IDs: []proto.MessageID{mail.ID}}); err != nil {
				return a.afterResult(err)
			}
		}
	}
	if !options.ack {
		return nil
	}
	for _, page := range pages {
		if _, err := client.Call(ctx, c, proto.OpAck, page); err != nil {
			return a.afterResult(err)
		}
	}
	return nil
}
