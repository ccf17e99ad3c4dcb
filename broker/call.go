package broker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// freshWithin is how long a read waits for the cluster, before it answers from
// the last known state. It is well inside the time that a hook waits.
const freshWithin = time.Second

// call is one request being served.
type call struct {
	*Broker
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

// route serves one operation.
type route func(*call) (json.RawMessage, error)

func serve[Request, Reply any](routes map[string]route, op proto.Op[Request, Reply], handle func(*call, Request) (Reply, error)) {
	routes[string(op)] = func(c *call) (json.RawMessage, error) {
		var request Request
		if err := decodeStrictly(c.request.Args, &request); err != nil {
			return nil, err
		}
		reply, err := handle(c, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply)
	}
}

func decodeStrictly[T any](data []byte, into *T) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		err = errors.New("there is more after the first value")
	}
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "the request is malformed: %s", proto.OneLine(err.Error(), 300)).
			WithHint("Send one JSON object, as docs/protocol.md describes.")
	}
	return nil
}

func (b *Broker) receive(g *gate, message *nats.Msg) {
	name, op, _ := strings.Cut(strings.TrimPrefix(message.Subject, proto.SubjectPrefix), ".")
	caller := proto.Caller(name)
	// NATS does not check reply subjects, so a caller could name another's.
	if !strings.HasPrefix(message.Reply, caller.ReplyPrefix()+".") {
		return
	}
	c := &call{Broker: b, caller: caller, present: func() bool { return g.listening(message.Reply) }}
	result, err := c.dispatch(op, message.Data)
	if err == nil && len(result) > proto.MaxRequestBytes-64 {
		err = proto.Errorf(proto.CodeLimit, "the reply is over the limit of %d MiB", proto.MaxRequestBytes>>20).WithHint("Ask for less at once.")
	}
	body := slices.Concat([]byte(`{"result":`), result, []byte("}"))
	if err != nil {
		if b.ctx.Err() != nil {
			return // The client asks the next broker.
		}
		failure := *proto.AsError(err)
		failure.Hint = cmp.Or(failure.Hint, "If the cause is not clear, look further:  baton doctor")
		body, _ = json.Marshal(proto.Response{Error: &failure}) // An Error always encodes.
	}
	if err := message.Respond(body); err != nil {
		b.log.Warn("a reply was not sent", "op", op, "error", err)
	}
}

func (c *call) dispatch(op string, body []byte) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.log.Error("a request failed", "op", op, "cause", cause, "stack", string(debug.Stack()))
			err = proto.Errorf(proto.CodeFailed, "the broker failed on this request").
				WithHint("This is a fault in Baton. Please report it with the end of %s", c.folder.path("broker.log"))
		}
	}()
	c.lastCall.Store(time.Now().UnixNano())
	handle := c.routes[op]
	if handle == nil {
		nearest, _ := proto.Nearest(proto.OneLine(op, 40), slices.Sorted(maps.Keys(c.routes)))
		return nil, proto.Errorf(proto.CodeNotFound, "there is no operation %q", proto.OneLine(op, 40)).WithHint("The nearest is %s.", nearest)
	}
	if err := decodeStrictly(body, &c.request); err != nil {
		return nil, err
	}
	if len(c.request.ID) > proto.MaxNameBytes {
		return nil, proto.Errorf(proto.CodeLimit, "the request's id is over the limit of %d bytes", proto.MaxNameBytes).WithHint("Use a UUID.")
	}
	c.settings.refresh()
	if err := c.identify(op); err != nil {
		return nil, err
	}
	c.request.Args = c.folder.issuer.redactArguments(c.request.Args)
	return handle(c)
}

// decide commits a request's own decision, once however often it is sent.
func decide[Reply any](c *call, decision func(*state.Tx) (Reply, error)) (Reply, error) {
	return decideWithin(c.ctx, c, &job{confirm: c.store.Cluster != nil}, decision)
}

func decideWithin[Reply any](ctx context.Context, c *call, j *job, decision func(*state.Tx) (Reply, error)) (Reply, error) {
	c.lookout.noteCall(c.who.Session)
	var decided, reply Reply
	j.receipt = c.receipt()
	j.decide = func(tx *state.Tx) (err error) { decided, err = decision(tx); return err }
	j.reply = func() (json.RawMessage, error) { return json.Marshal(decided) }
	if err := c.submit(ctx, j); err != nil {
		return reply, err
	}
	if c.replayed = j.replayed != nil; c.replayed {
		err := json.Unmarshal(j.replayed, &reply)
		return reply, err
	}
	return decided, nil
}

// act is decide for an operation with nothing to reply.
func (c *call) act(decision func(*state.Tx) error) (proto.None, error) {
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
	c.freshen()
	c.read(func(v state.View) {
		if _, c.replayed = v.Receipt(c.receipt()); !c.replayed {
			err = check(v)
		}
	})
	return err
}

// look answers a request that changes nothing.
func look[Reply any](c *call, answer func(state.View) (Reply, error)) (Reply, error) {
	c.freshen()
	c.touch()
	return query(c.Broker, answer)
}

// freshen brings the state up to the cluster's, if that can be done quickly.
func (c *call) freshen() {
	if _, stale := c.ledger.position(); c.store.Cluster != nil && stale == nil {
		ctx, cancel := context.WithTimeout(c.ctx, freshWithin)
		defer cancel()
		_ = c.change(ctx, func(*state.Tx) {}) // Status says when the state is stale.
	}
}

// touch notes that the caller is at work.
func (c *call) touch() {
	c.lookout.noteCall(c.who.Session)
	c.renewLease()
}

// renewLease does its best: a read does not fail for want of that.
func (c *call) renewLease() {
	var due bool
	c.read(func(v state.View) { due = v.TouchDue(c.who) })
	if _, stale := c.ledger.position(); due && stale == nil {
		ctx, cancel := context.WithTimeout(c.ctx, freshWithin)
		defer cancel()
		_ = c.change(ctx, func(tx *state.Tx) { tx.Touch(c.who) })
	}
}

// waiting says what a request waits for.
type waiting struct {
	topic proto.Name
	limit time.Duration
	// idle keeps the wait from counting as the session's activity.
	idle bool
}

const forever = 1<<63 - 1

// await reports whether the condition came to hold before the time was up or the
// client went away. It is woken by commits; its pulse only renews the lease.
func (c *call) await(w waiting, holds func(state.View) bool) (held bool, err error) {
	var grain time.Duration
	check := func() { c.read(func(v state.View) { held, grain = holds(v), v.Grain() }) }
	if check(); held || w.limit <= 0 {
		return held, nil
	}
	woken, stop := c.listeners.listen(w.topic)
	defer stop()
	timeUp, pulse := time.NewTimer(w.limit), time.NewTicker(min(grain, 2*time.Second))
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
