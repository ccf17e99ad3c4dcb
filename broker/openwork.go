package broker

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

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
		own, branch, err := git.OwnWork(s.ctx, work.Unseen, s.tenureIn(work.Agent, work.Unseen))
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
