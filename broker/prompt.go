package broker

import (
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

func (c *call) prompt(request proto.PromptRequest) (proto.None, error) {
	return c.decideNoReply(func(tx *state.Tx) error { return tx.Prompt(c.who, request.Text) })
}
