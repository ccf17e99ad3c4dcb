package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

// An agent is settled once it has ended with nothing open. The newest few show
// for a while, and the oldest are forgotten even before their history is.
const (
	settledShown    = 5
	settledShownFor = 10 * time.Minute
	settledKept     = 2_000
	// talkKept is how long the record of a session that only talked waits for it to be resumed.
	talkKept = day
)

// ended means that no session runs or is to come.
func (a *agent) ended() bool { return !a.present() && !a.settling() && a.Runner == nil }

// onlyTalked means that it was started by hand, did nothing that concerns another agent, and was ended by a person.
func (a *agent) onlyTalked() bool { return a.Unnamed && !a.Used && a.last().End == proto.EndQuit }

func (a *agent) workLanded() bool { return a.Landed == a.last().Generation }

// settled lists the agents that have ended with nothing open, in no order.
func (v View) settled() []*agent {
	involved := map[proto.Name]bool{}
	for request, asked := range v.mail.Requests() {
		involved[request.From], involved[asked] = true, true
	}
	for _, task := range v.tasks {
		involved[task.Agent] = involved[task.Agent] || !finished(task)
	}
	var agents []*agent
	for _, a := range v.agents {
		if a.workLanded() && a.ended() && !involved[a.Name] {
			agents = append(agents, a)
		}
	}
	return agents
}

// hidden holds the settled agents that the default views leave out: all but the latest few.
func (v View) hidden() map[proto.Name]bool {
	names := make(map[proto.Name]bool, len(v.agents))
	// One that died in the night is still news in the morning.
	var recent, dead []*agent
	for _, a := range v.settled() {
		names[a.Name] = true
		switch age := v.Now.Sub(a.endedAt()); {
		case age < day && a.Prompted && a.died():
			dead = withLatest(dead, a)
		case age < settledShownFor && !a.onlyTalked():
			recent = withLatest(recent, a)
		}
	}
	for _, a := range slices.Concat(recent, dead) {
		delete(names, a.Name)
	}
	return names
}

func withLatest(shown []*agent, a *agent) []*agent {
	at, _ := slices.BinarySearchFunc(shown, a, latestFirst)
	return slices.Insert(shown, at, a)[:min(len(shown)+1, settledShown)]
}

func latestFirst(a, b *agent) int {
	return cmp.Or(b.endedAt().Compare(a.endedAt()), cmp.Compare(a.Name, b.Name))
}

func (a *agent) endedAt() time.Time {
	if len(a.Sessions) == 0 {
		return time.Time{}
	}
	return a.Sessions[len(a.Sessions)-1].EndedAt
}

// Unlanded is an ended agent's work, of which only git can say whether it is still open.
type Unlanded struct {
	Agent      proto.Name
	Generation int
	// Evidence is the latest for each worktree that it wrote.
	Evidence []proto.Evidence
	// Unseen is the worktree of a last session that left no evidence.
	Unseen string
	// Merged is for the broker to set: the work was on a branch of its own.
	Merged bool
}

// Unlanded lists the ended agents of this host that may have open work.
func (v View) Unlanded() []Unlanded {
	var all []Unlanded
	for _, a := range v.where(func(a *agent) bool { return !a.workLanded() && a.ended() && a.last().Host == v.Host }) {
		all = append(all, a.unlanded())
	}
	return all
}

func (a *agent) unlanded() Unlanded {
	last := a.last()
	work := Unlanded{Agent: a.Name, Generation: last.Generation}
	// What was passed on is the receiver's to land.
	if a.Forward != "" || a.onlyRead() || a.onlyTalked() {
		return work
	}
	if !last.ReadOnly {
		work.Unseen = last.Worktree
	}
	for _, note := range slices.Backward(a.Notes) {
		if note.Evidence == nil || note.Generation <= a.Landed {
			continue
		}
		if note.Generation == last.Generation && endsGeneration(note) {
			work.Unseen = ""
		}
		for _, evidence := range append([]proto.Evidence{*note.Evidence}, note.Evidence.Others...) {
			if !slices.ContainsFunc(work.Evidence, func(e proto.Evidence) bool { return e.Worktree == evidence.Worktree && e.Branch == evidence.Branch }) {
				work.Evidence = append(work.Evidence, evidence)
			}
		}
	}
	return work
}

func (a *agent) onlyRead() bool {
	return !slices.ContainsFunc(a.Sessions, func(s *proto.Session) bool { return !s.ReadOnly })
}

