package faults_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// noise is text that compresses poorly, as a record's size depends on that.
func noise(size int) string {
	raw := make([]byte, size/2+1)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(raw)
	return hex.EncodeToString(raw)[:size]
}

func try[Request, Reply any](t *testing.T, c *client.Client, op proto.Op[Request, Reply], request Request) error {
	_, err := client.Call(t.Context(), c, op, request)
	return err
}

func requireOverLimit(t *testing.T, err error, named string) {
	t.Helper()
	require.True(t, proto.HasCode(err, proto.CodeLimit), "%v", err)
	assert.Contains(t, strings.ReplaceAll(err.Error(), ",", ""), named)
}

func TestSizesAtAndPastTheirLimits(t *testing.T) {
	r := newRepo(t)
	r.Configure(`soften_after = "100h"` + "\n" + `yield_after = "100h"` + "\n" + `stall_after = "100h"` + "\n" + `lease = "100h"`)
	c := r.Dial(r.Join("auth", "--read-only"))
	claimAll := func(zones ...proto.Zone) error { return try(t, c, proto.OpClaim, proto.ClaimRequest{Zones: zones}) }
	numbered := func(n int) (names []string) {
		for i := range n {
			names = append(names, fmt.Sprint("f", i))
		}
		return names
	}
	for _, limit := range []struct {
		name, named string
		edge        int
		try         func(size int) error
	}{
		{"message", "64 KiB", proto.MaxMessageBytes, func(size int) error {
			// JSON spells each of these in six bytes.
			return try(t, c, proto.OpSend, proto.SendRequest{To: "operator", Body: strings.Repeat("<", size)})
		}},
		{"note", "256 KiB", proto.MaxNoteBytes, func(size int) error {
			// With a carriage return, the original is stored beside the text.
			head := handoverNote + "\r\n"
			return try(t, c, proto.OpCheckpoint, proto.CheckpointRequest{NoteInput: proto.NoteInput{File: []byte(head + noise(size-len(head)))}})
		}},
		{"zones", "1000", proto.MaxZonesPerAsk, func(size int) error {
			var zones []proto.Zone
			for _, name := range numbered(size) {
				zones = append(zones, proto.Zone(name))
			}
			return claimAll(zones...)
		}},
		{"zone", "1024", proto.MaxZoneBytes, func(size int) error { return claimAll(proto.Zone(strings.Repeat("abcdefghi/", 200)[:size])) }},
		{"brace choices", "64", proto.MaxBraceChoices, func(size int) error { return claimAll(proto.Zone("{" + strings.Join(numbered(size), ",") + "}")) }},
		{"reason", "4096", proto.MaxLineBytes, func(size int) error {
			return try(t, c, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"lib/"}, Why: noise(size)})
		}},
		{"name", "64", proto.MaxNameBytes, func(size int) error {
			return try(t, c, proto.OpJoin, proto.JoinRequest{Agent: proto.Name(noise(size)), ReadOnly: true})
		}},
	} {
		t.Log(limit.name)
		before := r.Status().Broker.Seq
		requireOverLimit(t, limit.try(limit.edge+1), limit.named)
		assert.Equal(t, before, r.Status().Broker.Seq, "a refusal changes nothing")
		require.NoError(t, limit.try(limit.edge))
	}

	before := r.Status().Broker.Seq
	requireOverLimit(t, try(t, c, proto.OpSend, proto.SendRequest{Body: strings.Repeat("x", proto.MaxRequestBytes)}), "8 MiB")
	var long []proto.Zone
	for _, name := range numbered(proto.MaxZonesPerAsk) {
		long = append(long, proto.Zone("long/"+name))
	}
	requireOverLimit(t, try(t, c, proto.OpClaim, proto.ClaimRequest{Zones: long, Why: noise(proto.MaxLineBytes)}), "one journal record")
	assert.Equal(t, before, r.Status().Broker.Seq)
	refused(t, r, proto.CodeFailed, "release", "--agent", "auth", "long/f0")
	killBroker(t, r)
	assert.Len(t, briefOf(r, "auth").Note.Original, proto.MaxNoteBytes)
}

func TestAFullInbox(t *testing.T) {
	t.Parallel()
	for named, body := range map[string]string{"10000": "x", "16 MiB": strings.Repeat("x", proto.MaxMessageBytes)} {
		t.Run(named, func(t *testing.T) {
			r := newRepo(t)
			auth, operator := r.Dial(r.Join("auth", "--read-only")), r.Dial("")
			send := func() error { return try(t, operator, proto.OpSend, proto.SendRequest{To: "auth", Body: body}) }
			room := min(proto.MaxUnreadMessages, proto.MaxUnreadBytes/len(body))
			const senders = 16
			var sending sync.WaitGroup
			for range senders {
				sending.Go(func() {
					for range room / senders {
						assert.NoError(t, send())
					}
				})
			}
			sending.Wait()
			requireOverLimit(t, send(), named)

			read := 0
			for page, after := (proto.InboxReply{More: true}), proto.MessageID(""); page.More; after = page.Messages[len(page.Messages)-1].ID {
				page = must(t, auth, proto.OpInbox, proto.InboxRequest{After: after})
				for _, mail := range page.Messages {
					read++
					require.EqualValues(t, fmt.Sprint("m", read), mail.ID)
				}
			}
			assert.Equal(t, room, read)
			must(t, auth, proto.OpAck, proto.MessagesRequest{IDs: []proto.MessageID{"m1"}})
			assert.NoError(t, send())
		})
	}
}
