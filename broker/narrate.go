package broker

import (
	"cmp"
	"fmt"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const narrationChars = 160

// narrate tells the event in one printable line. It returns "" for bookkeeping,
// which a reader of the log does not miss.
func narrate(e proto.Event) string {
	var words string
	switch {
	case e.Handover != nil:
		words = narrateHandover(e)
	case e.Task != nil:
		words = fmt.Sprintf("task %s is %s", e.Task.ID, e.Task.State)
		if e.Task.Agent != "" {
			words += fmt.Sprintf(" (%s)", e.Task.Agent)
		}
	case e.Kind.Within("claim"):
		words = narrateClaim(e)
	default:
		words = narrateOther(e)
	}
	if words != "" && e.Detail != "" {
		words += ": " + e.Detail
	}
	return display.OneLine(words, 3*narrationChars)
}

func narrateHandover(e proto.Event) string {
	subject := fmt.Sprintf("%s's handover is %s", e.Agent, e.Handover.State)
	switch h := e.Handover; {
	case h.To != "":
		return fmt.Sprintf("%s (%s)", subject, h.To)
	case h.State == proto.HandoverParked:
		return subject + ": " + h.Reason
	case h.State == proto.HandoverStarting && h.Failures > 0:
		return fmt.Sprintf("%s again, after %s", subject, display.Count(h.Failures, "failed start"))
	}
	return subject
}

func narrateClaim(e proto.Event) string {
	switch e.Kind {
	case proto.ClaimGranted:
		zones := make([]proto.Zone, len(e.Claims))
		for i, claim := range e.Claims {
			zones[i] = claim.Zone
		}
		return fmt.Sprintf("%s claims %s (%s)", e.Agent, display.List(zones), e.Claims[0].Mode)
	case proto.ClaimRefused:
		return fmt.Sprintf("%s is refused %s", e.Agent, display.List(e.Zones))
	case proto.ClaimReleased:
		if e.By == proto.Baton {
			return fmt.Sprintf("%s's claims are released", e.Agent)
		} else if e.By != "" {
			return fmt.Sprintf("the %s releases %s's %s", e.By, e.Agent, cmp.Or(display.List(e.Zones), "claims"))
		} else if len(e.Zones) == 0 {
			return fmt.Sprintf("%s releases all its claims", e.Agent)
		}
		return fmt.Sprintf("%s releases %s", e.Agent, display.List(e.Zones))
	case proto.ClaimSoftened:
		return fmt.Sprintf("%s's hard claims become soft", e.Agent)
	case proto.ClaimLapsed:
		return fmt.Sprintf("%s's claims lapse", e.Agent)
	case proto.ClaimQueued:
		return fmt.Sprintf("%s waits for %s", e.Agent, display.List(e.Waiter.Zones))
	case proto.ClaimDequeued:
		if e.Detail != "" {
			return fmt.Sprintf("%s stops waiting for %s", e.Agent, display.List(e.Waiter.Zones))
		}
	}
	return ""
}

func narrateOther(e proto.Event) string {
	switch e.Kind {
	case proto.SessionStarted:
		if e.Session.Runner != "" {
			return fmt.Sprintf("Baton starts %s, generation %d", e.Agent, e.Session.Generation)
		}
		return fmt.Sprintf("%s joins, generation %d", e.Agent, e.Session.Generation)
	case proto.SessionEnded:
		return fmt.Sprintf("%s, generation %d, %s", e.Agent, e.Session.Generation, e.Session.End.Words())
	case proto.SessionReopened:
		return fmt.Sprintf("a prompt reopens %s, generation %d", e.Agent, e.Session.Generation)
	case proto.AgentMerged:
		return fmt.Sprintf("%s takes over from %s", e.Into, e.Agent)
	case proto.MailSent:
		return fmt.Sprintf("%s → %s (%s %s): %s", e.Message.From, e.Message.To, e.Message.Kind, e.Message.ID,
			display.OneLine(e.Message.Body, narrationChars))
	case proto.MailAcked:
		return fmt.Sprintf("%s acknowledges %s", e.Agent, display.List(e.Messages))
	case proto.MailReturned:
		return fmt.Sprintf("%s's unread mail is returned", e.Agent)
	case proto.WorktreeTaken:
		return fmt.Sprintf("%s is the writer of %s", e.Agent, e.Worktree.Path)
	case proto.WorktreeReleased:
		return fmt.Sprintf("%s gives up %s", e.Agent, e.Worktree.Path)
	case proto.WorktreeMoved:
		return fmt.Sprintf("%s has moved to %s", e.From, e.Worktree.Path)
	case proto.NoteSaved:
		words := fmt.Sprintf("%s's %s note is stored", e.Agent, e.Note.Kind)
		if e.Note.NextStep != "" {
			words += "; next: " + display.OneLine(e.Note.NextStep, narrationChars)
		}
		return words
	case proto.NoteCarried:
		return fmt.Sprintf("%s records %s for its successors", e.Agent, display.Count(len(e.Carried), "item"))
	case proto.NoteWithdrawn:
		return fmt.Sprintf("%s withdraws %s from %s", e.Carried[0].WithdrawnBy, e.Carried[0].ID, e.Agent)
	case proto.LockTaken:
		return fmt.Sprintf("%s locks %s for %s", e.Agent, e.Lock.Name, e.Lock.Command)
	case proto.LockFreed:
		if e.Lock.Held {
			return fmt.Sprintf("%s frees %s", e.Agent, e.Lock.Name)
		}
	case proto.AgentMergedIn:
		return fmt.Sprintf("the operator lands %s's work", e.Agent)
	case proto.ProjectLimited:
		if !e.Limit.Until.After(e.At) {
			return fmt.Sprintf("%s answers again", e.Limit.Launcher)
		}
		return state.DescribeLimit(*e.Limit)
	case proto.ProjectPaused:
		return "spawning is paused"
	case proto.ProjectResumed:
		return "spawning is resumed"
	}
	return ""
}
