package broker

import (
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/saved"
)

const (
	// recheckAfter is how long an answer stands while the base branch does not move.
	recheckAfter = 30 * time.Second
	// landedAtOnce keeps a record small, and lets the views shrink while a long look goes on.
	landedAtOnce = 100
)

// watchLandings finds the ended agents that have nothing open in git any more,
// and deletes the saves that have been committed. It rests for four times as long as it works.
func (s *services) watchLandings() {
	type check struct {
		generation int
		base       proto.CommitID
		at         time.Time
	}
	checked := map[proto.Name]check{}
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.effects.landingDue:
		}
		began, before := time.Now(), checked
		checked = map[proto.Name]check{}
		survey := s.newOpenWorkSurvey()
		s.markLanded(survey, func(work state.Unlanded) bool {
			last := before[work.Agent]
			due := last.generation != work.Generation || last.base != survey.baseTip() || time.Since(last.at) > recheckAfter
			if due {
				last = check{work.Generation, survey.baseTip(), began}
			}
			checked[work.Agent] = last
			return due
		})
		s.pruneSaves()
		select {
		case <-s.ctx.Done():
		case <-time.After(max(4*time.Since(began), 200*time.Millisecond)):
		}
	}
}

// markLanded looks at the ended agents that fit, records those whose work has landed, and says what the others have open.
func (s *services) markLanded(survey *openWorkSurvey, fits func(state.Unlanded) bool) (open map[proto.Name]string) {
	var unlanded []state.Unlanded
	s.read(func(v state.View) { unlanded = v.Unlanded() })
	open = map[proto.Name]string{}
	for batch := range slices.Chunk(unlanded, landedAtOnce) {
		landed := slices.DeleteFunc(batch, func(work state.Unlanded) bool {
			if !fits(work) {
				return true
			}
			why, err := survey.openWork(work)
			if open[work.Agent] = why; err != nil {
				open[work.Agent] = "its work could not be checked: " + err.Error()
			}
			return open[work.Agent] != ""
		})
		if len(landed) > 0 {
			s.logFailure("recording landed work", s.loop.Change(s.ctx, func(tx *state.Tx) { tx.MarkLanded(landed) }))
		}
	}
	return open
}

// hasLanded asks git now, where the state does not know it yet.
func (s *services) hasLanded(name proto.Name) (landed bool) {
	s.markLanded(s.newOpenWorkSurvey(), func(work state.Unlanded) bool { return work.Agent == name })
	s.read(func(v state.View) { landed = v.Landed(name) })
	return landed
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

func (c *call) forget(request proto.ForgetRequest) (proto.ForgetReply, error) {
	if err := c.operatorOnly("forget an agent"); err != nil {
		return proto.ForgetReply{}, err
	}
	for _, name := range request.Agents {
		if err := c.awaitPredecessor(name); err != nil {
			return proto.ForgetReply{}, err
		}
	}
	open := c.markLanded(c.newOpenWorkSurvey(), func(work state.Unlanded) bool {
		return slices.ContainsFunc(request.Agents, func(typed proto.Name) bool { return topicOf(typed) == work.Agent })
	})
	reply, err := decide(c, func(tx *state.Tx) (proto.ForgetReply, error) { return tx.Forget(c.who, request.Agents, open) })
	if err == nil {
		c.pruneSaves()
	}
	return reply, err
}
