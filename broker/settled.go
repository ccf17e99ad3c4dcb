package broker

import (
	"slices"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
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
		s.sleep(max(4*time.Since(began), 200*time.Millisecond))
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
		base, _ := survey.base()
		for i, work := range landed {
			landed[i].Merged = slices.ContainsFunc(work.Evidence, func(e proto.Evidence) bool { return e.Branch != base && e.Own().Committed })
		}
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
