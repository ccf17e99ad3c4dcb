package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func TestOnlyAReplyThatReachesTheAskerClosesARequest(t *testing.T) {
	w := newWorld(t)
	auth, api := w.join("auth", 0), w.join("api", 0)
	send := func(who Who, request proto.SendRequest) proto.MessageID {
		return must(w, func(tx *Tx) (proto.SendReply, error) { return tx.Send(who, request) }).ID
	}
	id := send(auth, proto.SendRequest{To: "api", Body: "Which port?", Request: true})
	send(api, proto.SendRequest{To: "operator", Body: "Do you know?", ReplyTo: id})
	require.Equal(t, []string{"Which port?"}, w.mail("api"))
	send(api, proto.SendRequest{To: "auth", Body: "8080", ReplyTo: id})
	require.Empty(t, w.mail("api"))
}

func TestASenderHearsThatTheReceiverIsParkedForAPerson(t *testing.T) {
	w := newWorld(t)
	_, err := w.handOver(w.join("auth", 0), proto.HandoverRequest{When: proto.WhenLater}, "a")
	require.NoError(t, err)
	reply := must(w, func(tx *Tx) (proto.SendReply, error) {
		return tx.Send(operator, proto.SendRequest{To: "auth", Body: "Which port?"})
	})
	require.Equal(t, []string{"auth is parked; the message waits until a person resumes it."}, reply.Warnings)
}

func TestAClaimThatWaitedStillHardensOnEdit(t *testing.T) {
	w := newWorld(t)
	auth, api := w.join("auth", 0), w.join("api", 0)
	w.hold(auth, "src/")
	request := proto.ClaimRequest{Zones: []proto.Zone{"src/"}, HardenOnEdit: true, Wait: span(time.Minute)}
	require.True(t, must(w, func(tx *Tx) (Claimed, error) { return tx.Claim(api, "wait", request) }).Queued)
	must(w, func(tx *Tx) (proto.ReleaseReply, error) { return tx.Release(auth, proto.ReleaseRequest{All: true}) })
	must(w, func(tx *Tx) (proto.ClaimReply, error) { return tx.EndWait(api, "wait", request) })
	_, err := w.edit(api, treeOf("api"), "src/a.go")
	require.NoError(t, err)
	require.Equal(t, proto.Hard, w.mode("api", "src/"))
}

func TestAnAskerHearsWhenItsRequestIsParkedUnanswered(t *testing.T) {
	w := newWorld(t)
	auth, api := w.join("auth", 0), w.join("api", 0)
	must(w, func(tx *Tx) (proto.SendReply, error) {
		return tx.Send(api, proto.SendRequest{To: "auth", Body: "Which port?", Request: true})
	})
	_, err := w.handOver(auth, proto.HandoverRequest{When: proto.WhenLater}, "a")
	require.NoError(t, err)
	require.Equal(t, []string{"auth ended before answering your request m1. It waits for the next generation."}, w.mail("api"))
}
