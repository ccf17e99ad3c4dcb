package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
)

// Act plays the part of the session that this process was started as.
func Act(ctx context.Context, pace time.Duration) error {
	generation, _ := strconv.Atoi(os.Getenv(proto.EnvGeneration))
	all := parts()
	i := slices.IndexFunc(all, func(p part) bool { return string(p.name) == os.Getenv(proto.EnvAgent) })
	token := proto.Token(os.Getenv(proto.EnvSession))
	if i < 0 || generation < 1 || generation > len(all[i].generations) || token == "" {
		return proto.Errorf(proto.CodeInvalid, "the demo has no part for this process").WithHint("Play it from the start:  baton demo")
	}
	session, err := client.Dial(ctx, client.Options{Dir: ".", Token: token})
	if err != nil {
		return err
	}
	defer session.Close()
	a := &actor{ctx: ctx, session: session, pace: pace}
	all[i].generations[generation-1](a)
	return a.err
}

// actor is a scripted session. After its first error every step does nothing,
// so that a script reads as a plain list of steps.
type actor struct {
	ctx     context.Context
	session *client.Client
	pace    time.Duration
	err     error
}

func (a *actor) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// call is one step of a script, which an onlooker gets time to see.
func call[Request, Reply any](a *actor, op proto.Op[Request, Reply], request Request) Reply {
	if a.err == nil {
		select {
		case <-a.ctx.Done():
		case <-time.After(a.pace):
		}
	}
	return callAtOnce(a, op, request)
}

func callAtOnce[Request, Reply any](a *actor, op proto.Op[Request, Reply], request Request) (reply Reply) {
	if a.err == nil {
		reply, a.err = client.Call(a.ctx, a.session, op, request)
	}
	return reply
}

// collide asks for a claim that must be refused, and returns who holds it.
func (a *actor) collide(claim proto.ClaimRequest) proto.Name {
	call(a, proto.OpClaim, claim)
	if !proto.HasCode(a.err, proto.CodeClaimed) {
		a.fail(fmt.Errorf("%s was granted though another agent holds it", display.List(claim.Zones)))
		return ""
	}
	holder := proto.AsError(a.err).Conflicts[0].Claim.Agent
	a.err = nil
	return holder
}

// receive waits for a message of one kind, and acknowledges all but requests.
func (a *actor) receive(kind proto.MessageKind) proto.Message {
	for after := proto.MessageID(""); a.err == nil; {
		inbox := callAtOnce(a, proto.OpInbox, proto.InboxRequest{After: after, Wait: proto.Duration{Duration: timeout}})
		for _, mail := range inbox.Messages {
			after = mail.ID
			if mail.Kind != proto.KindRequest {
				callAtOnce(a, proto.OpAck, proto.MessagesRequest{IDs: []proto.MessageID{mail.ID}})
			}
			// Mail from the page is no cue.
			if mail.Kind == kind && mail.From != proto.Operator {
				return mail.Message
			}
		}
	}
	return proto.Message{}
}

// add appends to a file, after asking as an edit hook would.
func (a *actor) add(path, text string) {
	call(a, proto.OpEdit, proto.EditRequest{Changes: []proto.Change{{Path: path}}})
	if a.err != nil {
		return
	}
	before, err := os.ReadFile(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = writeFile(path, string(before)+text)
	}
	a.fail(err)
}

func (a *actor) commit(subject string) {
	a.git("add", "-A")
	a.git("commit", "-m", subject)
}

func (a *actor) git(args ...string) {
	if a.err == nil {
		_, a.err = runGit(a.ctx, ".", os.Environ(), args...)
	}
}
