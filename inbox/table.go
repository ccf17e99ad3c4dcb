// Package inbox is the table of mail: who has yet to acknowledge what, which
// keys were used, and the recent past for threads. It is pure, and knows nothing
// of sessions, claims or who may send.
package inbox

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
)

// What is kept of closed mail is bounded, so that memory does not grow with use.
// The journal has the rest.
const (
	keptLetters     = 1_000
	keptLetterBytes = 2 << 20
	keptKeys        = 20_000
)

// Table holds every inbox of a project.
type Table struct {
	last        uint64
	letters     map[proto.MessageID]*proto.Letter
	boxes       map[proto.Name]*box
	closed      []proto.MessageID
	closedBytes int
	keys        map[senderKey]proto.MessageID
	keyOrder    []senderKey
}

// box lists an agent's open letters, oldest first.
type box struct {
	letters []*proto.Letter
	bytes   int
}

type senderKey struct {
	From proto.Name `json:"from"`
	Key  string     `json:"key"`
}

// NewTable returns a table with no mail.
func NewTable() *Table {
	return &Table{
		letters: map[proto.MessageID]*proto.Letter{},
		boxes:   map[proto.Name]*box{},
		keys:    map[senderKey]proto.MessageID{},
	}
}

// number is the place of a message in the order of sending, or 0 for a bad id.
func number(id proto.MessageID) uint64 {
	digits, ok := strings.CutPrefix(string(id), "m")
	n, err := strconv.ParseUint(digits, 10, 64)
	if !ok || err != nil {
		return 0
	}
	return n
}

// bySending compares ids as numbers, without parsing them.
func bySending(a, b *proto.Letter) int {
	if order := cmp.Compare(len(a.ID), len(b.ID)); order != 0 {
		return order
	}
	return strings.Compare(string(a.ID), string(b.ID))
}

// NextID is the id for the next message.
func (t *Table) NextID() proto.MessageID {
	return proto.MessageID("m" + strconv.FormatUint(t.last+1, 10))
}

// Issued reports whether a message with this id was ever sent.
func (t *Table) Issued(id proto.MessageID) bool { return number(id) > 0 && number(id) <= t.last }

// Sent returns the message that an agent sent with a key.
func (t *Table) Sent(from proto.Name, key string) (proto.MessageID, bool) {
	id, ok := t.keys[senderKey{from, key}]
	return id, ok
}

// Room refuses a message that would take an inbox past its limits.
func (t *Table) Room(agent proto.Name, bytes int) error {
	b := t.boxes[agent]
	if b == nil || len(b.letters) < proto.MaxUnreadMessages && b.bytes+bytes <= proto.MaxUnreadBytes {
		return nil
	}
	return proto.Errorf(proto.CodeLimit, "%s's inbox is full: the limit is %d unread messages or %d MiB",
		agent, proto.MaxUnreadMessages, proto.MaxUnreadBytes>>20).
		WithHint("Send again once %s has acknowledged some:  baton inbox --ack", agent)
}

// Deliver puts a message into the recipients' inboxes.
func (t *Table) Deliver(message proto.Message, recipients []proto.Name) {
	letter := &proto.Letter{Message: message}
	for _, agent := range recipients {
		letter.Deliveries = append(letter.Deliveries, proto.Delivery{Agent: agent, State: proto.Queued})
	}
	t.last = number(message.ID)
	t.add(letter)
	if message.Key != "" {
		t.remember(senderKey{message.From, message.Key}, message.ID)
	}
}

func (t *Table) add(letter *proto.Letter) {
	t.letters[letter.ID] = letter
	for _, delivery := range letter.Deliveries {
		if isOpen(delivery) {
			t.file(delivery.Agent, letter)
		}
	}
}

func (t *Table) file(agent proto.Name, letter *proto.Letter) {
	b := t.boxes[agent]
	if b == nil {
		b = &box{}
		t.boxes[agent] = b
	}
	at := len(b.letters)
	if at > 0 && bySending(b.letters[at-1], letter) > 0 {
		at, _ = slices.BinarySearchFunc(b.letters, letter, bySending)
	}
	b.letters = slices.Insert(b.letters, at, letter)
	b.bytes += len(letter.Body)
}

func (t *Table) remember(key senderKey, id proto.MessageID) {
	t.keys[key] = id
	t.keyOrder = append(t.keyOrder, key)
	if len(t.keyOrder) > keptKeys {
		delete(t.keys, t.keyOrder[0])
		t.keyOrder = t.keyOrder[1:]
	}
}

func isOpen(d proto.Delivery) bool { return d.State == proto.Queued || d.State == proto.Shown }

func deliveryTo(letter *proto.Letter, agent proto.Name) *proto.Delivery {
	if letter == nil {
		return nil
	}
	for i := range letter.Deliveries {
		if letter.Deliveries[i].Agent == agent {
			return &letter.Deliveries[i]
		}
	}
	return nil
}

// Delivery says how far a message has come with an agent, if it is still known.
func (t *Table) Delivery(agent proto.Name, id proto.MessageID) (delivery proto.Delivery, open bool) {
	if d := deliveryTo(t.letters[id], agent); d != nil {
		return *d, isOpen(*d)
	}
	return proto.Delivery{}, false
}

