package state

import (
	"encoding/json"
	"slices"

	"github.com/baton/baton/proto"
)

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

// newestThatFit is the end of a list, as far as that takes a number of bytes in a reply.
func newestThatFit[Item any](items []Item, bytes int, omitted *int) []Item {
	for i, item := range slices.Backward(items) {
		encoded, _ := json.Marshal(item) // These are all wire types.
		if bytes -= len(encoded); bytes < 0 {
			*omitted += i + 1
			return items[i+1:]
		}
	}
	return items
}
