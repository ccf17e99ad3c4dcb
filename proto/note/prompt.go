package note

import (
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
)

// The prompts that Baton gives a client. Nothing that an agent wrote is part of them.
const (
	startOpening = "You are a session of the Baton agent "
	startClosing = " When the work is finished, leave; if your context fills first, hand over."
	// WakePrompt starts a turn; the mail itself comes with the hook for its prompt.
	WakePrompt = "Baton: mail has arrived for you. If it is not shown here, read it with the baton inbox tool."
)

// StartPrompt is the text with which Baton starts a session.
func StartPrompt(brief proto.Brief, file string) string {
	words := fmt.Sprintf("%s%s. Your brief is in %s; the baton tool named brief shows it too. Read it first.", startOpening, brief.Agent, file)
	if brief.MustAccept {
		words += ` Then accept it, restating the situation in one line: call that tool with accept, or run baton accept "...". Then go on with the work.`
	}
	return words + startClosing
}

// WithoutOwnPrompts leaves what the user wrote. A client may join a queued prompt to a typed one.
func WithoutOwnPrompts(text string) string {
	if before, rest, found := strings.Cut(text, startOpening); found {
		if _, after, closed := strings.Cut(rest, startClosing); closed || strings.TrimSpace(before) == "" {
			text = before + after
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(text, WakePrompt, ""))
}
