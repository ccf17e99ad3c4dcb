package state

import (
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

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
