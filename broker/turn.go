package broker

import (
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

func (c *call) turnEnd(proto.None) (proto.TurnEndReply, error) {
	reply, err := decide(c, func(tx *state.Tx) (proto.TurnEndReply, error) { return tx.TurnEnd(c.who) })
	// Even a journal that cannot be written is no reason not to save.
	var roots []string
	c.read(func(v state.View) { roots = v.Trees(c.who) })
	for _, root := range roots {
		c.autosave(c.who.Session, root)
	}
	return reply, err
}
