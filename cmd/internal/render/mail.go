package render

import (
	"fmt"
	"strings"

	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// SendReply names the message and its receivers.
func SendReply(reply proto.SendReply) string {
	var out text
	switch {
	case reply.Duplicate:
		out.addf("Already sent as %s with this key; nothing more was sent.", reply.ID)
	case len(reply.Recipients) == 0:
		out.addf("Sent %s.", reply.ID)
	default:
		out.addf("Sent %s to %s.", reply.ID, display.List(reply.Recipients))
	}
	out.warn(reply.Warnings)
	return out.String()
}

// InboxReply shows each message in its frame.
func InboxReply(reply proto.InboxReply) string {
	if len(reply.Messages) == 0 {
		return "No mail."
	}
	var out text
	for _, mail := range reply.Messages {
		out.add(inbox.Frame(mail))
	}
	if reply.More {
		out.add("More mail follows these.")
	}
	return out.String()
}

// AckReply says how many messages were closed.
func AckReply(reply proto.AckReply) string {
	if reply.Acknowledged == 0 {
		return "Already acknowledged."
	}
	return fmt.Sprintf("Acknowledged %s.", display.Count(reply.Acknowledged, "message"))
}

// LettersReply lists messages, one a line, with how far each has come.
func LettersReply(reply proto.LettersReply) string {
	if len(reply.Messages) == 0 {
		return "No messages."
	}
	var rows [][]string
	for _, letter := range reply.Messages {
		rows = append(rows, []string{
			string(letter.ID), string(letter.To), string(letter.Kind), deliveries(letter), display.OneLine(letter.Body, 60),
		})
	}
	return Table([]string{"ID", "TO", "KIND", "STATE", "TEXT"}, rows)
}

// Thread shows messages whole, each with how far it has come.
func Thread(reply proto.LettersReply) string {
	if len(reply.Messages) == 0 {
		return "No messages."
	}
	var out text
	for _, letter := range reply.Messages {
		out.addf("%s %s from %s (%s)", letter.Kind, letter.ID, letter.From, deliveries(letter))
		out.quote(letter.Body)
	}
	return out.String()
}

func deliveries(letter proto.Letter) string {
	states := make([]string, len(letter.Deliveries))
	for i, delivery := range letter.Deliveries {
		states[i] = fmt.Sprintf("%s: %s", delivery.Agent, delivery.State)
	}
	return strings.Join(states, ", ")
}
