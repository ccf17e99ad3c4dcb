package mcp

import (
	"context"
	"fmt"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

type sendArgs struct {
	To      proto.Address   `json:"to" jsonschema:"An agent, @all, @ROLE or operator (the person)"`
	Text    string          `json:"text"`
	Request bool            `json:"request,omitempty" jsonschema:"You need an answer"`
	ReplyTo proto.MessageID `json:"reply_to,omitempty" jsonschema:"Id of the message that this answers"`
	Key     string          `json:"key,omitempty" jsonschema:"Sends at most once for each key"`
}

func (s *server) addSend() {
	tool[sendArgs]{
		name: "send", description: "Send a message. It waits for the receiver, even across a handover.",
		run: func(ctx context.Context, c *caller, args sendArgs) (string, error) {
			return ask(ctx, c, proto.OpSend, proto.SendRequest{
				To: args.To, Body: args.Text, Request: args.Request, ReplyTo: args.ReplyTo, Key: args.Key,
			}, render.SendReply)
		},
	}.addTo(s)
}

type inboxArgs struct {
	Wait   string            `json:"wait,omitempty" jsonschema:"Wait this long for new mail, such as 5m"`
	Ack    []proto.MessageID `json:"ack,omitempty" jsonschema:"Ids to close first"`
	After  proto.MessageID   `json:"after,omitempty" jsonschema:"Read on from this id"`
	Sent   bool              `json:"sent,omitempty" jsonschema:"Show how far your own messages have come"`
	Thread proto.MessageID   `json:"thread,omitempty" jsonschema:"Show this message's thread"`
}

func (s *server) addInbox() {
	tool[inboxArgs]{
		name: "inbox", description: "Read your mail. A message stays until acknowledged; a reply closes a request.",
		run: runInbox,
	}.addTo(s)
}

func runInbox(ctx context.Context, c *caller, args inboxArgs) (string, error) {
	wait, err := parseWait(args.Wait)
	if err != nil {
		return "", err
	}
	var closed, mail string
	if len(args.Ack) > 0 {
		if closed, err = ask(ctx, c, proto.OpAck, proto.MessagesRequest{IDs: args.Ack}, render.AckReply); err != nil {
			return "", err
		}
	}
	switch letters := (proto.LettersRequest{Thread: args.Thread, Sent: args.Sent}); {
	case args.Thread != "":
		mail, err = ask(ctx, c, proto.OpLetters, letters, render.Thread)
	case args.Sent:
		mail, err = ask(ctx, c, proto.OpLetters, letters, render.LettersReply)
	default:
		mail, err = read(ctx, c, proto.InboxRequest{Wait: wait, Unshown: wait.Duration > 0, After: args.After})
	}
	return paragraphs(closed, mail), err
}

func read(ctx context.Context, c *caller, request proto.InboxRequest) (string, error) {
	reply, err := client.Call(ctx, c.Client, proto.OpInbox, request)
	if proto.HasCode(err, proto.CodeTimeout) {
		return fmt.Sprintf("No new mail came in %s.", request.Wait), nil
	} else if err != nil {
		return "", err
	}
	// Clients cut long results short, and what was cut must not count as shown.
	const pageBytes = 10_100 // With the last line, under 10 KiB.
	text, shown := inbox.Page(reply.Messages, pageBytes, pageBytes)
	switch last := len(shown.IDs) - 1; {
	case last < 0:
		return render.InboxReply(reply), nil
	case shown.Seen > 0 && last == 0 && request.After == "":
		text = paragraphs(text, "There is more. Call inbox again.")
	case shown.Seen > 0:
		text = paragraphs(text, fmt.Sprintf("There is more. Call inbox with after=%s.", append([]proto.MessageID{request.After}, shown.IDs...)[last]))
	case reply.More || len(shown.IDs) < len(reply.Messages):
		text = paragraphs(text, fmt.Sprintf("There is more. Call inbox with after=%s.", shown.IDs[last]))
	}
	_, err = client.Call(ctx, c.Client, proto.OpShown, shown)
	return text, err
}
