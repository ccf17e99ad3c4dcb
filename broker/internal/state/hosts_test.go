package state

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

// onlooker is the broker of another host, whose clock is off.
type onlooker struct {
	*world
	skew  time.Duration
	awake time.Time
	heard RemoteLastSeen
	read  int
}

func newOnlooker(w *world, skew time.Duration) *onlooker {
	return &onlooker{world: w, skew: skew, awake: w.view.Now.Add(skew), heard: RemoteLastSeen{}}
}

// tick catches up with the journal, and lets time pass while the first host is silent.
func (o *onlooker) tick(d time.Duration) {
	for ; o.read < len(o.trail); o.read++ {
		var entry Entry
		require.NoError(o.t, json.Unmarshal(o.trail[o.read], &entry))
		o.heard.Record(entry, o.view.Now.Add(o.skew))
	}
	o.view.Now = o.view.Now.Add(d)
	view := o.view
	view.Host, view.Now, view.Awake = "there", view.Now.Add(o.skew), o.awake
	tx := &Tx{View: view, NewID: o.id, LastSeen: o.heard}
	tx.Tick(nil)
	tx.Settle()
}

func TestAnotherHostTimesSilenceByItsOwnClock(t *testing.T) {
	for _, skew := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		t.Run(fmt.Sprint(skew), func(t *testing.T) {
			w := newWorld(t)
			there := newOnlooker(w, skew)
			there.tick(2 * time.Hour)
			auth, api, receiver := w.join("auth", 0), w.join("api", 0), w.join("receiver", 0)
			w.hold(auth, "lib/")
			_, err := w.claim(api, proto.ClaimRequest{Zones: []proto.Zone{"lib/a.go"}, Hard: true, Wait: span(25 * time.Minute)})
			require.NoError(t, err)
			_, err = w.handOver(w.join("giver", 0), proto.HandoverRequest{To: "receiver"}, "changed")
			require.NoError(t, err)

			there.tick(9 * time.Minute)
			assert.Equal(t, proto.Hard, w.mode("auth", "lib/"))
			assert.Len(t, w.view.claims.Waiters(), 1)
			_, err = w.accept(receiver)
			require.NoError(t, err)

			w.do(func(tx *Tx) { tx.Touch(auth) })
			there.tick(29 * time.Minute)
			assert.Equal(t, proto.Hard, w.mode("auth", "lib/"))
			assert.Empty(t, w.view.claims.Waiters())

			there.tick(2 * time.Minute)
			assert.Equal(t, proto.Soft, w.mode("auth", "lib/"))
			assert.NoError(t, w.view.Working(auth), "only its own host ends a session")
		})
	}
}

func TestAStartOnASilentHostKeepsNoClaimForEver(t *testing.T) {
	w := newWorld(t)
	there := newOnlooker(w, 0)
	there.tick(2 * time.Hour)
	must(w, func(tx *Tx) (proto.SpawnReply, error) {
		return tx.Spawn(operator, SpawnPlan{SpawnRequest: proto.SpawnRequest{Agent: "auth", Claims: []proto.Zone{"lib/"}}, Place: treeOf("auth")})
	})
	there.tick(29 * time.Minute)
	assert.Equal(t, proto.Hard, w.mode("auth", "lib/"))
	there.tick(2 * time.Minute)
	assert.Equal(t, proto.Soft, w.mode("auth", "lib/"))
}
