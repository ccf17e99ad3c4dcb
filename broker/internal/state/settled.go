package state

import (
	"cmp"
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

func (a *agent) endedAt() time.Time {
	if len(a.Sessions) == 0 {
		return time.Time{}
	}
	return a.Sessions[len(a.Sessions)-1].EndedAt
}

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
