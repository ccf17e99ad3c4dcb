package inbox

import (
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
)

// Frame shows mail as data from its sender. Every line of the body begins with
// a bar, so nothing in it can pass for the frame's end or for Baton's own words.
func Frame(mail proto.Mail) string {
	var out strings.Builder
	fmt.Fprintf(&out, "┌ %s %s from %s", mail.Kind, mail.ID, mail.From)
	if strings.HasPrefix(string(mail.To), "@") {
		fmt.Fprintf(&out, " to %s", mail.To)
	}
	if mail.ReplyTo != "" {
		fmt.Fprintf(&out, ", in reply to %s", mail.ReplyTo)
	}
	if mail.Older {
		out.WriteString(" (older: sent before this session began)")
	}
	for line := range strings.SplitSeq(strings.TrimRight(proto.Printable(mail.Body), "\n"), "\n") {
		out.WriteString("\n│ " + line)
	}
	out.WriteString("\n└")
	if mail.Kind == proto.KindRequest {
		fmt.Fprintf(&out, " Answer:  baton send %s --reply-to %s \"...\"", mail.From, mail.ID)
	}
	return out.String()
}
