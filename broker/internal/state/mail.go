package state

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// A page of mail stays under the reply limit even if every byte needs escaping.
const (
	pageBytes    = 1 << 20
	pageMessages = 1_000
)

// Send delivers one message to everyone it is addressed to, or to nobody.
func (tx *Tx) Send(who Who, request proto.SendRequest) (proto.SendReply, error) {
	from, err := tx.activeSpeaker(who)
	if err != nil {
		return proto.SendReply{}, err
	}
	if err := checkSend(request); err != nil {
		return proto.SendReply{}, err
	}
	if id, ok := tx.mail.Sent(from, request.Key); ok {
		return proto.SendReply{ID: id, Duplicate: true}, nil
	}
	message := proto.Message{From: from, To: proto.Address(strings.ToLower(string(request.To))), Kind: proto.KindInfo, Body: request.Body, Key: request.Key}
	if request.ReplyTo != "" {
		if err := tx.May(who, proto.ActReply); err != nil {
			return proto.SendReply{}, err
		}
		if message.ReplyTo, err = tx.messageID(request.ReplyTo); err != nil {
			return proto.SendReply{}, err
		}
		earlier, _ := tx.mail.Find(message.ReplyTo)
		message.Kind, message.Thread = proto.KindReply, cmp.Or(earlier.Thread, message.ReplyTo)
	}
	if request.Request {
		message.Kind = proto.KindRequest
	}
	recipients, err := tx.recipients(from, message.To)
	if err != nil {
		return proto.SendReply{}, err
	}
	reply := proto.SendReply{Recipients: recipients}
	for _, name := range recipients {
		if err := tx.mail.Room(name, len(message.Body)); err != nil {
			return proto.SendReply{}, err
		}
		if a := tx.agents[name]; a != nil && !a.present() {
			reply.Warnings = append(reply.Warnings, fmt.Sprintf("%s has no session now; the message waits for its next one.", name))
		} else if a != nil && a.in(successionParked) {
			reply.Warnings = append(reply.Warnings, fmt.Sprintf("%s is parked; the message waits until a person resumes it.", name))
		}
	}
	reply.ID = tx.deliver(message, recipients)
	if _, open := tx.mail.Delivery(from, message.ReplyTo); open && !tx.partlyRead(who, from, message.ReplyTo) && !tx.bypassesAsker(message.ReplyTo, recipients) {
		tx.markMail(proto.MailAcked, from, []proto.MessageID{message.ReplyTo})
	}
	return reply, nil
}

// bypassesAsker reports whether a reply to a request leaves out the one who waits for it.
func (v View) bypassesAsker(id proto.MessageID, recipients []proto.Name) bool {
	request, _ := v.mail.Find(id)
	asker := request.From
	if a := v.agents[asker]; a != nil {
		asker = v.forwardedTo(a).Name
	}
	return request.Kind == proto.KindRequest && !slices.Contains(recipients, asker)
}

func checkSend(request proto.SendRequest) error {
	if strings.TrimSpace(request.Body) == "" {
		return proto.Errorf(proto.CodeInvalid, "the message is empty").WithHint(`Give its text:  baton send NAME "..."`)
	}
	if len(request.Body) > proto.MaxMessageBytes {
		return proto.Errorf(proto.CodeLimit, "the message is over the limit of %d KiB", proto.MaxMessageBytes>>10).
			WithHint("Put the long part in a file, and send its path.")
	}
	return checkLength("the key", request.Key)
}

func (v View) messageID(typed proto.MessageID) (proto.MessageID, error) {
	id := proto.MessageID(strings.ToLower(string(typed)))
	if !v.mail.Issued(id) {
		return "", proto.Errorf(proto.CodeNotFound, "there is no message %q", display.OneLine(string(typed), 40)).
			WithHint("Ids look like m12, and are shown by:  baton inbox")
	}
	return id, nil
}

