package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// CheckedNote is a note that has passed its checks, with the items it would carry on.
type CheckedNote struct {
	Note    proto.Note
	Carried []proto.Carried
}

func (tx *Tx) store(a *agent, kind proto.NoteKind, writing CheckedNote) []proto.Carried {
	note := writing.Note
	note.Kind, note.Agent, note.Generation, note.At = kind, a.Name, a.last().Generation, tx.Now
	return tx.saveNote(a, note, writing.Carried)
}

func (tx *Tx) saveNote(a *agent, note proto.Note, items []proto.Carried) []proto.Carried {
	tx.emit(proto.Event{Kind: proto.NoteSaved, Agent: a.Name, Note: &note})
	origin := a.Name
	if note.Kind == proto.NoteAmendment {
		origin = proto.Operator
	}
	return tx.carry(a, origin, items, false)
}

// inherit makes a note from the agent's last one, for a session that wrote none now.
func (v View) inherit(a *agent, kind proto.NoteKind) proto.Note {
	note := proto.Note{Kind: kind, Agent: a.Name, Generation: a.last().Generation, At: v.Now}
	if last := a.lastNote(); last != nil && last.Kind != proto.NoteClosing && (last.Text != "" || last.NextStep != "") {
		note.Text, note.NextStep, note.CheckpointAt = last.Text, last.NextStep, last.CheckpointAt
		if note.CheckpointAt.IsZero() {
			note.CheckpointAt = last.At
		}
	}
	return note
}

// passNote gives an agent that takes over another's work that one's note as a
// checkpoint, so that a crash does not lose it. It never displaces a note of its own.
func (tx *Tx) passNote(from, to *agent) {
	written := func(note proto.Note) bool { return note.Text != "" || note.NextStep != "" }
	if note := tx.inherit(from, ""); written(note) && !written(tx.inherit(to, "")) && to.Handover == nil {
		tx.store(to, proto.NoteCheckpoint, CheckedNote{Note: note})
	}
}

// revise fills in a writing that gives only a next step or evidence.
func (v View) revise(a *agent, writing CheckedNote) CheckedNote {
	if writing.Note.Text == "" {
		given := writing.Note
		writing.Note = v.inherit(a, "")
		writing.Note.Evidence = given.Evidence
		if given.NextStep != "" {
			writing.Note.NextStep = given.NextStep
		}
	}
	return writing
}

// Checkpoint saves a note, single items, or both, without retiring.
func (tx *Tx) Checkpoint(who Who, writing *CheckedNote, items []proto.Carried) (proto.CheckpointReply, error) {
	a, err := tx.working(who)
	if err != nil {
		return proto.CheckpointReply{}, err
	}
	for _, item := range items {
		if !slices.Contains(carriedMeanings, item.Meaning) || strings.TrimSpace(item.Text) == "" {
			return proto.CheckpointReply{}, proto.Errorf(proto.CodeInvalid, "an item needs a text and one of the meanings %s", display.List(carriedMeanings)).
				WithHint(`For example:  baton checkpoint --decision "..." --why "..."`)
		}
		if err := checkLength("an item", item.Text+item.Why); err != nil {
			return proto.CheckpointReply{}, err
		}
	}
	if err := a.checkCarriedLimit(cmp.Or(writing, &CheckedNote{}).Carried, items); err != nil {
		return proto.CheckpointReply{}, err
	}
	reply := proto.CheckpointReply{Agent: a.Name}
	if writing != nil {
		reply.Carried = tx.store(a, proto.NoteCheckpoint, tx.revise(a, *writing))
		reply.NextStep = a.lastNote().NextStep
	}
	reply.Carried = append(reply.Carried, tx.carry(a, a.Name, items, true)...)
	return reply, nil
}

// Amend replaces the note of a parked handover. The original stays in the history.
func (tx *Tx) Amend(who Who, name proto.Name, writing CheckedNote) (proto.CheckpointReply, error) {
	if err := tx.OperatorOnly(who, "amend a note"); err != nil {
		return proto.CheckpointReply{}, err
	}
	a, err := tx.find(name)
	if err != nil {
		return proto.CheckpointReply{}, err
	}
	original := a.lastNote()
	if tx.stateOf(a) == proto.AgentLeft {
		return proto.CheckpointReply{}, proto.Errorf(proto.CodeRefused, "%s has no parked note: it finished its work and left", a.Name).
			WithHint("Reopen it, and then write to it:  %s", a.reopenCommand())
	}
	if now := tx.stateOf(a); original == nil || now != proto.AgentParked && now != proto.AgentEnded {
		return proto.CheckpointReply{}, proto.Errorf(proto.CodeRefused, "%s has no parked note: it is %s", a.Name, now).
			WithHint(`Write to it instead:  baton send %s "..."`, a.Name)
	}
	if err := a.checkCarriedLimit(writing.Carried, nil); err != nil {
		return proto.CheckpointReply{}, err
	}
	stepless := original.NextStep == ""
	writing.Note.Evidence = original.Evidence
	note := tx.revise(a, writing).Note
	note.Kind, note.Agent, note.Generation, note.At = proto.NoteAmendment, a.Name, original.Generation, tx.Now
	carried := tx.saveNote(a, note, writing.Carried)
	if stepless && note.NextStep != "" {
		tx.gainNextStep(a)
	}
	return proto.CheckpointReply{Agent: a.Name, NextStep: note.NextStep, Carried: carried}, nil
}
