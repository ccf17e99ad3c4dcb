package broker

import (
	"context"
	"encoding/json"
	"time"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// freshWithin is how long a read waits for the cluster, before it answers from
// the last known state. It is well inside the time that a hook waits.
const freshWithin = time.Second

// call is one request being served.
type call struct {
	*services
	request proto.Request
	caller  proto.Caller
	who     state.Who
	// presented is the session whose token came with the request.
	presented proto.SessionID
	// present reports whether the client still waits for the reply.
	present func() bool
	// replayed is set once decide has found that this request was applied before.
	replayed bool
}

// decide commits a request's own decision, once however often it is sent.
func decide[Reply any](c *call, decision func(*state.Tx) (Reply, error)) (Reply, error) {
	return decideWithin(c.ctx, c, &commit.Job{Confirm: c.loop.Clustered()}, decision)
}

func decideWithin[Reply any](ctx context.Context, c *call, j *commit.Job, decision func(*state.Tx) (Reply, error)) (Reply, error) {
	c.radar.NoteCall(c.who.Session)
	var decided, reply Reply
	j.Receipt = c.receipt()
	j.Decide = func(tx *state.Tx) (err error) { decided, err = decision(tx); return err }
	j.Reply = func() (json.RawMessage, error) { return json.Marshal(decided) }
	if err := c.loop.Submit(ctx, j); err != nil {
		return reply, err
	}
	if c.replayed = j.Replayed != nil; c.replayed {
		err := json.Unmarshal(j.Replayed, &reply)
		return reply, err
	}
	return decided, nil
}

// decideNoReply is decide for an operation with nothing to reply.
func (c *call) decideNoReply(decision func(*state.Tx) error) (proto.None, error) {
	return decide(c, func(tx *state.Tx) (proto.None, error) { return proto.None{}, decision(tx) })
}

func (c *call) receipt() string {
	if c.request.ID == "" {
		return ""
	}
	return string(c.caller) + " " + string(c.request.ID)
}

// precheck refuses early what decide would refuse, to spare slow or lasting
// preparations. A request that has been applied already passes.
func (c *call) precheck(check func(state.View) error) (err error) {
	c.syncCluster()
	c.read(func(v state.View) {
		if _, c.replayed = v.Receipt(c.receipt()); !c.replayed {
			err = check(v)
		}
	})
	return err
}

// answerFromState answers a request that changes nothing.
func answerFromState[Reply any](c *call, answer func(state.View) (Reply, error)) (Reply, error) {
	c.syncCluster()
	c.touch()
	return query(c.services, answer)
}

// syncCluster brings the state up to the cluster's, if that can be done quickly.
func (c *call) syncCluster() {
	if _, stale := c.loop.Position(); c.loop.Clustered() && stale == nil {
		ctx, cancel := context.WithTimeout(c.ctx, freshWithin)
		defer cancel()
		_ = c.loop.Change(ctx, func(*state.Tx) {}) // Status says when the state is stale.
	}
}

// touch notes that the caller is at work.
func (c *call) touch() {
	c.radar.NoteCall(c.who.Session)
	c.renewLease()
}

// renewLease does its best: a read does not fail for want of that.
func (c *call) renewLease() {
	var due bool
	c.read(func(v state.View) { due = v.TouchDue(c.who) })
	if _, stale := c.loop.Position(); due && stale == nil {
		ctx, cancel := context.WithTimeout(c.ctx, freshWithin)
		defer cancel()
		_ = c.loop.Change(ctx, func(tx *state.Tx) { tx.Touch(c.who) })
	}
}

// waitSpec says what a request waits for.
type waitSpec struct {
	topic proto.Name
	limit time.Duration
	// idle keeps the wait from counting as the session's activity.
	idle bool
}

const forever = 1<<63 - 1

// await reports whether the condition came to hold before the time was up or the
// client went away. It is woken by commits; its pulse only renews the lease.
func (c *call) await(w waitSpec, holds func(state.View) bool) (held bool, err error) {
	var interval time.Duration
	check := func() { c.read(func(v state.View) { held, interval = holds(v), v.ActivityInterval() }) }
	if check(); held || w.limit <= 0 {
		return held, nil
	}
	woken, stop := c.loop.Listen(w.topic)
	defer stop()
	timeUp, pulse := time.NewTimer(w.limit), time.NewTicker(min(interval, 2*time.Second))
	defer timeUp.Stop()
	defer pulse.Stop()
	for check(); !held; check() {
		select {
		case <-woken:
		case <-pulse.C:
			if !c.present() {
				return false, nil
			}
			c.lastCall.Store(time.Now().UnixNano())
			if !w.idle {
				c.renewLease()
			}
		case <-timeUp.C:
			return false, nil
		case <-c.ctx.Done():
			return false, c.ctx.Err()
		}
	}
	return true, nil
}
