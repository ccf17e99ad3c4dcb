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

// settledTest gives a test for the agents that have ended with nothing open.
func (v View) settledTest() func(*agent) bool {
	involved := map[proto.Name]bool{}
	for request, asked := range v.mail.Requests() {
		involved[request.From], involved[asked] = true, true
	}
	for _, task := range v.tasks {
		involved[task.Agent] = involved[task.Agent] || !finished(task)
	}
	return func(a *agent) bool { return a.workLanded() && a.ended() && !involved[a.Name] }
}

// shown lists the agents of the default views, by name. Of the settled ones it has only the latest few.
func (v View) shown() []*agent {
	// One that died in the night is still news in the morning.
	var open, recent, dead []*agent
	settled := v.settledTest()
	for _, a := range v.agents {
		switch age := v.Now.Sub(a.endedAt()); {
		case !settled(a):
			open = append(open, a)
		case age < day && a.Prompted && a.died():
			dead = withLatest(dead, a)
		case age < settledShownFor && !a.onlyTalked():
			recent = withLatest(recent, a)
		}
	}
	return slices.SortedFunc(slices.Values(slices.Concat(open, recent, dead)), byName)
}

// hidden reports whether a list from shown leaves out an agent.
func (v View) hidden(shown []*agent, name proto.Name) bool {
	a := v.agents[name]
	if a == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(shown, a, byName)
	return !found
}

func withLatest(shown []*agent, a *agent) []*agent {
	if len(shown) == settledShown && latestFirst(a, shown[settledShown-1]) > 0 {
		return shown
	}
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
	shown := tx.shown()
	for _, a := range holders {
		if tx.hidden(shown, a.Name) {
			tx.lapse(a)
		}
	}
}
