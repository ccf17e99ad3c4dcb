package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/baton/baton/proto"
)

// This file has the rules on session records. The records themselves are not in the state.

// MayReadRecord is true for the operator, the agent itself, and an agent that its work is offered to.
func (v View) MayReadRecord(who Who, name proto.Name) bool {
	a, session := v.agents[name], v.sessions[who.Session]
	if a == nil || who.Operator || session == nil || !session.Live() {
		return a != nil && who.Operator
	}
	return session.Agent == name || a.Handover != nil && a.Handover.To == session.Agent
}

// RecordsFor lists the agents from whose records the caller may withdraw a message.
func (v View) RecordsFor(who Who) ([]proto.Name, error) {
	name, err := v.Speaker(who)
	if err = cmp.Or(err, v.May(who, proto.ActWithdraw)); err != nil || !who.Operator {
		return []proto.Name{name}, err
	}
	return slices.Sorted(maps.Keys(v.agents)), nil
}

// Withdrawn tells a live agent that the operator has taken back one of the user's messages.
func (tx *Tx) Withdrawn(name proto.Name, id proto.CarriedID) {
	if a := tx.agents[name]; a != nil && a.live() {
		tx.notice(name, "The operator withdrew the user's message %s, which no longer binds you. What still does:  baton brief", id)
	}
}

// Here picks the agents that work on this machine.
func (v View) Here(names []proto.Name) []proto.Name {
	return slices.DeleteFunc(slices.Clone(names), func(name proto.Name) bool { return v.agents[name] == nil || v.agents[name].host() != v.Host })
}

// Knows reports whether there is an agent of this name.
func (v View) Knows(name proto.Name) bool { return v.agents[name] != nil }

// Followed lists the sessions of this host that are live, or whose process still runs.
func (v View) Followed() (sessions []proto.Session) {
	for _, a := range v.agents {
		if n := len(a.Sessions); n > 0 && a.Sessions[n-1].Host == v.Host && (a.live() || a.Sessions[n-1].Running) {
			sessions = append(sessions, a.last())
		}
	}
	return sessions
}

// SessionByID is zero for one that is not on record.
func (v View) SessionByID(id proto.SessionID) proto.Session {
	return *cmp.Or(v.sessions[id], &proto.Session{})
}

// Message is zero for one that is no longer kept.
func (v View) Message(id proto.MessageID) proto.Message {
	message, _ := v.mail.Find(id)
	return message
}

// KeepsRecord reports whether a session's last message belongs in its agent's record. One that has retired still ends its turn.
func (v View) KeepsRecord(session proto.Session) bool {
	a := v.agents[session.Agent]
	return a != nil && v.isLast(session) && a.Forward == "" && !a.workLanded()
}
