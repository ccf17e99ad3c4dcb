package broker

import (
	"context"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// editPhase is when a change is judged.
type editPhase int

const (
	asking editPhase = iota
	editing
	committing
)

func (c *call) check(request proto.EditRequest) (proto.EditReply, error) {
	c.syncCluster()
	edit, err := c.examine(request, asking)
	if err != nil {
		return proto.EditReply{}, err
	}
	c.touch()
	return query(c.services, func(v state.View) (proto.EditReply, error) { return v.Check(c.who, edit) })
}

func (c *call) edit(request proto.EditRequest) (proto.EditReply, error) {
	return c.enforce(request, editing, (*state.Tx).Edit)
}

func (c *call) commit(request proto.EditRequest) (proto.EditReply, error) {
	return c.enforce(request, committing, (*state.Tx).Commit)
}

// enforce judges a change. When the journal cannot be written nothing is granted,
// but the last known claims still hold.
func (c *call) enforce(request proto.EditRequest, at editPhase, judge func(*state.Tx, state.Who, state.Edit) (proto.EditReply, error)) (proto.EditReply, error) {
	edit, err := c.examine(request, at)
	if err != nil || edit.Empty() {
		return proto.EditReply{}, err
	}
	if _, err = c.loop.Position(); err == nil {
		ctx := c.ctx
		if c.loop.Clustered() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, freshWithin)
			defer cancel()
		}
		var reply proto.EditReply
		reply, err = decideWithin(ctx, c, &commit.Job{}, func(tx *state.Tx) (proto.EditReply, error) { return judge(tx, c.who, edit) })
		if err == nil || proto.IsRefusal(err) || proto.HasCode(err, proto.CodeLimit) || c.ctx.Err() != nil {
			return reply, err
		}
	}
	// A caller with no session is asked about claims only, as the operator is.
	asker := state.Who{Operator: c.who.Session == "", Session: c.who.Session}
	reply, refusal := query(c.services, func(v state.View) (proto.EditReply, error) { return v.Check(asker, edit) })
	if refusal != nil && c.who.Operator {
		reply.Warnings, refusal = []string{refusal.Error()}, nil
	}
	reply.Warnings = append(reply.Warnings, "Baton judged this by the last known claims, and recorded nothing: "+err.Error())
	return reply, refusal
}
