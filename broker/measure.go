package broker

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const (
	// measureWithin is how long a status waits for git. What is later shows in the next one.
	measureWithin = 250 * time.Millisecond
	// smallIndex is the size of an index, about 3,000 files, up to which a status waits at all.
	smallIndex = 256 << 10
	// measureEvery spaces the measures that nobody waits for.
	measureEvery = 5 * time.Second
)

// measured is the size of a live writer's change at one time.
type measured struct {
	session proto.SessionID
	at      time.Time
	branch  string
	stat    *proto.Diffstat
}

// measureWriters gives the branch and the change of each live writer. It asks git again only
// where there is news, and with wait gives a small repository the time to answer.
func (s *services) measureWriters(wait bool) map[proto.Name]measured {
	writers := s.liveWriters()
	maps.DeleteFunc(writers, func(root string, session proto.Session) bool { return session.Worktree != root })
	s.measures.deleteFunc(func(root string) bool { return writers[root].ID != s.measures.load(root).session })

	wait = wait && s.isSmall()
	var due []proto.Session
	for root, session := range writers {
		news := radar.Later(s.radar.CalledAt(session.ID), s.lastSign(session), session.StartedAt)
		if at := s.measures.load(root).at; news.After(at) && (wait || time.Since(at) > measureEvery) {
			due = append(due, session)
		}
	}
	if done := s.startMeasuring(due); wait {
		select {
		case <-done:
		case <-time.After(measureWithin):
		}
	}

	all := map[proto.Name]measured{}
	for root, session := range writers {
		m := s.measures.load(root)
		if m.session != session.ID {
			tree, _ := git.WorktreeAt(root)
			m = measured{branch: git.CheckedOut(tree.GitDir)}
		}
		all[session.Agent] = m
	}
	return all
}

// startMeasuring measures in the background, unless an earlier round still does.
func (s *services) startMeasuring(due []proto.Session) (done chan struct{}) {
	if done = make(chan struct{}); len(due) == 0 || !s.effects.measuring.TryLock() {
		close(done)
		return done
	}
	s.workers.Go(func() {
		defer close(done)
		defer s.effects.measuring.Unlock()
		for _, session := range due {
			began := time.Now()
			// Like the radar, it takes at most a tenth of the time, where a measure costs much.
			if s.measureWriter(session); !s.isSmall() {
				s.sleep(9 * time.Since(began))
			}
		}
	})
	return done
}

func (s *services) measureWriter(session proto.Session) {
	ctx, cancel := context.WithTimeout(s.background(), gatherWithin)
	defer cancel()
	tenure := s.tenureIn(session.Agent, session.Worktree)
	m := measured{session: session.ID, at: time.Now()}
	if work, branch, err := git.OwnWork(ctx, session.Worktree, tenure); err == nil {
		if m.branch, m.stat = branch, &work.Diffstat; work.Committed && len(work.Uncommitted) == 0 && s.isMerged(ctx, branch) {
			m.stat = &proto.Diffstat{}
		}
	}
	s.measures.store(session.Worktree, m)
}

// isMerged reports whether the base branch has all that another branch has.
func (s *services) isMerged(ctx context.Context, branch string) bool {
	base := git.CheckedOut(s.folder.CommonDir)
	tip, _ := git.Tip(ctx, s.home(), branch)
	if tip == "" || base == "" || base == branch {
		return false
	}
	count, err := git.Unmerged(ctx, s.home(), base, tip)
	return err == nil && count == 0
}

func (s *services) isSmall() bool {
	index, err := os.Stat(filepath.Join(s.folder.CommonDir, "index"))
	return err != nil || index.Size() <= smallIndex
}

// background is the context of work that nobody waits for. In a large repository that would slow every hook.
func (s *services) background() context.Context {
	if s.isSmall() {
		return s.ctx
	}
	return git.InBackground(s.ctx)
}
