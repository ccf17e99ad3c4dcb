package broker

import (
	"os"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

func (c *call) clientEvent(request proto.EventRequest) (reply proto.EventReply, err error) {
	session, err := query(c.services, func(v state.View) (proto.Session, error) { return v.Session(c.who) })
	if err != nil {
		return reply, err
	}
	if !c.who.Subagent {
		if err := c.records.Observe(session.Agent, request.Observation); err != nil {
			return reply, err
		}
	}
	// What the transcript has by now came before this event.
	c.follow(session, false)
	session = c.session()
	var activity proto.Activity
	activity, reply.Compacted = c.noteEvent(session, request, c.who.Subagent)
	var overBudget bool
	c.read(func(v state.View) {
		overBudget = request.Call.Tool != "" && !activity.Asks() && v.OverBudget(session.ID)
	})
	recorded := len(request.Messages) > 0
	if prompted := request.Prompted || recorded; prompted || overBudget || activity.Asks() || activity != "" && activity != session.Activity {
		_, err = c.decideNoReply(func(tx *state.Tx) error {
			if tx.SetActivity(session.ID, activity); overBudget {
				tx.AtBoundary(session.ID)
			} else if prompted {
				return tx.Prompt(c.who, recorded)
			}
			return nil
		})
	}
	if err == nil && request.Command != nil {
		reply.Warnings, err = c.afterCommand(session)
	}
	if err == nil && request.Call.Tool != "" && !activity.Asks() {
		var shared []string
		shared, err = c.compareAfterTool(session)
		reply.Warnings = append(reply.Warnings, shared...)
	}
	return reply, err
}

func (c *call) clientEnd(proto.None) (proto.None, error) {
	c.takeUndelivered()
	c.follow(c.session(), true)
	return c.decideNoReply(func(tx *state.Tx) error { tx.ClientEnd(c.who); return nil })
}

func (c *call) turnEnd(seen proto.Observation) (proto.TurnEndReply, error) {
	var current bool
	session := c.session()
	c.read(func(v state.View) { current = v.KeepsRecord(session) })
	if current && !c.who.Subagent {
		c.logFailure("keeping a session record", c.records.Observe(session.Agent, seen))
		c.follow(session, true)
	}
	lastMessage := note.Bounded(seen.LastMessage, proto.MaxMessageBytes)
	reply, err := decide(c, func(tx *state.Tx) (proto.TurnEndReply, error) { return tx.TurnEnd(c.who, lastMessage) })
	// Even a journal that cannot be written is no reason not to save.
	var roots []string
	c.read(func(v state.View) { roots = v.Trees(c.who) })
	for _, root := range roots {
		c.autosave(c.who.Session, root)
		// The turn may have settled a conflict, which should then be no need.
		if conflicts := c.radar.conflicts.Load(); conflicts != nil && len(*conflicts) > 0 {
			c.radar.Owe(root)
		}
	}
	return reply, err
}

func (c *call) clientStart(request proto.ClientStartRequest) (proto.ClientStartReply, error) {
	if c.caller != proto.CallerHook {
		return proto.ClientStartReply{}, proto.Errorf(proto.CodeForbidden, "only a hook can bind a client").WithHint("Join instead:  baton join NAME")
	}
	if c.who.Subagent && c.session().Live() && c.who.Session != "" {
		self, err := answerFromState(c, func(v state.View) (proto.Self, error) { return v.Self(c.who) })
		return proto.ClientStartReply{Self: self}, err
	}
	var predecessor proto.Name
	c.read(func(v state.View) { predecessor = v.Predecessor(request.Binding) })
	if predecessor != "" && (request.Source == proto.SourceResume || request.Source == proto.SourcePrompt) {
		if err := c.awaitPredecessor(predecessor); err != nil {
			return proto.ClientStartReply{}, err
		}
	}
	// A clear leaves the last conversation and its transcript behind.
	c.takeUndelivered()
	if request.Source == proto.SourceClear {
		for _, session := range c.followed() {
			c.follow(session, session.Binding.Process == request.Binding.Process)
		}
	}
	if info, err := os.Stat(request.Binding.Transcript); err == nil {
		request.Binding.Counted = info.Size()
	}
	place := c.callerTree()
	reply, err := decide(c, func(tx *state.Tx) (proto.ClientStartReply, error) { return tx.ClientStart(request, c.presented, place) })
	if err == nil && reply.Session.Runner == "" && len(request.Env) > 0 {
		c.effects.sessionEnvs.store(reply.Session.ID, request.Env)
	}
	reply.Self = c.withPorts(reply.Self)
	return reply, err
}