// Show records that a session has seen an open message, or if seen is not 0, that many bytes of it.
func (t *Table) Show(agent proto.Name, id proto.MessageID, session proto.SessionID, seen int) {
	d := deliveryTo(t.letters[id], agent)
	if d == nil || !isOpen(*d) {
		return
	}
	if seen == 0 {
		d.State = proto.Shown
	} else if d.ShownTo != session {
		d.State = proto.Queued
	}
	d.ShownTo, d.Seen = session, seen
}

// Close takes a message out of an inbox, as acknowledged or returned.
func (t *Table) Close(agent proto.Name, id proto.MessageID, as proto.DeliveryState) {
	letter := t.letters[id]
	d := deliveryTo(letter, agent)
	if d == nil || !isOpen(*d) {
		return
	}
	d.State, d.ShownTo, d.Seen = as, "", 0
	b := t.boxes[agent]
	at, _ := slices.BinarySearchFunc(b.letters, letter, bySending)
	b.letters = slices.Delete(b.letters, at, at+1)
	b.bytes -= len(letter.Body)
	if len(b.letters) == 0 {
		delete(t.boxes, agent)
	}
	if !slices.ContainsFunc(letter.Deliveries, isOpen) {
		t.archive(letter)
	}
}

func (t *Table) archive(letter *proto.Letter) {
	t.closed = append(t.closed, letter.ID)
	t.closedBytes += len(letter.Body)
	for len(t.closed) > keptLetters || t.closedBytes > keptLetterBytes {
		t.closedBytes -= len(t.letters[t.closed[0]].Body)
		delete(t.letters, t.closed[0])
		t.closed = t.closed[1:]
	}
}

// Move hands one agent's open mail to another, keeping the order of sending.
func (t *Table) Move(from, to proto.Name) {
	b := t.boxes[from]
	if b == nil {
		return
	}
	delete(t.boxes, from)
	for _, letter := range b.letters {
		_, hasIt := t.Delivery(to, letter.ID)
		letter.Deliveries = slices.DeleteFunc(letter.Deliveries, func(d proto.Delivery) bool {
			return d.Agent == from || d.Agent == to && !hasIt
		})
		if !hasIt {
			letter.Deliveries = append(letter.Deliveries, proto.Delivery{Agent: to, State: proto.Queued})
			t.file(to, letter)
		}
	}
}

// Count is the number of open messages in an inbox.
func (t *Table) Count(agent proto.Name) int {
	if b := t.boxes[agent]; b != nil {
		return len(b.letters)
	}
	return 0
}

// Open lists the open messages of an inbox that came after the given one.
func (t *Table) Open(agent proto.Name, after proto.MessageID) iter.Seq2[proto.Message, proto.Delivery] {
	return func(yield func(proto.Message, proto.Delivery) bool) {
		b := t.boxes[agent]
		if b == nil {
			return
		}
		at, found := slices.BinarySearchFunc(b.letters, &proto.Letter{Message: proto.Message{ID: after}}, bySending)
		if found {
			at++
		}
		for _, letter := range b.letters[at:] {
			if !yield(letter.Message, *deliveryTo(letter, agent)) {
				return
			}
		}
	}
}

// Find returns an open or recent message.
func (t *Table) Find(id proto.MessageID) (proto.Message, bool) {
	if letter := t.letters[id]; letter != nil {
		return letter.Message, true
	}
	return proto.Message{}, false
}

// Letters lists the open and recent letters, oldest first.
func (t *Table) Letters() []proto.Letter {
	letters := make([]proto.Letter, 0, len(t.letters))
	for _, letter := range slices.SortedFunc(maps.Values(t.letters), bySending) {
		letters = append(letters, proto.Letter{Message: letter.Message, Deliveries: slices.Clone(letter.Deliveries)})
	}
	return letters
}

// Requests lists the open requests, each with an agent that has yet to answer it.
func (t *Table) Requests() iter.Seq2[proto.Message, proto.Name] {
	return func(yield func(proto.Message, proto.Name) bool) {
		for agent, b := range t.boxes {
			for _, letter := range b.letters {
				if letter.Kind == proto.KindRequest && !yield(letter.Message, agent) {
					return
				}
			}
		}
	}
}

// Forget drops an agent's keys and closed mail, so that a later one of its name inherits neither.
func (t *Table) Forget(agent proto.Name) {
	t.keyOrder = slices.DeleteFunc(t.keyOrder, func(key senderKey) bool { return key.From == agent })
	maps.DeleteFunc(t.keys, func(key senderKey, _ proto.MessageID) bool { return key.From == agent })
	t.closed = slices.DeleteFunc(t.closed, func(id proto.MessageID) bool {
		letter := t.letters[id]
		if letter.From != agent && deliveryTo(letter, agent) == nil {
			return false
		}
		t.closedBytes -= len(letter.Body)
		delete(t.letters, id)
		return true
	})
}

// Wakes reports whether a message is worth starting a turn for. Most notices, such as that
// idleness has softened a claim, can wait for the next one, and a turn costs money.
func Wakes(message proto.Message) bool { return message.Kind != proto.KindNotice || message.Pressing }
