package broker

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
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

// openToStrangers are the operations for a hook's caller that has no session yet.
var openToStrangers = []string{string(proto.OpClientStart), string(proto.OpJoin), string(proto.OpStatus)}

// identify settles as whom a request acts.
func (c *call) identify(op string) error {
	origin := c.request.Origin
	local := c.caller == proto.CallerOperator || c.caller == proto.CallerHook
	if origin != nil && !local {
		return proto.Errorf(proto.CodeForbidden, "a session can speak only as itself").WithHint("Leave out the origin.")
	}
	if server.IsRemote(c.caller) {
		c.request.Dir = ""
	}
	if c.request.Dir != "" && !filepath.IsAbs(c.request.Dir) {
		return proto.Errorf(proto.CodeInvalid, "the request's dir is not an absolute path").WithHint("Give the whole path, or leave it out.")
	}
	c.presented = server.SessionOf(c.caller)
	c.who.Session = c.presented
	if origin != nil {
		if err := c.resolve(*origin); err != nil {
			return err
		}
	}
	switch {
	case c.who.Session != "":
	case c.caller == proto.CallerOperator:
		c.who.Operator = true
	case c.caller == proto.CallerHook && slices.Contains(openToStrangers, op):
	case c.caller == proto.CallerHook && op == string(proto.OpEdit) && c.status().Stale != "":
		// No session can be made for a client now, but the claims still hold for it.
	case strings.HasPrefix(string(c.caller), server.RemoteAgent) && op == string(proto.OpJoin):
	default:
		return proto.Errorf(proto.CodeUnauthorized, "this caller has no session yet").WithHint("Join first:  baton join NAME")
	}
	return nil
}

func (c *call) resolve(origin proto.Origin) error {
	valid := origin.Token == "" || c.folder.tokens.Issued(origin.Token) && server.SessionOf(origin.Token.Caller()) != ""
	if valid {
		c.presented = server.SessionOf(origin.Token.Caller())
	}
	var first proto.Process
	c.read(func(v state.View) {
		c.who.Session = v.Resolve(origin, c.presented)
		first = v.OtherProcess(origin)
	})
	c.who.Subagent = origin.Subagent || first.PID != 0 && launch.Alive(first)
	// A client's binding outranks its environment, which may hold another project's token.
	if !valid && c.who.Session == "" && origin.Conversation == "" {
		return proto.Errorf(proto.CodeUnauthorized, "%s was not issued by this repository's broker", proto.EnvSession).
			WithHint("Unset it, and join:  unset %s; eval \"$(baton join NAME)\"", proto.EnvSession)
	}
	return nil
}

// localOnly refuses a caller over TCP whatever would run or write something here.
func (c *call) localOnly(what string) error {
	if !server.IsRemote(c.caller) {
		return nil
	}
	return proto.Errorf(proto.CodeForbidden, "an agent that connects over TCP cannot %s", what).
		WithHint(`Ask for it:  baton send operator --request "..."`)
}

func (c *call) operatorOnly(what string) (err error) {
	c.read(func(v state.View) { err = v.OperatorOnly(c.who, what) })
	return err
}

// session is the caller's session, live or not; it is zero for the operator.
func (c *call) session() (session proto.Session) {
	c.read(func(v state.View) { session, _ = v.Session(c.who) })
	return session
}
