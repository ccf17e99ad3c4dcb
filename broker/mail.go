package broker

import (
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

func (c *call) inbox(request proto.InboxRequest) (reply proto.InboxReply, err error) {
	c.syncCluster()
	if !request.Idle {
		c.touch()
	}
	name, err := query(c.services, func(v state.View) (proto.Name, error) { return v.Speaker(c.who) })
	if err != nil {
		return reply, err
	}
	var refusal error
	arrived, err := c.await(waitSpec{topic: name, limit: request.Wait.Duration, idle: request.Idle}, func(v state.View) bool {
		reply, refusal = v.Inbox(c.who, request)
		return refusal != nil || len(reply.Messages) > 0
	})
	switch {
	case err != nil:
		return reply, err
	case !arrived && request.Wait.Duration > 0:
		return reply, proto.Errorf(proto.CodeTimeout, "no mail came for %s within %s", name, request.Wait).WithHint("Wait again:  baton inbox --wait 10m")
	}
	return reply, refusal
}

// send also records the operator's mail that a killed broker stored, and may not have recorded.
func (c *call) send(request proto.SendRequest) (proto.SendReply, error) {
	reply, err := decide(c, func(tx *state.Tx) (proto.SendReply, error) { return tx.Send(c.who, request) })
	if err == nil && c.replayed && c.who.Operator {
		var message proto.Message
		c.read(func(v state.View) { message = v.Message(reply.ID) })
		c.logFailure("keeping a session record", c.recordMail(message, reply.Recipients))
	}
	return reply, err
}
