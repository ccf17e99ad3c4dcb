package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

// usualIdle is the silence after which a session counts as idle, where nothing better is known.
const usualIdle = 5 * time.Minute

// An agent in a turn is stalled after so many times stall_after with no sign of life, and a crew gives up on it later.
const stalledAfter, givenUpAfter = 6, 15

func (r Rules) idleAfter() proto.Duration {
	return cmp.Or(r.YieldAfter, proto.Duration{Duration: usualIdle})
}

// ActivityOf is what a live session is doing, and since when.
func ActivityOf(session proto.Session) (proto.Activity, time.Time) {
	switch {
	case !session.Live():
		return "", time.Time{}
	case session.Limit != nil:
		return proto.ActivityLimited, session.Limit.Since
	case session.Activity == "":
		return proto.ActivityUnknown, session.StartedAt
	}
	return session.Activity, session.ActivitySince
}

// SetActivity records a change. Each prompt for the user is a change, even straight after another.
func (tx *Tx) SetActivity(id proto.SessionID, activity proto.Activity) {
	if session := tx.sessions[id]; session != nil && session.Live() && activity != "" && (activity != session.Activity || activity.Asks()) {
		tx.emit(proto.Event{Kind: proto.SessionActivity, Agent: session.Agent, Activity: activity})
	}
}

// silence is how long an agent that should be at work has given no sign of life. Sign is the latest that the broker has seen.
func (v View) silence(a *agent, sign time.Time) time.Duration {
	last := a.last()
	activity, since := ActivityOf(last)
	if last.Host != v.Host || activity != proto.ActivityWorking && (activity != proto.ActivityUnknown || !a.spawned()) {
		return 0
	}
	return v.Now.Sub(slices.MaxFunc([]time.Time{sign, since, v.Awake, last.ActiveAt.Add(v.ActivityInterval())}, time.Time.Compare))
}

// spending is the tokens that spawned agents used in one hour.
type spending struct {
	Hour   time.Time `json:"hour"`
	Tokens int       `json:"tokens"`
}

func (s *State) spend(at time.Time, tokens int) {
	hour := at.Truncate(time.Hour)
	s.spent = slices.DeleteFunc(s.spent, func(old spending) bool { return hour.Sub(old.Hour) >= day })
	if n := len(s.spent); n == 0 || s.spent[n-1].Hour.Before(hour) {
		s.spent = append(s.spent, spending{Hour: hour})
	}
	s.spent[len(s.spent)-1].Tokens += tokens
}

func (v View) overBudget() obstacle {
	used := 0
	for _, s := range v.spent {
		if v.Now.Sub(s.Hour) < day {
			used += s.Tokens
		}
	}
	if v.Rules.TokenBudget == 0 || used < v.Rules.TokenBudget {
		return obstacle{}
	}
	return obstacleOf(proto.ParkBudget, "spawned agents have used %d tokens in a day, and the budget is %d (token_budget)", used, v.Rules.TokenBudget)
}

// OverBudget reports whether a session is to be parked at its next boundary.
func (v View) OverBudget(id proto.SessionID) bool {
	session := v.sessions[id]
	return session != nil && session.Live() && v.agents[session.Agent].spawned() && v.overBudget().cause != ""
}

// AtBoundary follows the end of a tool call, where a session that is over the budget can stop with no harm.
func (tx *Tx) AtBoundary(id proto.SessionID) {
	if tx.OverBudget(id) {
		tx.replace(tx.agents[tx.sessions[id].Agent], proto.EndBudget)
	}
}
