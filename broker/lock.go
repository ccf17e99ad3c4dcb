package broker

import (
	"cmp"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

func (c *call) lock(request proto.LockRequest) (proto.Lock, error) {
	if err := cmp.Or(c.localOnly("take a lock"), c.noticeDeaths()); err != nil {
		return proto.Lock{}, err
	}
	if !launch.Alive(request.Process) {
		return proto.Lock{}, proto.Errorf(proto.CodeInvalid, "the broker cannot see the process that is to hold the lock").WithHint("Run it outside any sandbox or container.")
	}
	var ancestors []proto.Process
	for ancestor := range launch.Ancestors(request.Process.PID) {
		ancestors = append(ancestors, ancestor.Process)
	}
	if _, err := c.decideNoReply(func(tx *state.Tx) error { return tx.Lock(c.who, request, ancestors) }); err != nil {
		return proto.Lock{}, err
	}
	var own, head proto.Lock
	limit := cmp.Or(request.Wait, &proto.Duration{Duration: forever}).Duration
	_, err := c.await(waitSpec{topic: commit.AnyChange, limit: limit}, func(v state.View) bool {
		own, head = v.LockOf(request.Name, request.Process)
		return own.Held || own.Name == ""
	})
	if err != nil || own.Held {
		return own, err
	}
	err = c.loop.Change(c.ctx, func(tx *state.Tx) {
		tx.FreeLocks(func(lock proto.Lock) bool { return lock.Name == own.Name && lock.Process == own.Process })
	})
	return proto.Lock{}, cmp.Or[error](err, proto.Errorf(proto.CodeTimeout, "timed out: %s holds %s, for %s", head.Agent, head.Name, head.Command).
		WithHint("Wait longer, or leave out --wait."))
}
