package broker

import (
	"cmp"
	"slices"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

func (c *call) claim(request proto.ClaimRequest) (proto.ClaimReply, error) {
	var warnings []string
	var err error
	if request.Zones, warnings, err = c.zones(request.Zones, true); err != nil {
		return proto.ClaimReply{}, err
	}
	id := c.request.ID
	if request.Wait.Duration > 0 {
		// The queue is shared, and two callers may number their requests alike.
		id = proto.RequestID(string(c.who.Session) + "-" + cmp.Or(string(id), commit.NewID()))
	}
	claimed, err := decide(c, func(tx *state.Tx) (state.Claimed, error) { return tx.Claim(c.who, id, request) })
	if err == nil && claimed.Queued {
		claimed.ClaimReply, err = c.awaitClaim(id, request)
	}
	claimed.Warnings = slices.Concat(warnings, claimed.Warnings, c.staleWarnings(claimed.Claims))
	return claimed.ClaimReply, err
}

func (c *call) awaitClaim(id proto.RequestID, request proto.ClaimRequest) (proto.ClaimReply, error) {
	served := func(v state.View) bool { return !v.Waiting(id) }
	if _, err := c.await(waitSpec{topic: c.session().Agent, limit: request.Wait.Duration}, served); err != nil {
		return proto.ClaimReply{}, err
	}
	var reply proto.ClaimReply
	var refusal error
	if err := c.loop.Change(c.ctx, func(tx *state.Tx) { reply, refusal = tx.EndWait(c.who, id, request) }); err != nil {
		return proto.ClaimReply{}, err
	}
	return reply, refusal
}

func (c *call) release(request proto.ReleaseRequest) (proto.ReleaseReply, error) {
	var err error
	if request.Zones, _, err = c.zones(request.Zones, false); err != nil {
		return proto.ReleaseReply{}, err
	}
	return decide(c, func(tx *state.Tx) (proto.ReleaseReply, error) { return tx.Release(c.who, request) })
}
