package broker

import (
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

func (c *call) turnEnd(proto.None) (proto.TurnEndReply, error) {
	return decide(c, func(tx *state.Tx) (proto.TurnEndReply, error) { return tx.TurnEnd(c.who) })
}
