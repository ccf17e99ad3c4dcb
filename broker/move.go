package broker

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto/project"
)

// treeRecords knows each worktree in use by git's record of it, which keeps its
// name when the tree is moved. It is stored, as a tree may move while no broker runs.
type treeRecords struct {
	mu sync.Mutex
	// names maps a tree's root to its folder in git's worktrees/, or to "" if it has none.
	names map[string]string
	// taken has the same for the trees that got a writer since, and needs no lock.
	taken syncMap[string, string]
}

// recordName is the folder of git's record of a linked worktree, or "".
func (s *services) recordName(root string) string {
	if tree, ok := s.treeOf(root); ok && tree.Root == root && tree.GitDir != tree.CommonDir {
		return filepath.Base(tree.GitDir)
	}
	return ""
}

// followMoves records the worktrees that git now finds at another path.
func (s *services) followMoves() {
	known, file := &s.folder.trees, s.folder.path("trees.json")
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.names == nil {
		content, _ := os.ReadFile(file)
		_ = json.Unmarshal(content, &known.names) // Without it, only a move in that time is missed.
	}
	var roots []string
	s.read(func(v state.View) { roots = v.Roots() })
	names := make(map[string]string, len(roots))
	for _, root := range roots {
		name, seen := known.names[root]
		if taken, ok := known.taken.loadAndDelete(root); ok {
			name = taken
		} else if !seen {
			name = s.recordName(root)
		}
		if to := s.movedTo(root, name); to != "" {
			err := s.loop.Change(s.ctx, func(tx *state.Tx) { tx.Moved(root, to) })
			if s.logFailure("following a worktree that moved", err); err == nil {
				root = to
			}
		}
		names[root] = name
	}
	if !maps.Equal(names, known.names) {
		content, _ := json.Marshal(names) // Strings always encode.
		s.logFailure("recording the worktrees in use", writeFile(file, content))
	}
	known.names = names
}

// movedTo is the new path of a tree that has left root, or "".
func (s *services) movedTo(root, name string) string {
	if name == "" {
		return ""
	}
	if _, err := os.Lstat(root); !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	gitDir := filepath.Join(s.folder.CommonDir, "worktrees", name)
	if to := project.LinkedRoot(gitDir); to != "" {
		if tree, ok := s.treeOf(to); ok && tree.GitDir == gitDir {
			return tree.Root
		}
	}
	return ""
}
