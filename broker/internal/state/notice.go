package state

import (
	"fmt"
	"slices"

	"github.com/baton/baton/proto"
)

// notice tells an agent or the operator something, if there is an inbox with room.
func (tx *Tx) notice(to proto.Name, format string, args ...any) {
	tx.deliverNotice(to, fmt.Sprintf(format, args...), false)
}

// notifyUrgent sends a notice that another agent waits on.
func (tx *Tx) notifyUrgent(to proto.Name, format string, args ...any) {
	tx.deliverNotice(to, fmt.Sprintf(format, args...), true)
}

func (tx *Tx) deliverNotice(to proto.Name, body string, pressing bool) {
	if to != proto.Operator {
		a := tx.agents[to]
		if a == nil || !tx.forwardedTo(a).present() {
			return
		}
		to = tx.forwardedTo(a).Name
	}
	if tx.mail.Room(to, len(body)) == nil {
		tx.deliver(proto.Message{From: proto.Baton, To: proto.Address(to), Kind: proto.KindNotice, Body: body, Pressing: pressing}, []proto.Name{to})
	}
}

func toldKey(name proto.Name, subject string) string { return string(name) + " " + subject }

// markTold reports whether an agent has yet to hear of a subject, and records that it has.
func (tx *Tx) markTold(name proto.Name, subject string) bool {
	if _, told := tx.told.get(toldKey(name, subject)); told {
		return false
	}
	tx.emit(proto.Event{Kind: proto.AgentTold, Agent: name, Detail: subject})
	return true
}

// TellOnce sends a notice, unless one on this subject has been sent to that name.
func (tx *Tx) TellOnce(name proto.Name, subject, text string) {
	if tx.markTold(name, subject) {
		tx.notice(name, "%s", text)
	}
}

// Untold picks the recent needs for which notify has not run, neither for them nor for mail that says the same.
func (v View) Untold(needs []proto.Need) []proto.Need {
	return slices.DeleteFunc(slices.Clone(needs), func(need proto.Need) bool {
		_, told := v.told.get(toldKey(proto.Operator, need.ID))
		again := need.Kind == proto.NeedLimited && v.limits[v.agents[need.Agent].launcher()].Repeats > 0
		return told || again || need.Message != "" || need.Kind == proto.NeedUnguarded || v.Now.Sub(need.Since) > day
	})
}

// MarkTold records that the operator is being told of the needs that are still untold, and returns those.
func (tx *Tx) MarkTold(needs []proto.Need) []proto.Need {
	return slices.DeleteFunc(needs, func(need proto.Need) bool { return !tx.markTold(proto.Operator, need.ID) })
}

// alert sends the operator a notice on an agent's end, which stands for the need that follows.
func (tx *Tx) alert(a *agent, format string, args ...any) {
	tx.markTold(proto.Operator, a.endID())
	tx.notice(proto.Operator, format, args...)
}
