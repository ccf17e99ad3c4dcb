package broker

import (
	"sync"
	"time"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const gatheredAtOnce = 4

// effects is what the broker holds in memory only, to act on committed state.
type effects struct {
	due           chan struct{}
	notifications chan notification
	// worktrees lets one request at a time make or remove a worktree.
	worktrees sync.Mutex
	trees     keyedLocks
	measuring sync.Mutex
	// landingDue asks for a look at what ended agents have left open.
	landingDue chan struct{}
	gathering  chan struct{}

	// These environments hold secrets, and are never written.
	sessionEnvs syncMap[proto.SessionID, []string]
	runnerEnvs  syncMap[proto.RunnerID, []string]

	mu sync.Mutex
	// underway holds the effects that run, and whether each is to run again.
	underway map[string]bool
}

func (e *effects) init() {
	e.due, e.notifications = make(chan struct{}, 1), make(chan notification, notifyQueue)
	e.landingDue, e.gathering = make(chan struct{}, 1), make(chan struct{}, gatheredAtOnce)
	e.underway = map[string]bool{}
}

// runOnce runs an effect in the background, unless the same one is under way.
func (s *services) runOnce(key string, effect func()) { s.runEffect(key, false, effect) }

// runAgain is runOnce for an effect that must begin after this call, and so repeats one that is under way.
func (s *services) runAgain(key string, effect func()) { s.runEffect(key, true, effect) }

func (s *services) runEffect(key string, repeat bool, effect func()) {
	e := &s.effects
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, running := e.underway[key]; running {
		e.underway[key] = repeat
		return
	}
	e.underway[key] = false
	s.workers.Go(func() {
		for more := true; more; {
			effect()
			e.mu.Lock()
			if more, e.underway[key] = e.underway[key], false; !more {
				delete(e.underway, key)
			}
			e.mu.Unlock()
		}
	})
}

// committed follows each record. It runs in the loop, so it does only what must
// be done before the reply, and wakes others for the rest.
func (s *services) committed(entries []state.Entry, own bool) {
	for _, entry := range entries {
		for _, event := range entry.Events {
			if event.Kind == proto.SessionEnded && event.Session.End != proto.EndRenamed {
				s.effects.sessionEnvs.delete(event.Session.ID)
			}
			if event.Session != nil || event.Handover != nil || event.Lock != nil {
				commit.Signal(s.effects.due)
			}
			if event.Session != nil && !event.Session.Live() || event.Handover != nil || event.Kind == proto.RunnerEnded {
				commit.Signal(s.effects.landingDue)
			}
			if event.Kind == proto.SessionEnded && event.Session.Host == s.folder.host && event.Session.Worktree != "" {
				s.radar.Owe(event.Session.Worktree)
			}
			if event.Worktree != nil && event.Worktree.Host == s.folder.host {
				if s.lockTree(event.Worktree.Path); event.Kind == proto.WorktreeTaken {
					s.folder.trees.taken.store(event.Worktree.Path, s.recordName(event.Worktree.Path))
				} else {
					s.folder.trees.taken.delete(event.Worktree.Path)
				}
			}
			if s.keepRecords(event); event.Kind == proto.AgentForgotten {
				s.folder.eraseFilesOf(event.Agent)
			}
			if own && event.Kind == proto.MailSent && proto.Name(event.Message.To) == proto.Operator {
				s.queueNotification(notification{message: *event.Message})
			}
		}
	}
}

// runEffects starts the effects that the state calls for. They are read from the
// state each time, so a new broker resumes what an old one left.
func (s *services) runEffects() {
	var unsaved, orphans []proto.Session
	s.read(func(v state.View) { unsaved, orphans = v.Unsaved(), v.Orphans() })
	for _, session := range unsaved {
		s.runOnce("save "+string(session.ID), func() {
			// However many sessions end at once, git and the memory have only a few to bear.
			s.effects.gathering <- struct{}{}
			defer func() { <-s.effects.gathering }()
			evidence := s.gather(session, session.Unsaved)
			lost, checkout := evidence.Saved != nil && !git.Intact(evidence.Worktree), s.home()
			if s.ctx.Err() != nil {
				return
			}
			s.logFailure("saving an ended session's work", s.loop.Change(s.ctx, func(tx *state.Tx) {
				if tx.Saved(session.ID, evidence); lost {
					tx.Vanished(session.Agent, state.MissingTree{Root: evidence.Worktree, Saved: evidence.Saved.Ref, Checkout: checkout})
				}
			}))
		})
	}
	for _, session := range orphans {
		if launch.RotateLog(s.folder.OutputFile(session.Agent)); !session.Stopping {
			continue
		}
		s.runOnce("stop "+string(session.ID), func() {
			launch.Stop(session.Process, s.settings.now().StopGrace.Duration, nil)
		})
	}
}

// logFailure logs the failure of something that the broker does by itself and will try again.
func (s *services) logFailure(doing string, err error) {
	if err != nil && s.ctx.Err() == nil {
		s.log.Warn(doing+" failed", "error", err)
	}
}

// sleep ends early when the broker closes, and then reports false.
func (s *services) sleep(d time.Duration) bool {
	select {
	case <-s.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
