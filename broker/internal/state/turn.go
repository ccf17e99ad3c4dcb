package state

import (
	"github.com/baton/baton/proto"
)

// Prompt follows a prompt in the caller's client. Its words, if they were the user's, are in the record.
func (tx *Tx) Prompt(who Who, recorded bool) error {
	a, err := tx.acting(who)
	if err != nil || who.Subagent {
		return err
	}
	if tx.leaveLimit(a.last()); recorded {
		tx.MarkPrompted(a.Name)
	}
	return nil
}

// MarkPrompted notes that an agent's record has words of the user.
func (tx *Tx) MarkPrompted(name proto.Name) {
	if a := tx.agents[name]; a != nil && !a.Prompted {
		profile := a.Agent
		profile.Prompted = true
		tx.saveAgent(profile)
	}
}

// TurnEnd acknowledges the mail that was shown, answers the operator's requests among it
// with the turn's last message, and lists those that stay open. For a session that has
// handed over, it is the moment to stop its process.
func (tx *Tx) TurnEnd(who Who, lastMessage string) (proto.TurnEndReply, error) {
	var reply proto.TurnEndReply
	if who.Subagent {
		return reply, nil
	}
	if session := tx.sessions[who.Session]; session != nil && !session.Live() {
		if session.End == proto.EndHandover {
			tx.beginStop(*session)
		}
		return proto.TurnEndReply{Retired: true}, nil
	}
	a, err := tx.acting(who)
	if err != nil {
		return reply, err
	}
	tx.SetActivity(who.Session, proto.ActivityIdle)
	var shown []proto.MessageID
	for message := range tx.openMail(a.Name) {
		delivery, _ := tx.mail.Delivery(a.Name, message.ID)
		seen := delivery.State == proto.Shown && delivery.ShownTo == who.Session
		switch {
		case seen && tx.asMail(who, message).AnsweredByTurn && lastMessage != "" && tx.mail.Room(proto.Operator, len(lastMessage)) == nil:
			answer := proto.Message{From: a.Name, To: proto.Address(proto.Operator), Kind: proto.KindReply, Body: lastMessage, ReplyTo: message.ID, Thread: message.Thread}
			tx.deliver(answer, []proto.Name{proto.Operator})
			shown = append(shown, message.ID)
		case message.Kind == proto.KindRequest && len(reply.Requests) < pageBytes/proto.MaxMessageBytes:
			reply.Requests = append(reply.Requests, tx.asMail(who, message))
		case message.Kind != proto.KindRequest && seen:
			shown = append(shown, message.ID)
		}
	}
	tx.markMail(proto.MailAcked, a.Name, shown)
	return reply, nil
}

// ClientEnd ends the session of a client that has quit. A runner knows better
// how its own child ended, so that is left to it.
func (tx *Tx) ClientEnd(who Who) {
	if session := tx.sessions[who.Session]; session != nil && session.Live() && !session.Running && !who.Subagent {
		tx.end(tx.agents[session.Agent], orLimit(*session, proto.EndQuit), nil)
	}
}
