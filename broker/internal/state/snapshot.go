package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
)

// snapshot is the first line of a stored State, after which come its two recents.
// Fields may be added, never changed.
type snapshot struct {
	FoldCase bool                                    `json:"fold_case,omitempty"`
	Paused   bool                                    `json:"paused,omitempty"`
	Agents   []*agent                                `json:"agents,omitempty"`
	Claims   []proto.Claim                           `json:"claims,omitempty"`
	Waiters  []proto.Waiter                          `json:"waiters,omitempty"`
	Mail     *inbox.Table                            `json:"mail"`
	Trees    []proto.Worktree                        `json:"trees,omitempty"`
	Tasks    []proto.Task                            `json:"tasks,omitempty"`
	Starts   []time.Time                             `json:"starts,omitempty"`
	Limits   map[proto.LauncherName]proto.UsageLimit `json:"limits,omitempty"`
	Locks    []proto.Lock                            `json:"locks,omitempty"`
	Spent    []spending                              `json:"spent,omitempty"`
	Carried  int                                     `json:"carried,omitempty"`
	Parts    Parts                                   `json:"parts,omitempty"`
	Masked   bool                                    `json:"masked,omitempty"`
}

// Snapshot encodes the whole state. Equal states give equal bytes.
func (s *State) Snapshot() ([]byte, error) {
	line, err := json.Marshal(snapshot{
		FoldCase: s.foldCase, Paused: s.paused, Agents: s.roster(),
		Claims: s.claims.All(), Waiters: s.claims.Waiters(), Mail: s.mail, Trees: s.trees.All(),
		Tasks: s.tasks, Starts: s.starts, Limits: s.limits, Spent: s.spent, Locks: s.locks, Carried: s.carried, Parts: s.parts, Masked: true,
	})
	return s.told.appendTo(s.receipts.appendTo(append(line, '\n'))), err
}

// Restore decodes what Snapshot wrote.
func Restore(data []byte) (*State, error) {
	s := New()
	stored := snapshot{Mail: s.mail, Limits: s.limits}
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	recents := bytes.NewBuffer(rest)
	if err := errors.Join(json.Unmarshal(line, &stored), s.receipts.readFrom(recents), s.told.readFrom(recents)); err != nil {
		return nil, err
	}
	s.paused, s.tasks, s.starts, s.carried, s.parts = stored.Paused, stored.Tasks, stored.Starts, stored.Carried, stored.Parts
	s.spent, s.locks = stored.Spent, stored.Locks
	s.loadClaims(stored.FoldCase, stored.Claims, stored.Waiters)
	for _, a := range stored.Agents {
		s.agents[a.Name] = a
		for _, session := range a.Sessions {
			// A renamed session lives on under its id with another agent.
			if session.End != proto.EndRenamed {
				s.sessions[session.ID] = session
			}
		}
		if a.Runner != nil {
			s.runners[a.Runner.ID] = a
		}
	}
	for _, tree := range stored.Trees {
		s.trees.Take(tree)
	}
	if !stored.Masked {
		s.mask()
	}
	return s, nil
}

// Clone returns a state that shares nothing with s.
func (s *State) Clone() (*State, error) {
	data, err := s.Snapshot()
	if err != nil {
		return nil, err
	}
	return Restore(data)
}

func (s *State) loadClaims(foldCase bool, held []proto.Claim, waiters []proto.Waiter) {
	s.foldCase, s.claims = foldCase, claims.NewTable(foldCase)
	for _, claim := range held {
		s.claims.Put(claim)
	}
	for _, waiter := range waiters {
		s.claims.Enqueue(waiter)
	}
}
