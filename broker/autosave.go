package broker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

// autosave saves a live session's worktree in the background.
func (s *services) autosave(id proto.SessionID, root string) {
	s.runAgain("autosave "+string(id)+root, func() {
		defer s.effects.trees.lock("save " + root)()
		session, err := query(s, func(v state.View) (proto.Session, error) { return v.Session(state.Who{Session: id}) })
		if err != nil || !s.mayHaveWritten(session, root) || !git.Intact(root) {
			return
		}
		ctx, cancel := context.WithTimeout(s.background(), gatherWithin)
		defer cancel()
		s.logFailure("saving "+root, saved.Autosave(ctx, root, saved.AutosaveRef(s.folder.CommonDir, session.Agent, root), time.Now()))
		// In a large repository a status does not wait for this.
		if session.Worktree == root && !s.isSmall() {
			s.measureWriter(session)
		}
	})
}

func (s *services) liveWriters() (writers map[string]proto.Session) {
	s.read(func(v state.View) { writers = v.LiveWriters() })
	return writers
}

// saveScanned saves the live writers' worktrees in which a scan has found news.
func (s *services) saveScanned(findings radar.Findings) {
	writers := s.liveWriters()
	seen := map[string]lastAutosave{}
	for root, session := range writers {
		if tree := findings.Tree(root); tree != nil && tree.Fault == nil {
			if seen[root] = (lastAutosave{session.ID, tree.MovedAt}); seen[root] != s.radar.saved[root] {
				s.autosave(session.ID, root)
			}
		}
	}
	s.radar.saved = seen
}

// lastAutosave stands for a worktree's content and its writer.
type lastAutosave struct {
	session proto.SessionID
	movedAt time.Time
}

// reportMissingTrees tells of the live writers' worktrees that have gone since the last look.
func (s *services) reportMissingTrees() {
	writers := s.liveWriters()
	s.missing.deleteFunc(func(root string) bool { return writers[root].ID == "" })
	for root, session := range writers {
		if git.Intact(root) {
			s.missing.delete(root)
		} else if s.missing.load(root).Root == "" {
			tree := state.MissingTree{Root: root, Saved: saved.AutosaveRef(s.folder.CommonDir, session.Agent, root), Checkout: s.home(), Since: time.Now().UTC()}
			if !git.CommitExists(s.ctx, tree.Checkout, tree.Saved) {
				tree.Saved = s.lastSave(session, root)
			}
			if s.loop.Change(s.ctx, func(tx *state.Tx) { tx.Vanished(session.Agent, tree) }) == nil {
				s.missing.store(root, tree)
			}
		}
	}
}

// lastSave is the ref of the work that an agent's last note saved, if git still has it.
func (s *services) lastSave(session proto.Session, root string) string {
	var evidence proto.Evidence
	s.read(func(v state.View) { evidence = v.LastEvidence(session.Agent, root) })
	if evidence.Saved == nil || !git.CommitExists(s.ctx, s.home(), evidence.Saved.Ref) {
		return ""
	}
	return evidence.Saved.Ref
}

func (s *services) pruneSaves() {
	// The state is read after the refs, so that a save which has just been made is known to be needed.
	needed := sync.OnceValues(func() (refs []string, working map[proto.Name]bool) {
		s.read(func(v state.View) { refs, working = v.NeededSaves() })
		return refs, working
	})
	_, err := saved.Prune(s.ctx, s.folder.Tree, saved.Pruning{Duplicates: true, Keep: func(work saved.Work) bool {
		refs, working := needed()
		return slices.Contains(refs, work.Ref) || working[saved.AgentOf(work.Ref)] && !work.Safe
	}})
	s.logFailure("deleting saves that are committed", err)
}
