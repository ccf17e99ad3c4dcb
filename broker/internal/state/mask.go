package state

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

// Masked is an event without the secrets in the text that Baton captured by itself:
// prompts, goals, output and the subjects of commits. Events pass through it on
// their way into the journal, and again on their way out, as older ones did not.
func Masked(e proto.Event) proto.Event {
	if e.Profile != nil && e.Profile.FirstPrompt != "" {
		e.Profile = new(*e.Profile)
		e.Profile.FirstPrompt = note.Mask(e.Profile.FirstPrompt)
	}
	if e.Session != nil && e.Session.Exit != nil {
		e.Session = new(maskedSession(*e.Session))
	}
	if e.Task != nil {
		e.Task = new(maskedTask(*e.Task))
	}
	if e.Message != nil && e.Message.From == proto.Baton {
		e.Message = new(maskedMessage(*e.Message))
	}
	if e.Note != nil && e.Note.Evidence != nil {
		e.Note = new(*e.Note)
		e.Note.Evidence = maskedEvidence(e.Note.Evidence)
	}
	e.Evidence, e.Carried = maskedEvidence(e.Evidence), maskedGoals(e.Carried)
	return e
}

// mask does the same to a state from a snapshot that was stored unmasked.
func (s *State) mask() {
	for _, a := range s.agents {
		a.FirstPrompt, a.Carried = note.Mask(a.FirstPrompt), maskedGoals(a.Carried)
		for _, session := range a.Sessions {
			*session = maskedSession(*session)
		}
		for i := range a.Notes {
			a.Notes[i].Evidence = maskedEvidence(a.Notes[i].Evidence)
		}
	}
	for i, task := range s.tasks {
		s.tasks[i] = maskedTask(task)
	}
}

func maskedSession(session proto.Session) proto.Session {
	if session.Exit != nil {
		session.Exit = new(*session.Exit)
		session.Exit.Output = note.Mask(session.Exit.Output)
	}
	return session
}

func maskedTask(task proto.Task) proto.Task {
	if task.Proof != nil {
		task.Proof = new(*task.Proof)
		task.Proof.Output = note.Mask(task.Proof.Output)
	}
	return task
}

// maskedMessage leaves alone what an agent or a person wrote. A notice may quote output.
func maskedMessage(message proto.Message) proto.Message {
	if message.From == proto.Baton && strings.Contains(message.Body, lastOutput) {
		message.Body = note.Mask(message.Body)
	}
	return message
}

func maskedEvidence(evidence *proto.Evidence) *proto.Evidence {
	if evidence == nil || len(evidence.Commits) == 0 {
		return evidence
	}
	masked := *evidence
	masked.Commits = slices.Clone(masked.Commits)
	for i, commit := range masked.Commits {
		masked.Commits[i].Subject = note.Mask(commit.Subject)
	}
	return &masked
}

// maskedGoals is for the goal that a prompt has become.
func maskedGoals(items []proto.Carried) []proto.Carried {
	items = slices.Clone(items)
	for i, item := range items {
		if item.Meaning == proto.MeaningGoal {
			items[i].Text = note.Mask(item.Text)
		}
	}
	return items
}
