package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// Two agents collide on a claim, and one asks the other by mail.
func Example() {
	ctx := context.Background()
	repository := must(os.MkdirTemp("", "shop"))
	defer os.RemoveAll(repository)
	must(exec.Command("git", "init", repository).Output())
	defer must(broker.Open(ctx, broker.Options{Dir: repository})).Close()

	operator := must(client.Dial(ctx, client.Options{Dir: repository}))
	defer operator.Close()
	join := func(request proto.JoinRequest) *client.Client {
		joined := must(client.Call(ctx, operator, proto.OpJoin, request))
		return must(client.Dial(ctx, client.Options{Dir: repository, Token: joined.Session}))
	}
	auth, api := join(proto.JoinRequest{Agent: "auth"}), join(proto.JoinRequest{Agent: "api", ReadOnly: true})
	defer auth.Close()
	defer api.Close()

	must(client.Call(ctx, auth, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"src/auth/"}, Hard: true}))
	_, err := client.Call(ctx, api, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"src/auth/token.go"}})
	holder := proto.AsError(err).Conflicts[0].Claim.Agent
	must(client.Call(ctx, api, proto.OpSend, proto.SendRequest{To: proto.Address(holder), Body: "May I have token.go?", Request: true}))

	for _, mail := range must(client.Call(ctx, auth, proto.OpInbox, proto.InboxRequest{})).Messages {
		fmt.Println(mail.Kind, "from", mail.From+":", mail.Body)
	}
	// Output: request from api: May I have token.go?
}
