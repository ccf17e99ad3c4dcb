package inbox

import (
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Frame shows mail as data from its sender. Every line of the body begins with
// a bar, so nothing in it can pass for the frame's end or for Baton's own words.
func Frame(mail proto.Mail) string {
	mail.Seen = 0
	return framePart(mail, len(mail.Body))
}

// framePart shows the body from what has been seen up to end.
func framePart(mail proto.Mail, end int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "┌ %s from %s", strings.TrimSpace(string(mail.Kind)+" "+string(mail.ID)), mail.From)
	if mail.Automatic {
		out.WriteString(" (written by baton land)")
	} else if mail.From == proto.Operator {
		out.WriteString(" (your user)")
	}
	if strings.HasPrefix(string(mail.To), "@") {
		fmt.Fprintf(&out, " to %s", mail.To)
	}
	if mail.ReplyTo != "" {
		fmt.Fprintf(&out, ", in reply to %s", mail.ReplyTo)
	}
	if mail.Older {
		out.WriteString(" (older: sent before this session began)")
	}
	if mail.Seen > 0 {
		out.WriteString(" (continued)")
	}
	for line := range strings.SplitSeq(strings.TrimRight(display.Printable(mail.Body[mail.Seen:end]), "\n"), "\n") {
		out.WriteString("\n│ " + line)
	}
	out.WriteString("\n└")
	if end < len(mail.Body) {
		fmt.Fprintf(&out, " %s goes on for %d more bytes.", mail.ID, len(mail.Body)-end)
	} else if mail.AnsweredByTurn {
		out.WriteString(" Your last message of this turn is sent as the reply.")
	} else if mail.Kind == proto.KindRequest {
		fmt.Fprintf(&out, " Answer:  baton send %s --reply-to %s \"...\"", mail.From, mail.ID)
	}
	return out.String()
}
