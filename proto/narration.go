package proto

import (
	"fmt"
	"strings"
)

const narrationChars = 160

// Narrate tells the event in one printable line. It returns "" for bookkeeping,
// which a reader of the log does not miss.
func (e Event) Narrate() string {
	var words string
	switch {
	case e.Handover != nil:
		words = e.narrateHandover()
	case e.Task != nil:
		words = fmt.Sprintf("task %s is %s", e.Task.ID, e.Task.State)
		if e.Task.Agent != "" {
			words += fmt.Sprintf(" (%s)", e.Task.Agent)
		}
	case e.Kind.Within("claim"):
		words = e.narrateClaim()
	default:
		words = e.narrateOther()
	}
	if words != "" && e.Detail != "" {
		words += ": " + e.Detail
	}
	return OneLine(words, 3*narrationChars)
}

func (e Event) narrateHandover() string {
	subject := fmt.Sprintf("%s's handover is %s", e.Agent, e.Handover.State)
	switch h := e.Handover; {
	case h.To != "":
		return fmt.Sprintf("%s (%s)", subject, h.To)
	case h.State == HandoverParked:
		return subject + ": " + h.Reason
	case h.State == HandoverStarting && h.Failures > 0:
		return fmt.Sprintf("%s again, after %s", subject, Count(h.Failures, "failed start"))
	}
	return subject
}

func (e Event) narrateClaim() string {
	switch e.Kind {
	case ClaimGranted:
		zones := make([]Zone, len(e.Claims))
		for i, claim := range e.Claims {
			zones[i] = claim.Zone
		}
		return fmt.Sprintf("%s claims %s (%s)", e.Agent, List(zones), e.Claims[0].Mode)
	case ClaimRefused:
		return fmt.Sprintf("%s is refused %s", e.Agent, List(e.Zones))
	case ClaimReleased:
		if len(e.Zones) == 0 {
			return fmt.Sprintf("%s releases all its claims", e.Agent)
		}
		return fmt.Sprintf("%s releases %s", e.Agent, List(e.Zones))
	case ClaimSoftened:
		return fmt.Sprintf("%s's hard claims become soft", e.Agent)
	case ClaimLapsed:
		return fmt.Sprintf("%s's claims lapse", e.Agent)
	case ClaimQueued:
		return fmt.Sprintf("%s waits for %s", e.Agent, List(e.Waiter.Zones))
	case ClaimDequeued:
		if e.Detail != "" {
			return fmt.Sprintf("%s stops waiting for %s", e.Agent, List(e.Waiter.Zones))
		}
	}
	return ""
}

func (e Event) narrateOther() string {
	switch e.Kind {
	case SessionStarted:
		if e.Session.Runner != "" {
			return fmt.Sprintf("Baton starts %s, generation %d", e.Agent, e.Session.Generation)
		}
		return fmt.Sprintf("%s joins, generation %d", e.Agent, e.Session.Generation)
	case SessionEnded:
		return fmt.Sprintf("%s, generation %d, %s", e.Agent, e.Session.Generation, e.Session.End.Words())
	case SessionReopened:
		return fmt.Sprintf("a prompt reopens %s, generation %d", e.Agent, e.Session.Generation)
	case AgentMerged:
		return fmt.Sprintf("%s takes over from %s", e.Into, e.Agent)
	case MailSent:
		return fmt.Sprintf("%s → %s (%s %s): %s", e.Message.From, e.Message.To, e.Message.Kind, e.Message.ID,
			OneLine(e.Message.Body, narrationChars))
	case MailAcked:
		return fmt.Sprintf("%s acknowledges %s", e.Agent, List(e.Messages))
	case MailReturned:
		return fmt.Sprintf("%s's unread mail is returned", e.Agent)
	case WorktreeTaken:
		return fmt.Sprintf("%s is the writer of %s", e.Agent, e.Worktree.Path)
	case WorktreeReleased:
		return fmt.Sprintf("%s gives up %s", e.Agent, e.Worktree.Path)
	case WorktreeMoved:
		return fmt.Sprintf("%s has moved to %s", e.From, e.Worktree.Path)
	case NoteSaved:
		words := fmt.Sprintf("%s's %s note is stored", e.Agent, e.Note.Kind)
		if e.Note.NextStep != "" {
			words += "; next: " + OneLine(e.Note.NextStep, narrationChars)
		}
		return words
	case NoteCarried:
		return fmt.Sprintf("%s records %s for its successors", e.Agent, Count(len(e.Carried), "item"))
	case NoteWithdrawn:
		return fmt.Sprintf("%s withdraws %s from %s", e.Carried[0].WithdrawnBy, e.Carried[0].ID, e.Agent)
	case ProjectPaused:
		return "spawning is paused"
	case ProjectResumed:
		return "spawning is resumed"
	}
	return ""
}

// List spells the first few items, and how many more there are.
func List[S ~string](items []S) string {
	const most = 5
	words := make([]string, 0, most)
	for _, item := range items[:min(most, len(items))] {
		words = append(words, string(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), len(items)-most)
	}
	return strings.Join(words, ", ")
}
