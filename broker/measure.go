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

// measureWriter keeps the last figures where it cannot get new ones.
func (s *services) measureWriter(session proto.Session) {
	ctx, cancel := context.WithTimeout(s.background(), gatherWithin)
	defer cancel()
	m := s.measures.load(session.Worktree)
	m.session, m.at = session.ID, time.Now()
	tenure := sinceLanding(ctx, session.Worktree, s.tenureIn(session.Agent, session.Worktree))
	if work, branch, err := git.OwnWork(ctx, session.Worktree, tenure); err == nil {
		m.branch, m.stat = branch, &work.Diffstat
	}
	s.measures.store(session.Worktree, m)
}

// sinceLanding starts a tenure where the base branch last took in a worktree's work, if it has.
func sinceLanding(ctx context.Context, root string, tenure proto.Tenure) proto.Tenure {
	tree, err := git.WorktreeAt(root)
	head := git.Head(tree)
	if err != nil || head == tenure.Began || tree.GitDir == tree.CommonDir {
		return tenure
	}
	tip := git.MainHead(tree)
	landed, _ := git.LandedUpTo(ctx, root, tip, head)
	if later, _ := git.Reaches(ctx, root, landed, tenure.Began); later {
		tenure.Began, tenure.Since = landed, landed
	}
	return tenure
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