func (v View) recipients(from proto.Name, to proto.Address) ([]proto.Name, error) {
	if role, group := strings.CutPrefix(string(to), "@"); group {
		var names []proto.Name
		for _, a := range v.where((*agent).present) {
			if a.Name != from && (to == proto.Everyone || role != "" && a.Role == proto.Role(role)) {
				names = append(names, a.Name)
			}
		}
		if len(names) == 0 {
			return nil, proto.Errorf(proto.CodeNotFound, "%q reaches nobody: no other such agent is at work or parked", display.OneLine(string(to), 80)).
				WithHint("See the agents and their roles:  baton status")
		}
		return names, nil
	}
	if proto.Name(to) == proto.Operator {
		return []proto.Name{proto.Operator}, nil
	}
	a, err := v.find(proto.Name(to))
	if err != nil && slices.Contains([]proto.Address{"user", "human", "person", "owner", "me"}, to) {
		return nil, proto.AsError(err).WithHint(`The person is the operator:  baton send operator "..."`)
	} else if err != nil {
		return nil, err
	}
	if a = v.forwardedTo(a); a.Left {
		return nil, proto.Errorf(proto.CodeRefused, "%s has finished its work and left, so nobody would read this", a.Name).
			WithHint("Reopen it first:  %s", a.reopenCommand())
	}
	return []proto.Name{a.Name}, nil
}

// forwardedTo follows forwarding. There is no cycle, as only a live agent is forwarded to.
func (v View) forwardedTo(a *agent) *agent {
	for v.agents[a.Forward] != nil {
		a = v.agents[a.Forward]
	}
	return a
}

func (tx *Tx) deliver(message proto.Message, recipients []proto.Name) proto.MessageID {
	message.ID, message.SentAt = tx.mail.NextID(), tx.Now
	message.Thread = cmp.Or(message.Thread, message.ID)
	tx.emit(proto.Event{Kind: proto.MailSent, Agent: message.From, Message: &message, Recipients: recipients})
	return message.ID
}

// openMail lists a copy of an inbox, so that the loop may send or close mail.
func (v View) openMail(name proto.Name) iter.Seq[proto.Message] {
	var messages []proto.Message
	for message := range v.mail.Open(name, "") {
		messages = append(messages, message)
	}
	return slices.Values(messages)
}

func (tx *Tx) markMail(kind proto.EventKind, name proto.Name, ids []proto.MessageID) {
	if len(ids) > 0 {
		tx.emit(proto.Event{Kind: kind, Agent: name, Messages: ids})
	}
}

// returnMail empties the inbox of an agent that is gone, and tells the senders.
func (tx *Tx) returnMail(a *agent) int {
	var seen, unread []proto.MessageID
	bySender := map[proto.Name][]proto.MessageID{}
	for message, delivery := range tx.mail.Open(a.Name, "") {
		if message.Kind == proto.KindNotice || delivery.State == proto.Shown && message.Kind != proto.KindRequest {
			seen = append(seen, message.ID)
			continue
		}
		unread = append(unread, message.ID)
		if message.From != a.Name {
			bySender[message.From] = append(bySender[message.From], message.ID)
		}
	}
	tx.markMail(proto.MailAcked, a.Name, seen)
	tx.markMail(proto.MailReturned, a.Name, unread)
	for _, sender := range slices.Sorted(maps.Keys(bySender)) {
		tx.notice(sender, "%s left without reading or answering %s.", a.Name, display.List(bySender[sender]))
	}
	return len(unread)
}

// Inbox reads one page of the caller's open mail.
func (v View) Inbox(who Who, request proto.InboxRequest) (proto.InboxReply, error) {
	reply := proto.InboxReply{Messages: []proto.Mail{}}
	name, err := v.Speaker(who)
	if err != nil || who.Subagent {
		return reply, err
	}
	bytes := 0
	for message, delivery := range v.mail.Open(name, request.After) {
		if request.Unshown && delivery.State == proto.Shown && delivery.ShownTo == who.Session || request.Idle && !inbox.Wakes(message) {
			continue
		}
		if bytes += len(message.Body); bytes > pageBytes || len(reply.Messages) == pageMessages {
			reply.More = true
			break
		}
		reply.Messages = append(reply.Messages, v.asMail(who, message))
	}
	return reply, nil
}

func (v View) asMail(who Who, message proto.Message) proto.Mail {
	session := v.sessions[who.Session]
	mail := proto.Mail{Message: maskedMessage(message)}
	if session != nil {
		mail.Older = message.SentAt.Before(session.StartedAt)
		mail.AnsweredByTurn = message.From == proto.Operator && message.Kind == proto.KindRequest && session.Binding.Client != ""
		if delivery, _ := v.mail.Delivery(session.Agent, message.ID); delivery.ShownTo == session.ID {
			mail.Seen = min(delivery.Seen, len(mail.Body))
		}
	}
	return mail
}

