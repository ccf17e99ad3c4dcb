// Package radar reads what has changed in each worktree, finds the pairs whose
// work meets, and says when a worktree is worth reading again.
//
// It owns the memory of earlier scans. It must not know agents, claims or the
// journal, and it touches no index, ref or working file.
package radar

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// Scanner scans the worktrees of one repository. It is safe for concurrent use.
type Scanner struct {
	dir string

	mu    sync.Mutex
	trees map[string]*Tree
	// merges and diffs hold git's answers about two commits, which never change.
	merges, diffs cache
}

// NewScanner returns a scanner for the repository at dir.
func NewScanner(dir string) *Scanner { return &Scanner{dir: dir, trees: map[string]*Tree{}} }

// Findings is the latest scan of each worktree that has had one.
type Findings struct {
	Base  string
	Trees []*Tree
}

// Tree returns the scan of the worktree at root, or nil.
func (p Findings) Tree(root string) *Tree {
	if i := slices.IndexFunc(p.Trees, func(t *Tree) bool { return t.Root == root }); i >= 0 {
		return p.Trees[i]
	}
	return nil
}

// Scan reads again the worktrees for which due is true. The others, and those
// that it cannot finish before ctx ends, keep their last scan.
func (s *Scanner) Scan(ctx context.Context, due func(root string) bool) (Findings, error) {
	listed, err := git.List(ctx, s.dir)
	if err != nil {
		return Findings{}, err
	}
	base, err := git.Base(ctx, s.dir)
	if err != nil {
		return Findings{}, err
	}
	listed = slices.DeleteFunc(listed, func(w git.Worktree) bool { return w.Missing || strings.HasSuffix(w.Root, proto.ScratchSuffix) })
	wanted := slices.DeleteFunc(slices.Clone(listed), func(w git.Worktree) bool { return !due(w.Root) })
	inParallel(len(wanted), func(i int) { s.rescan(ctx, wanted[i], base) })

	s.mu.Lock()
	defer s.mu.Unlock()
	findings, present := Findings{Base: base}, map[string]*Tree{}
	for _, worktree := range listed {
		if tree := s.trees[worktree.Root]; tree != nil {
			findings.Trees, present[tree.Root] = append(findings.Trees, tree), tree
		}
	}
	s.trees = present
	return findings, nil
}

// Last returns the latest scan of the worktree at root, or nil.
func (s *Scanner) Last(root string) *Tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trees[root]
}

func (s *Scanner) rescan(ctx context.Context, worktree git.Worktree, base string) {
	tree := scanTree(ctx, worktree, base, s.Last(worktree.Root), time.Now())
	s.mu.Lock()
	defer s.mu.Unlock()
	if other := s.trees[tree.Root]; ctx.Err() == nil && (other == nil || other.At.Before(tree.At)) {
		s.trees[tree.Root] = tree
	}
}

func inParallel(count int, do func(i int)) {
	var workers sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i := range count {
		slots <- struct{}{}
		workers.Go(func() {
			do(i)
			<-slots
		})
	}
	workers.Wait()
}

// cache remembers lists of paths by two commits, and forgets all when it is full.
type cache struct {
	mu    sync.Mutex
	known map[[2]proto.CommitID][]string
}

const mostRemembered = 4096

func (m *cache) peek(a, b proto.CommitID) ([]string, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	paths, ok := m.known[[2]proto.CommitID{a, b}]
	return paths, ok
}

func (m *cache) get(a, b proto.CommitID, find func() ([]string, error)) ([]string, error) {
	if paths, ok := m.peek(a, b); ok {
		return paths, nil
	}
	paths, err := find()
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil || len(m.known) >= mostRemembered {
		m.known = map[[2]proto.CommitID][]string{}
	}
	m.known[[2]proto.CommitID{a, b}] = paths
	return paths, nil
}
