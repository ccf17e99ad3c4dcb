package render

import (
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// DiffReply is an agent's work as text, and says if there is none or more.
func DiffReply(reply proto.DiffReply) string {
	switch text := strings.TrimRight(display.Printable(reply.Text), "\n"); {
	case text == "":
		return fmt.Sprintf("%s has changed nothing against %s.", reply.Agent, reply.Onto)
	case reply.Cut:
		return text + "\n[Cut for its size. Ask for the list of files, and then for single paths.]"
	default:
		return text
	}
}
