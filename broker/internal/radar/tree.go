package radar

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// Tree is one scan of one worktree. It does not change once it is made.
type Tree struct {
	git.Worktree
	Survey git.Survey
	// Files are the paths of Survey.Changed, in order.
	Files []File
	// Fault is why the worktree could not be read.
	Fault error
	// At is when this scan began, and MovedAt when the last one did that found news.
	At, MovedAt time.Time

	snapshot *snapshot
}

// snapshot is made only for a tree that meets another, and is shared by the
// scans that find the same content. Its objects last only for the round that made them.
type snapshot struct {
	mu     sync.Mutex
	commit proto.CommitID
	round  *round
}

func scanTree(ctx context.Context, worktree git.Worktree, base string, last *Tree, now time.Time) *Tree {
	tree := &Tree{Worktree: worktree, At: now, snapshot: &snapshot{}}
	if last == nil || last.Fault != nil {
		last = &Tree{}
	}
	if tree.Survey, tree.Fault = git.Inspect(ctx, worktree.Root, base); tree.Fault != nil {
		return tree
	}
	reader := fileReader{root: tree.Root, mergeBase: tree.Survey.MergeBase, last: last, outlinesLeft: mostOutlines, bytesLeft: mostReadInAll}
	for _, path := range tree.Survey.Changed {
		if ctx.Err() != nil {
			break
		}
		file := reader.read(ctx, path)
		_, file.Uncommitted = slices.BinarySearch(tree.Survey.Uncommitted, path)
		tree.Files = append(tree.Files, file)
	}
	sameFile := func(a, b File) bool { return a.Path == b.Path && a.digest == b.digest }
	switch {
	case last.At.IsZero():
	case tree.Survey.Head == last.Survey.Head && tree.Survey.Operation == last.Survey.Operation && slices.EqualFunc(tree.Files, last.Files, sameFile):
		tree.snapshot, tree.MovedAt = last.snapshot, last.MovedAt
	default:
		tree.MovedAt = now
	}
	return tree
}

// File returns the changed file at path, if there is one.
func (t *Tree) File(path string) (File, bool) {
	i, found := slices.BinarySearchFunc(t.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return File{}, false
	}
	return t.Files[i], true
}

// commit returns the snapshot's id, making its objects if they are needed in this round.
func (t *Tree) commit(ctx context.Context, needed *round) (proto.CommitID, error) {
	t.snapshot.mu.Lock()
	defer t.snapshot.mu.Unlock()
	var err error
	if t.snapshot.commit == "" || t.snapshot.round != needed {
		t.snapshot.commit, err = git.Snapshot(ctx, t.Root, t.Survey)
		t.snapshot.round = needed
	}
	return t.snapshot.commit, err
}

// knownCommit is the id of the snapshot, if one was made.
func (t *Tree) knownCommit() proto.CommitID {
	t.snapshot.mu.Lock()
	defer t.snapshot.mu.Unlock()
	return t.snapshot.commit
}

// Wrote reports whether the change to path is this worktree's own work since a
// time. What it has merged, picked or copied from the sources is not.
func (t *Tree) Wrote(ctx context.Context, path string, since time.Time, sources []*Tree) bool {
	file, _ := t.File(path)
	args := []string{"rev-list", "--no-merges", "--no-commit-header", "--format=%at", string(t.Survey.Head)}
	for _, source := range sources {
		if theirs, changed := source.File(path); changed && theirs.digest == file.digest {
			return false
		}
		if source.Survey.Head != "" {
			args = append(args, "^"+string(source.Survey.Head))
		}
	}
	if file.Uncommitted {
		// In the middle of a merge or a rebase, others' work is uncommitted too.
		return t.Survey.Operation == ""
	}
	if t.Survey.MergeBase != "" {
		args = append(args, "^"+string(t.Survey.MergeBase))
	}
	// The author's date outlasts a rebase.
	dates, _ := git.Run(ctx, t.Root, append(args, "--", path)...)
	return slices.ContainsFunc(strings.Fields(dates), func(date string) bool {
		seconds, _ := strconv.ParseInt(date, 10, 64)
		return seconds >= since.Unix()
	})
}

// MissingFrom lists the tree's changed files whose change another tree has not taken in.
func (t *Tree) MissingFrom(ctx context.Context, other *Tree, base string) []File {
	if t == other || len(t.Files) == 0 {
		return nil
	}
	merged, _ := git.Reaches(ctx, t.Root, other.Survey.Head, t.Survey.Head)
	if !merged && t.Survey.Behind > 0 {
		// It may have landed as other commits.
		count, err := git.Unmerged(ctx, t.Root, base, t.Survey.Head)
		merged = err == nil && count == 0
	}
	return slices.DeleteFunc(slices.Clone(t.Files), func(file File) bool {
		theirs, changed := other.File(file.Path)
		return merged && !file.Uncommitted || changed && theirs.digest == file.digest
	})
}