// MarkLanded records that agents have no unmerged or uncommitted work.
func (tx *Tx) MarkLanded(landed []Unlanded) {
	for _, work := range landed {
		a := tx.agents[work.Agent]
		if a == nil || a.workLanded() || !a.ended() || a.last().Generation != work.Generation {
			continue
		}
		tx.emit(proto.Event{Kind: proto.AgentLanded, Agent: a.Name})
		if a.Left || work.Merged {
			tx.emit(proto.Event{Kind: proto.AgentFinished, Agent: a.Name})
		}
		var notices []proto.MessageID
		for message := range tx.mail.Open(a.Name, "") {
			if message.Kind == proto.KindNotice {
				notices = append(notices, message.ID)
			}
		}
		tx.markMail(proto.MailAcked, a.Name, notices)
	}
	if settled := tx.settled(); len(settled) > settledKept {
		slices.SortFunc(settled, latestFirst)
		for _, a := range settled[settledKept:] {
			tx.forget(a)
		}
	}
	tx.lapseHidden()
}

// lapseHidden ends the claims of the agents that no view shows.
func (tx *Tx) lapseHidden() {
	holders := tx.where(func(a *agent) bool { return tx.claims.CountOf(a.Name) > 0 && a.workLanded() && a.ended() })
	if len(holders) == 0 {
		return
	}
	hidden := tx.hidden()
	for _, a := range holders {
		if hidden[a.Name] {
			tx.lapse(a)
		}
	}
}

// Landed reports whether an agent has ended, and its work is known to be merged.
func (v View) Landed(name proto.Name) bool {
	a := v.agents[name]
	return a != nil && a.ended() && a.workLanded()
}

// NeededSaves lists the saved work that a session is adding to, or a successor will ask for.
func (v View) NeededSaves() (refs []string, working map[proto.Name]bool) {
	working = map[proto.Name]bool{}
	for _, a := range v.agents {
		if a.ended() {
			continue
		}
		working[a.Name] = true
		if note := a.lastNote(); note != nil && note.Evidence != nil && note.Evidence.Saved != nil {
			refs = append(refs, note.Evidence.Saved.Ref)
		}
	}
	return refs, working
}

// Forget erases ended agents. Open says, for those whose work has not landed, what is left of it.
func (tx *Tx) Forget(who Who, names []proto.Name, open map[proto.Name]string) (proto.ForgetReply, error) {
	reply := proto.ForgetReply{Forgotten: []proto.Name{}}
	if err := tx.OperatorOnly(who, "forget an agent"); err != nil {
		return reply, err
	}
	for _, name := range names {
		a, err := tx.find(name)
		if err == nil {
			err = tx.forgettable(a, open[a.Name])
		}
		if err != nil {
			return proto.ForgetReply{}, err
		}
		if !slices.Contains(reply.Forgotten, a.Name) {
			reply.Forgotten = append(reply.Forgotten, a.Name)
		}
	}
	for _, name := range reply.Forgotten {
		tx.forget(tx.agents[name])
	}
	return reply, nil
}

func (v View) forgettable(a *agent, openWork string) error {
	kept := func(format string, args ...any) *proto.Error {
		return proto.Errorf(proto.CodeRefused, "%s is not forgotten: %s", a.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case a.Handover != nil && !a.live():
		return kept("its handover is pending").WithHint("Resume it, or give it up:  baton drop %s", a.Name)
	case !a.ended():
		return kept("it is still at work").WithHint("End it first:  baton stop %s", a.Name)
	case !a.workLanded():
		return kept("%s", cmp.Or(openWork, "its work is on "+string(a.last().Host)+", and has not been seen to land")).
			WithHint("Merge or delete that work first. See it:  baton report")
	}
	for message := range v.mail.Open(a.Name, "") {
		if message.Kind != proto.KindNotice {
			return kept("it has not read %s from %s", message.ID, message.From).
				WithHint(`Resume it, or return its mail:  (eval "$(baton join %s --read-only)"; baton leave)`, a.Name)
		}
	}
	for request, asked := range v.mail.Requests() {
		if request.From == a.Name {
			return kept("its request %s to %s is open", request.ID, asked).WithHint("As %s, answer it or close it:  baton ack %s", asked, request.ID)
		}
	}
	for _, task := range v.tasks {
		if task.Agent == a.Name && !finished(task) {
			return kept("its task %s is %s", task.ID, task.State).WithHint("Finish it, or free it:  baton task reopen %s", task.ID)
		}
	}
	return nil
}

func (tx *Tx) forget(a *agent) {
	tx.releaseAll(a)
	tx.releaseTrees(a.Name)
	tx.returnMail(a)
	tx.emit(proto.Event{Kind: proto.AgentForgotten, Agent: a.Name})
}
