// Package state decides requests and folds events. It joins the tables of claims,
// mail and writers with sessions, handovers and tasks. It is pure: time, ids and
// facts about git and processes come in as arguments, and events go out.
package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree"
)

// State is the fold of the journal. Only Apply changes it.
type State struct {
	foldCase bool
	paused   bool
	agents   map[proto.Name]*agent
	claims   *claims.Table
	mail     *inbox.Table
	trees    *worktree.Table
	tasks    []proto.Task
	starts   []time.Time
	limits   map[proto.LauncherName]proto.UsageLimit
	locks    []proto.Lock
	spent    []spending
	carried  int
	receipts recentKeys
	told     recentKeys
	parts    Parts

	// These two are indexes of agents.
	sessions map[proto.SessionID]*proto.Session
	runners  map[proto.RunnerID]*agent
}

// agent is everything that belongs to one name, outside the three tables.
type agent struct {
	proto.Agent
	Sessions []*proto.Session `json:"sessions,omitempty"`
	Notes    []proto.Note     `json:"notes,omitempty"`
	Carried  []proto.Carried  `json:"carried,omitempty"`
	Handover *proto.Handover  `json:"handover,omitempty"`
	Runner   *proto.Runner    `json:"runner,omitempty"`
	Starts   []time.Time      `json:"starts,omitempty"`
	// Lapsed are hard claims that ran out, which a resumed session may have back.
	Lapsed []proto.Claim         `json:"lapsed,omitempty"`
	Nudged map[proto.Nudge]nudge `json:"nudged,omitempty"`
	// Used means that it has edited, claimed, mailed or written a note.
	Used bool `json:"used,omitempty"`
	// Landed is the last generation that was seen to have left no unmerged or uncommitted work.
	Landed int `json:"landed,omitempty"`
	// Merged is the last generation with which its record ended.
	Merged int `json:"merged,omitempty"`
	// Tokens are those of all its sessions since its work began.
	Tokens int `json:"tokens,omitempty"`
	// Finished is the last generation of earlier work under this name, whose notes no brief shows.
	Finished int `json:"finished,omitempty"`
}

// New returns the state of an empty journal.
func New() *State {
	return &State{
		agents:   map[proto.Name]*agent{},
		limits:   map[proto.LauncherName]proto.UsageLimit{},
		claims:   claims.NewTable(false),
		mail:     inbox.NewTable(),
		trees:    worktree.NewTable(),
		sessions: map[proto.SessionID]*proto.Session{},
		runners:  map[proto.RunnerID]*agent{},
	}
}

func (s *State) roster() []*agent { return s.where(func(*agent) bool { return true }) }

// where lists the agents that fit, by name.
func (s *State) where(fits func(*agent) bool) []*agent {
	var agents []*agent
	for _, a := range s.agents {
		if fits(a) {
			agents = append(agents, a)
		}
	}
	slices.SortFunc(agents, byName)
	return agents
}

func byName(a, b *agent) int { return cmp.Compare(a.Name, b.Name) }

// last is a copy of the newest session, or the zero value before the first.
func (a *agent) last() proto.Session {
	if len(a.Sessions) == 0 {
		return proto.Session{}
	}
	return *a.Sessions[len(a.Sessions)-1]
}

func (a *agent) lastNote() *proto.Note {
	if len(a.Notes) == 0 || a.Finished > 0 && a.Notes[len(a.Notes)-1].Generation <= a.Finished {
		return nil
	}
	note := a.Notes[len(a.Notes)-1]
	return &note
}

// recovering means that the last session left no note of its own.
func (a *agent) recovering() bool {
	note := a.lastNote()
	return note != nil && note.Kind == proto.NoteRecovery
}
