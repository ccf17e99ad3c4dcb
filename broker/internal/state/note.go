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

var carriedMeanings = []proto.Meaning{
	proto.MeaningGoal, proto.MeaningConstraints, proto.MeaningDecisions, proto.MeaningRejected, proto.MeaningTraps,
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

func (a *agent) hasGoal() bool {
	return slices.ContainsFunc(a.Carried, func(c proto.Carried) bool { return c.Meaning == proto.MeaningGoal && c.WithdrawnBy == "" })
}

// carryPrompt turns a first prompt that stands in for the goal into a carried one.
func (tx *Tx) carryPrompt(a *agent) {
	if a.FirstPrompt != "" && !a.hasGoal() {
		tx.carry(a, a.Name, []proto.Carried{{Meaning: proto.MeaningGoal, Text: a.FirstPrompt}}, false)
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

// Withdraw stops an item from being carried further.
func (tx *Tx) Withdraw(who Who, request proto.WithdrawRequest) (proto.Carried, error) {
	name, err := tx.activeSpeaker(who)
	if err = cmp.Or(err, tx.May(who, proto.ActWithdraw)); err != nil {
		return proto.Carried{}, err
	}
	for _, a := range tx.roster() {
		for _, item := range a.Carried {
			if !strings.EqualFold(string(item.ID), string(request.ID)) || !who.Operator && a.Name != name {
				continue
			}
			if item.WithdrawnBy == "" {
				item.WithdrawnBy = name
				tx.emit(proto.Event{Kind: proto.NoteWithdrawn, Agent: a.Name, Carried: []proto.Carried{item}})
				if who.Operator && a.live() {
					tx.notice(a.Name, "The operator withdrew %s, which no longer binds you: %s", item.ID, display.OneLine(item.Text, 500))
				}
			}
			return item, nil
		}
	}
	return proto.Carried{}, proto.Errorf(proto.CodeNotFound, "there is no carried item %q that %s can withdraw", display.OneLine(string(request.ID), 40), name).
		WithHint("Their ids, such as c3, are in the brief:  baton brief NAME")
}

func (a *agent) hasBrief() bool {
	return a.lastNote() != nil || len(a.Carried) > 0 || (a.FirstPrompt != "" || a.Prompted) && a.last().Runner != ""
}

// Brief gathers what a successor reads, but for the drift. With no name it is
// the caller's own, or the one that the caller could accept.
func (v View) Brief(who Who, name proto.Name) (proto.Brief, error) {
	a, err := v.subject(who, name)
	if err != nil {
		return proto.Brief{}, err
	}
	if offers := v.offeredTo(a.Name); name == "" && len(offers) > 0 && !a.mustAccept() {
		a = offers[0]
	}
	last := a.last()
	brief := proto.Brief{
		Agent: a.Name, Generation: last.Generation, MustAccept: a.Handover != nil, Note: a.lastNote(), FirstPrompt: a.FirstPrompt,
		Worktree: last.Worktree, Unread: v.mail.Count(a.Name),
	}
	if !a.live() {
		brief.Generation++
	}
	for _, session := range a.Sessions {
		if brief.Note != nil && session.Generation == brief.Note.Generation && session.Host == v.Host && v.MayReadRecord(who, a.Name) {
			brief.Transcript = session.Binding.Transcript
		}
	}
	// A successor may have joined from another folder than the one that was kept for it.
	if note := brief.Note; a.mustAccept() && note != nil && note.Evidence != nil && v.Writer(note.Evidence.Worktree).Writer == a.Name {
		brief.Worktree = note.Evidence.Worktree
	}
	held := v.claims.Of(a.Name)
	brief.Omitted = max(len(held)-proto.MaxZonesPerAsk, 0)
	brief.Claims = newestThatFit(held[:len(held)-brief.Omitted], pageBytes/4, &brief.Omitted)
	brief.Tasks = newestThatFit(v.tasksFor(a.Name), pageBytes, &brief.Omitted)
	brief.Carried = newestThatFit(a.holding(), pageBytes, &brief.Omitted)
	return brief, nil
}

// History is one page of an agent's chain of generations.
func (v View) History(who Who, request proto.HistoryRequest) (proto.HistoryReply, error) {
	a, err := v.subject(who, request.Agent)
	if err != nil {
		return proto.HistoryReply{}, err
	}
	reply := proto.HistoryReply{Agent: a.Name, Generations: []proto.Generation{}, Carried: newestThatFit(slices.Clone(a.Carried), 2*pageBytes, new(int))}
	bytes := 0
	for _, session := range a.Sessions {
		if session.Generation <= request.After {
			continue
		}
		if reply.More = bytes > pageBytes/2 || len(reply.Generations) == pageMessages/10; reply.More {
			break
		}
		generation := proto.Generation{Session: *session}
		for _, note := range a.Notes {
			if note.Generation == session.Generation {
				generation.Notes = append(generation.Notes, note)
				bytes += len(note.Text) + len(note.Original)
			}
		}
		reply.Generations = append(reply.Generations, generation)
	}
	return reply, nil
}
