package proto

import "time"

// MessageID names a message for good, such as m12.
type MessageID string

// Address is an agent's name, @all, @ROLE or operator.
type Address string

// Everyone addresses all other agents that are at work or parked.
const Everyone Address = "@all"

// MessageKind says what a message expects of its receiver.
type MessageKind string

// The kinds of message.
const (
	KindInfo    MessageKind = "info"
	KindRequest MessageKind = "request"
	KindReply   MessageKind = "reply"
	KindNotice  MessageKind = "notice"
)

// Message is a piece of mail as it was sent.
type Message struct {
	ID      MessageID   `json:"id"`
	From    Name        `json:"from"`
	To      Address     `json:"to"`
	Kind    MessageKind `json:"kind"`
	Body    string      `json:"body"`
	ReplyTo MessageID   `json:"reply_to,omitempty"`
	// Thread is the first message of the thread, which may be this one.
	Thread MessageID `json:"thread"`
	Key    string    `json:"key,omitempty"`
	SentAt time.Time `json:"sent_at"`
	// Automatic marks a request that a command of the operator's wrote, and so is not the user's word.
	Automatic bool `json:"automatic,omitempty"`
	// Pressing marks a notice that another agent waits on, which is worth waking a client for.
	Pressing bool `json:"pressing,omitempty"`
}

// Mail is a message in an inbox.
type Mail struct {
	Message
	// Older marks mail from before the reading session began.
	Older bool `json:"older,omitempty"`
	// Seen is where the reading session's next page of a long body begins.
	Seen int `json:"seen,omitempty"`
	// AnsweredByTurn marks a request to which the last message of the reader's turn is the reply.
	AnsweredByTurn bool `json:"answered_by_turn,omitempty"`
}

// DeliveryState is how far a message has come with one receiver.
type DeliveryState string

// The states of a delivery.
const (
	Queued       DeliveryState = "queued"
	Shown        DeliveryState = "shown"
	Acknowledged DeliveryState = "acknowledged"
	// Returned means that the receiver left without reading it.
	Returned DeliveryState = "returned"
)

// Delivery is a message's state with one receiver.
type Delivery struct {
	Agent Name          `json:"agent"`
	State DeliveryState `json:"state"`
	// ShownTo is the session that saw it; a later one is shown it again.
	ShownTo SessionID `json:"shown_to,omitempty"`
	// Seen counts the bytes of the body that it has had, while it reads in pages.
	Seen int `json:"seen,omitempty"`
}

// Letter is a message with what became of it.
type Letter struct {
	Message
	Deliveries []Delivery `json:"deliveries"`
}

// The operations on mail.
const (
	OpSend    Op[SendRequest, SendReply]       = "send"
	OpInbox   Op[InboxRequest, InboxReply]     = "inbox"
	OpAck     Op[MessagesRequest, AckReply]    = "ack"
	OpShown   Op[MessagesRequest, None]        = "shown"
	OpLetters Op[LettersRequest, LettersReply] = "letters"
)

// SendRequest sends one message.
type SendRequest struct {
	To      Address   `json:"to"`
	Body    string    `json:"body"`
	Request bool      `json:"request,omitempty"`
	ReplyTo MessageID `json:"reply_to,omitempty"`
	// Key makes a repeated send from the same agent deliver nothing more.
	Key string `json:"key,omitempty"`
}

// SendReply says that the message is on disk.
type SendReply struct {
	ID         MessageID `json:"id"`
	Recipients []Name    `json:"recipients,omitempty"`
	// Duplicate means that the key had been used, and ID is that earlier message.
	Duplicate bool     `json:"duplicate,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// InboxRequest reads unacknowledged mail, oldest first, without consuming it.
type InboxRequest struct {
	// Wait holds the reply back until there is mail, or fails with CodeTimeout.
	Wait Duration `json:"wait,omitzero"`
	// Unshown leaves out what this session has been shown.
	Unshown bool `json:"unshown,omitempty"`
	// After leaves out this message and earlier ones.
	After MessageID `json:"after,omitempty"`
	// Idle marks a wait on behalf of an idle client, which is no sign of activity.
	// It is shown only the mail that is worth a turn.
	Idle bool `json:"idle,omitempty"`
}

// InboxReply is one page of an inbox.
type InboxReply struct {
	Messages []Mail `json:"messages"`
	More     bool   `json:"more,omitempty"`
}

// MessagesRequest names messages in the caller's inbox.
type MessagesRequest struct {
	IDs []MessageID `json:"ids"`
	// Seen, for OpShown, says that only so many bytes of the last one's body were shown.
	Seen int `json:"seen,omitempty"`
}

// AckReply says how many messages were still open.
type AckReply struct {
	Acknowledged int `json:"acknowledged"`
}

// LettersRequest asks for open and recent mail that the caller sent or got.
// The operator sees everyone's.
type LettersRequest struct {
	// Thread keeps to the thread of this message.
	Thread MessageID `json:"thread,omitempty"`
	// Sent keeps to the caller's own.
	Sent bool `json:"sent,omitempty"`
}

// LettersReply holds the newest letters that fit one page, oldest first.
type LettersReply struct {
	Messages []Letter `json:"messages"`
}