// Ack closes messages in the caller's inbox. Closing one again does no harm.
func (tx *Tx) Ack(who Who, request proto.MessagesRequest) (proto.AckReply, error) {
	name, open, err := tx.ownMail(who, request.IDs)
	if err != nil {
		return proto.AckReply{}, err
	}
	if at := slices.IndexFunc(open, func(id proto.MessageID) bool { return tx.partlyRead(who, name, id) }); at >= 0 {
		return proto.AckReply{}, proto.Errorf(proto.CodeRefused, "you have been shown only a part of %s", open[at]).WithHint("Read the rest first:  baton inbox")
	}
	for _, id := range open {
		if message, _ := tx.mail.Find(id); who.Operator && message.Kind == proto.KindRequest && message.From != proto.Operator {
			tx.notifyUrgent(message.From, "The operator closed your request %s without an answer. Go on as you think best.", id)
		}
	}
	tx.markMail(proto.MailAcked, name, open)
	return proto.AckReply{Acknowledged: len(open)}, nil
}

func (v View) partlyRead(who Who, name proto.Name, id proto.MessageID) bool {
	delivery, _ := v.mail.Delivery(name, id)
	return delivery.State == proto.Queued && delivery.Seen > 0 && delivery.ShownTo == who.Session
}

// Shown records that the caller's session has seen messages, the last of them perhaps in part.
func (tx *Tx) Shown(who Who, request proto.MessagesRequest) error {
	name, open, err := tx.ownMail(who, request.IDs)
	if err != nil {
		return err
	}
	whole := len(open)
	if request.Seen > 0 && whole > 0 && open[whole-1] == request.IDs[len(request.IDs)-1] {
		whole--
		tx.emit(proto.Event{Kind: proto.MailShown, Agent: name, Messages: open[whole:], Seen: request.Seen})
	}
	tx.markMail(proto.MailShown, name, open[:whole])
	return nil
}

func (tx *Tx) ownMail(who Who, ids []proto.MessageID) (name proto.Name, open []proto.MessageID, err error) {
	if err := tx.May(who, proto.ActTakeMail); err != nil {
		return "", nil, err
	}
	if name, err = tx.activeSpeaker(who); err != nil {
		return "", nil, err
	}
	listed := map[proto.MessageID]bool{}
	for _, typed := range ids {
		id, err := tx.messageID(typed)
		if err != nil {
			return "", nil, err
		}
		delivery, isOpen := tx.mail.Delivery(name, id)
		if _, known := tx.mail.Find(id); known && delivery.Agent == "" {
			return "", nil, proto.Errorf(proto.CodeNotFound, "%s is not in %s's inbox", id, name).WithHint("See what is:  baton inbox")
		}
		if isOpen && !listed[id] {
			open, listed[id] = append(open, id), true
		}
	}
	return name, open, nil
}

// Letters lists open and recent mail with its delivery states.
func (v View) Letters(who Who, request proto.LettersRequest) (proto.LettersReply, error) {
	name, err := v.Speaker(who)
	if err != nil {
		return proto.LettersReply{}, err
	}
	if request.Thread != "" {
		id, err := v.messageID(request.Thread)
		if err != nil {
			return proto.LettersReply{}, err
		}
		message, _ := v.mail.Find(id)
		request.Thread = cmp.Or(message.Thread, id)
	}
	page, bytes := []proto.Letter{}, 0
	for _, letter := range slices.Backward(v.mail.Letters()) {
		received := who.Operator || slices.ContainsFunc(letter.Deliveries, func(d proto.Delivery) bool { return d.Agent == name })
		if letter.From != name && (request.Sent || !received) || request.Thread != "" && letter.Thread != request.Thread {
			continue
		}
		if bytes += len(letter.Body); bytes > pageBytes || len(page) == pageMessages {
			break
		}
		letter.Message = maskedMessage(letter.Message)
		page = append(page, letter)
	}
	slices.Reverse(page)
	return proto.LettersReply{Messages: page}, nil
}
