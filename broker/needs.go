package broker

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

// needFacts gathers what the list of needs takes beside the journal. It starts no process.
func (s *services) needFacts(followed []proto.Session) state.NeedFacts {
	facts := state.NeedFacts{
		Asked: map[proto.Name]proto.ToolCall{}, Signs: map[proto.Name]time.Time{}, Missing: map[proto.Name]state.MissingTree{},
		Base: git.CheckedOut(s.folder.CommonDir), Gone: func(root string) bool { return !git.Intact(root) },
	}
	facts.CleanSince = func(root string, since time.Time) bool {
		tree := s.radar.Last(root)
		return tree != nil && tree.At.After(since) && len(tree.Files) > 0 && !slices.ContainsFunc(tree.Files, func(file radar.File) bool { return file.Uncommitted })
	}
	for _, session := range followed {
		asked, _, _ := s.observed(session.ID)
		asked.Command, asked.Question = note.Mask(asked.Command), note.Mask(asked.Question)
		facts.Asked[session.Agent], facts.Signs[session.Agent] = asked, s.lastSign(session)
		if tree := s.missing.load(session.Worktree); tree.Root != "" && !session.ReadOnly && facts.Gone(tree.Root) {
			facts.Missing[session.Agent] = tree
		}
	}
	if conflicts := s.radar.conflicts.Load(); conflicts != nil {
		facts.Conflicts = *conflicts
	}
	if content, err := os.ReadFile(s.folder.FaultsFile()); err == nil && json.Unmarshal(content, &facts.Faults) == nil {
		facts.FaultsAt = git.ChangedAt(s.folder.FaultsFile()).UTC()
	}
	return facts
}

// rescanNeeds has the radar look again at the worktrees behind some needs: a person may have put them right by hand.
func (s *services) rescanNeeds(status proto.Status, conflicts []state.Conflict) {
	var roots []string
	for _, conflict := range conflicts {
		roots = append(roots, conflict.Worktrees[0].Path, conflict.Worktrees[1].Path)
	}
	for _, agent := range status.Agents {
		if agent.State == proto.AgentEnded && slices.ContainsFunc(status.Needs, func(need proto.Need) bool { return need.Agent == agent.Name && need.Kind == proto.NeedParked }) {
			roots = append(roots, agent.Worktree)
		}
	}
	every := s.settings.now().RadarEvery.Duration
	for _, root := range roots {
		if tree := s.radar.Last(root); every > 0 && (tree == nil || time.Since(tree.At) > every) && git.Intact(root) {
			s.radar.Owe(root)
		}
	}
}

// noteConflicts keeps the radar's conflicts with the time at which each was first seen.
func (s *services) noteConflicts(found proto.Radar) {
	var conflicts []state.Conflict
	earlier := *cmp.Or(s.radar.conflicts.Load(), &[]state.Conflict{})
	for _, pair := range found.Pairs {
		if len(pair.Conflicts) == 0 {
			continue
		}
		conflict := state.Conflict{RadarPair: pair, Since: found.At}
		if at := slices.IndexFunc(earlier, func(c state.Conflict) bool {
			return c.Worktrees[0].Path == pair.Worktrees[0].Path && c.Worktrees[1].Path == pair.Worktrees[1].Path
		}); at >= 0 {
			conflict.Since = earlier[at].Since
		}
		conflicts = append(conflicts, conflict)
	}
	s.radar.conflicts.Store(&conflicts)
}
