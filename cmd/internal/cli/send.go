package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

func newSendCommand(a *app) *cobra.Command {
	var request proto.SendRequest
	cmd := &cobra.Command{
		Use:   "send TO TEXT",
		Short: "Send a message to an agent, @all, @ROLE or operator",
		Long: `Send a message to an agent, @all, @ROLE or operator. It is on disk when this returns.
TEXT may be - for standard input.`,
		Example: `  baton send auth "the schema has changed"
  baton send auth --request "may I take src/auth/token.go?"
  git diff --stat | baton send @all -`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeAddress,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.To = proto.Address(args[0])
			return runSend(cmd.Context(), a, request, args[1])
		},
	}
	cmd.Flags().BoolVar(&request.Request, "request", false, "Ask for an answer: it stays open until a reply or an ack")
	cmd.Flags().StringVar((*string)(&request.ReplyTo), "reply-to", "", "Answer the message with this `ID`")
	cmd.Flags().StringVar(&request.Key, "key", "", "Send at most one message with this `KEY`, however often it is repeated")
	return cmd
}

func runSend(ctx context.Context, a *app, request proto.SendRequest, text string) (err error) {
	if request.Body, err = a.readText(text, "a message", proto.MaxMessageBytes); err != nil {
		return err
	}
	return ask(ctx, a, proto.OpSend, request, render.SendReply)
}
