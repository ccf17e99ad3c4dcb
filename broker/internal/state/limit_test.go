package state

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func TestTheLimitOfClaims(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	auth := w.join("auth", 0)
	for batch := range proto.MaxClaims / proto.MaxZonesPerAsk {
		zones := make([]proto.Zone, proto.MaxZonesPerAsk)
		for i := range zones {
			zones[i] = proto.Zone(fmt.Sprintf("%d/%d", batch, i))
		}
		w.hold(auth, zones...)
	}
	oneMore := proto.ClaimRequest{Zones: []proto.Zone{"more"}}
	_, err := w.claim(auth, oneMore)
	require.Equal(t, proto.CodeLimit, codeOf(err))
	assert.Regexp(t, "100,?000", err.Error())
	w.hold(auth, "0/0")
	_, err = w.edit(auth, treeOf("auth"), "more")
	require.NoError(t, err, "an edit is allowed, though it takes no claim")
	assert.Equal(t, proto.MaxClaims, w.view.claims.Len())

	must(w, func(tx *Tx) (proto.ReleaseReply, error) {
		return tx.Release(auth, proto.ReleaseRequest{Zones: []proto.Zone{"0/0"}})
	})
	_, err = w.claim(auth, oneMore)
	assert.NoError(t, err)
}

func TestTheLimitOfLiveAgents(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var last Who
	for i := range proto.MaxLiveAgents {
		last = w.join(proto.Name(fmt.Sprint("agent", i)), 0)
	}
	_, err := try(w, func(tx *Tx) (Joined, error) {
		return tx.Join(operator, proto.JoinRequest{Agent: "more"}, treeOf("more"), proto.Process{})
	})
	require.Equal(t, proto.CodeLimit, codeOf(err))
	assert.Regexp(t, "10,?000", err.Error())

	must(w, func(tx *Tx) (proto.LeaveReply, error) { return tx.Leave(last, CheckedNote{}) })
	w.join("more", 0)
}
