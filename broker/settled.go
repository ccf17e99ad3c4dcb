package broker

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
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
	c.takeUndelivered()
	open := c.markLanded(c.newOpenWorkSurvey(), func(work state.Unlanded) bool {
		return slices.ContainsFunc(request.Agents, func(typed proto.Name) bool { return topicOf(typed) == work.Agent })
	})
	reply, err := decide(c, func(tx *state.Tx) (proto.ForgetReply, error) { return tx.Forget(c.who, request.Agents, open) })
	if err == nil {
		c.pruneSaves()
	}
	return reply, err
}

// openWorkSurvey asks git what ended agents have left open. It asks nothing twice.
type openWorkSurvey struct {
	*services
	base    func() (string, error)
	baseTip func() proto.CommitID
	saves   func() ([]saved.Work, error)
	dirty   map[string][]string
}

func (s *services) newOpenWorkSurvey() *openWorkSurvey {
	survey := &openWorkSurvey{services: s, dirty: map[string][]string{}}
	survey.base = sync.OnceValues(func() (string, error) { return git.Base(s.ctx, s.home()) })
	survey.saves = sync.OnceValues(func() ([]saved.Work, error) { return saved.List(s.ctx, s.home()) })
	survey.baseTip = sync.OnceValue(func() proto.CommitID {
		base, _ := survey.base()
		tip, _ := git.Tip(s.ctx, s.home(), base)
		return tip
	})
	return survey
}

// openWork says what an agent has left unmerged or uncommitted, or returns "".
func (s *openWorkSurvey) openWork(work state.Unlanded) (string, error) {
	all := work.Evidence
	if work.Unseen != "" && git.Intact(work.Unseen) {
		var tenure proto.Tenure
		s.read(func(v state.View) { tenure = v.TenureIn(work.Agent, work.Unseen) })
		own, branch, err := git.OwnWork(s.ctx, work.Unseen, tenure)
		if err != nil {
			return "", err
		}
		tree, _ := s.treeOf(work.Unseen)
		all = append(all, proto.Evidence{Worktree: work.Unseen, Branch: branch, Head: git.Head(tree), Work: &own})
	}
	// Files are read before branches, so that work which is committed meanwhile is seen in one or the other.
	var uncommitted string
	for _, evidence := range all {
		why, err := s.uncommitted(evidence, evidence.Own().Uncommitted)
		if err != nil {
			return "", err
		}
		uncommitted = cmp.Or(uncommitted, why)
	}
	for _, evidence := range all {
		if why, err := s.unmerged(work.Agent, evidence); why != "" || err != nil {
			return why, err
		}
	}
	return uncommitted, nil
}

func (s *openWorkSurvey) unmerged(agent proto.Name, evidence proto.Evidence) (string, error) {
	own := evidence.Own()
	branches := slices.Clone(own.Branches)
	mayHaveCommits := own.Committed || len(own.Uncommitted) > 0 || evidence.Branch == state.BranchPrefix+string(agent)
	if mayHaveCommits {
		branches = append(branches, evidence.Branch)
	}
	for _, branch := range branches {
		base, err := s.base()
		if err != nil {
			return "", err
		} else if branch == base && base == state.BranchPrefix+string(agent) {
			return base + " is checked out in the main checkout", nil
		} else if branch == base {
			continue
		}
		tip, err := git.Tip(s.ctx, s.home(), branch)
		// Commits whose branch was deleted were given up, unless it was only renamed.
		if tip == "" && branch == evidence.Branch && own.Committed && (branch == "" && git.Intact(evidence.Worktree) || git.OnABranch(s.ctx, s.home(), evidence.Head)) {
			tip, branch = evidence.Head, fmt.Sprintf("%.12s", evidence.Head)
		}
		count, countErr := git.Unmerged(s.ctx, s.home(), base, tip)
		if err = cmp.Or(err, countErr); err != nil || count > 0 {
			return fmt.Sprintf("%s has %s that %s lacks", branch, display.Count(count, "commit"), base), err
		}
	}
	return "", nil
}

// uncommitted finds the files that are still as dirty, or were thrown away and are only in a save.
func (s *openWorkSurvey) uncommitted(evidence proto.Evidence, paths []string) (string, error) {
	if len(paths) == 0 {
		return "", nil
	}
	saves, err := s.saves()
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(saves, func(saved saved.Work) bool { return evidence.Saved != nil && saved.Ref == evidence.Saved.Ref })
	if at >= 0 && saves[at].Safe && len(evidence.Saved.Skipped) == 0 {
		return "", nil
	}
	dirty, known := s.dirty[evidence.Worktree]
	if !known && git.Intact(evidence.Worktree) {
		if dirty, err = git.Dirty(s.ctx, evidence.Worktree); err != nil {
			return "", err
		}
		s.dirty[evidence.Worktree] = dirty
	}
	if still := among(paths, dirty, true); len(still) > 0 {
		return fmt.Sprintf("%s in %s is not committed", display.List(still), evidence.Worktree), nil
	} else if at < 0 {
		return "", nil
	}
	tip, _ := git.Tip(s.ctx, s.home(), evidence.Branch)
	touched, err := git.Touched(s.ctx, s.home(), evidence.Head, s.baseTip(), tip)
	if lost := among(paths, touched, false); err != nil || len(lost) > 0 {
		return fmt.Sprintf("%s is only in %s", display.List(lost), evidence.Saved.Ref), err
	}
	return "", nil
}

// among picks the paths that are in a sorted list, or those that are not.
func among(paths, sorted []string, wanted bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, found := slices.BinarySearch(sorted, path)
		return found != wanted
	})
}
