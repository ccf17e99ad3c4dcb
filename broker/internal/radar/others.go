package radar

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// Files finds out, at an edit, which other worktrees have changed a file. It looks at the
// files as they are now, and starts git only for one that it has not seen in that state.
type Files struct {
	mu sync.Mutex
	// plain remembers the states of files that were no news to a worktree.
	plain map[fileState]bool
}

// fileState is another worktree's file in one state, as seen from a worktree.
type fileState struct {
	from, file string
	stamp      stamp
	changed    int64
}

// Other is a worktree's change to a file, which the base branch and the editor's worktree lack.
type Other struct {
	Root, Branch string
	Committed    bool
	// Content is nil if it has deleted the file, and ancestor if the file is new.
	Content, ancestor []byte
}

// Others lists those changes to a path.
func (f *Files) Others(ctx context.Context, own project.Tree, path string) (others []Other) {
	ownContent := sync.OnceValues(func() ([]byte, bool) { return ReadText(filepath.Join(own.Root, path)) })
	trees := git.Linked(own.CommonDir)
	if checkout, has := strings.CutSuffix(own.CommonDir, "/.git"); has {
		trees = append(trees, git.LinkedTree{Root: checkout, GitDir: own.CommonDir})
	}
	for _, tree := range trees {
		if tree.Root == own.Root || strings.HasSuffix(tree.Root, proto.ScratchSuffix) || ctx.Err() != nil {
			continue
		}
		seen := fileState{from: own.Root, file: filepath.Join(tree.Root, path)}
		if info, err := os.Lstat(seen.file); err == nil {
			seen.stamp, seen.changed = stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}, git.ChangedAt(seen.file).UnixNano()
		}
		if f.knows(seen) {
			continue
		}
		content, readable := ReadText(seen.file)
		mine, ownReadable := ownContent()
		if readable && ownReadable && !sameFile(content, mine) && git.Intact(tree.Root) {
			other, changed, err := compareWith(ctx, own, project.Tree{Root: tree.Root, GitDir: tree.GitDir, CommonDir: own.CommonDir}, path, content)
			if changed {
				others = append(others, other)
			}
			if changed || err != nil {
				continue
			}
		}
		// A file could be written again within the grain of its date.
		if time.Since(time.Unix(0, seen.changed)) > fineGrain {
			f.remember(seen)
		}
	}
	return others
}

// fineGrain is how far the dates of the usual file systems lag.
const fineGrain = 20 * time.Millisecond

func (f *Files) knows(seen fileState) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.plain[seen]
}

func (f *Files) remember(seen fileState) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.plain == nil || len(f.plain) >= 4*mostRemembered {
		f.plain = map[fileState]bool{}
	}
	f.plain[seen] = true
}

// ReadText gives a text file with plain line ends, and nil for one that is not there.
func ReadText(path string) (content []byte, readable bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, true
	}
	content, readable = contentOf(path, stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()})
	return plainText(content), readable && !bytes.Contains(content, []byte{0})
}

func plainText(content []byte) []byte {
	if !bytes.Contains(content, []byte("\r\n")) {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

func sameFile(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func compareWith(ctx context.Context, own, tree project.Tree, path string, content []byte) (other Other, changed bool, err error) {
	head := git.Head(tree)
	versions := map[proto.CommitID][]byte{"": nil}
	at := func(commit proto.CommitID) []byte {
		if _, known := versions[commit]; !known {
			versions[commit] = plainText(git.CheckedOutAs(ctx, tree.Root, commit, path))
		}
		return versions[commit]
	}
	parted := git.MergeBase(ctx, tree.Root, git.Head(own), head)
	other = Other{Root: tree.Root, Branch: git.CheckedOut(tree.GitDir), Content: content, ancestor: at(parted)}
	if sameFile(content, other.ancestor) {
		return other, false, ctx.Err()
	}
	base := git.MainHead(own)
	if sameFile(content, at(base)) || sameFile(content, at(git.MergeBase(ctx, tree.Root, base, head))) {
		return other, false, ctx.Err()
	}
	if other.Committed = sameFile(content, at(head)); at(head) == nil {
		if ignored, err := git.Ignored(ctx, tree.Root, []string{path}); len(ignored) > 0 || err != nil {
			return other, false, err
		}
	}
	if content == nil {
		if moved := git.RenamedTo(ctx, tree.Root, parted, path); moved != "" {
			other.Content, _ = ReadText(filepath.Join(tree.Root, moved))
		}
	}
	if git.HasMergeDriver(ctx, tree.Root, path) {
		other.ancestor = content // Only the driver could say that they conflict.
	}
	return other, ctx.Err() == nil, ctx.Err()
}

// Conflicts gives the other side of each place at which this content would not merge with it.
// Content is nil for a file that is deleted.
func (o Other) Conflicts(ctx context.Context, content []byte) ([]proto.Hunk, error) {
	switch {
	case sameFile(content, o.ancestor) || sameFile(content, o.Content) || sameFile(o.Content, o.ancestor):
		return nil, nil
	case content == nil || o.Content == nil:
		return []proto.Hunk{{Line: 1}}, nil
	}
	return git.ConflictingHunks(ctx, o.Root, o.ancestor, content, o.Content)
}
