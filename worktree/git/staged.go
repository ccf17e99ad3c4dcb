package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// StagedChange is a path that the next commit changes by its author's own hand.
type StagedChange struct {
	Path string
	// Resolution means that git's own merge left the path in conflict.
	Resolution bool

	from, to Version
	// onDisk means that the working file is what will be staged.
	onDisk bool
}

// Staged lists what a commit of the index would change, with both sides of a
// rename. The index is the worktree's own unless a file is named, as git does
// for a hook. During a merge, squash, rebase or cherry-pick it is compared with
// what git would have merged by itself, so that others' changes are left out.
func Staged(ctx context.Context, root, index string) ([]StagedChange, error) {
	tree, err := WorktreeAt(root)
	if err != nil {
		return nil, err
	}
	base, conflicts, err := automaticResult(ctx, tree)
	if err != nil {
		return nil, err
	}
	diff := NewCommand(root, "diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", "--ita-invisible-in-index", base, "--")
	if index != "" {
		diff = diff.withEnv("GIT_INDEX_FILE=" + index)
	}
	records, err := diff.Records(ctx)
	var changes []StagedChange
	for ; len(records) >= 2; records = records[2:] {
		if f := strings.Fields(strings.TrimPrefix(records[0], ":")); len(f) == 5 {
			changes = append(changes, StagedChange{records[1], slices.Contains(conflicts, records[1]), VersionOf(f[0], f[2]), VersionOf(f[1], f[3]), false})
		}
	}
	return changes, err
}

// WouldCommit is Staged for a commit that has yet to stage some of its files.
func WouldCommit(ctx context.Context, root string, commit proto.CommitUse) (changes []StagedChange, err error) {
	if !commit.Only {
		if changes, err = Staged(ctx, root, ""); err != nil {
			return nil, err
		}
	}
	for _, part := range []struct {
		pathspecs []string
		untracked bool
	}{{commit.Tracked, false}, {commit.Added, true}} {
		if len(part.pathspecs) == 0 {
			continue
		}
		s, err := ReadStatus(ctx, root, part.pathspecs...)
		if err != nil {
			return changes, err
		}
		for _, c := range s.Changes {
			if c.Unstaged || c.Conflicted || c.Untracked && part.untracked || c.Staged && commit.Only {
				changes = append(changes, StagedChange{Path: c.Path, Resolution: c.Conflicted, from: c.Head, onDisk: true})
			}
		}
	}
	return changes, nil
}

// InConflict lists the paths that a merge has left unresolved, in order.
func InConflict(ctx context.Context, root string) []string {
	records, _ := NewCommand(root, "ls-files", "-z", "--unmerged").Records(ctx)
	for i, record := range records {
		_, records[i], _ = strings.Cut(record, "\t")
	}
	return Union(records)
}

// Contents returns the file before and after the change. A side is nil where
// there is no regular file.
func (c StagedChange) Contents(ctx context.Context, root string) (before, after []byte, err error) {
	read := func(v Version) ([]byte, error) {
		if v.Mode != ModeFile && v.Mode != ModeExecutable {
			return nil, nil
		}
		content, err := NewCommand(root, "cat-file", "blob", v.ID).Output(ctx)
		return append([]byte{}, content...), err
	}
	if before, err = read(c.from); err != nil {
		return nil, nil, err
	}
	if c.onDisk {
		after, _ = os.ReadFile(filepath.Join(root, c.Path))
		return before, after, nil
	}
	after, err = read(c.to)
	return before, after, err
}

// automaticResult is the tree that the operation in progress gives with no help,
// conflict markers and all. With none in progress it is the head's.
func automaticResult(ctx context.Context, tree project.Tree) (result string, conflicts []string, err error) {
	head := string(Head(tree))
	if head == "" {
		result, err = NewCommand(tree.Root, "hash-object", "-t", "tree", "--stdin").Line(ctx)
		return result, nil, err
	}
	result = head
	parents := []string{head}
	merged, picked := incoming(ctx, tree)
	if picked != "" {
		// With the picked commit's parent as the only shared history, a merge is a cherry-pick.
		parent, err := Resolve(ctx, tree.Root, picked+"^")
		if err != nil {
			return "", nil, err
		}
		merged, parents = []string{picked}, strings.Fields(string(parent))
	}
	for i, other := range merged {
		ours := head
		if i > 0 || picked != "" {
			args := []string{"commit-tree", "-m", "unreferenced", result + "^{tree}"}
			for _, parent := range parents {
				args = append(args, "-p", parent)
			}
			if ours, err = NewCommand(tree.Root, args...).Line(ctx); err != nil {
				return "", nil, err
			}
		}
		records, err := NewCommand(tree.Root, "merge-tree", "--write-tree", "-z", "--name-only", "--allow-unrelated-histories", ours, other).Records(ctx)
		if len(records) == 0 || err != nil && !saidNo(err) {
			return "", nil, err
		}
		result, parents = records[0], append(parents, other)
		for records = records[1:]; len(records) > 0 && records[0] != ""; records = records[1:] {
			conflicts = append(conflicts, records[0], strings.TrimSuffix(strings.TrimSuffix(records[0], "~"+ours), "~"+other))
		}
	}
	return result, conflicts, nil
}

// incoming names the commits that are being merged, or the one being picked.
func incoming(ctx context.Context, tree project.Tree) (merged []string, picked string) {
	ids := func(name string) []string {
		content, _ := os.ReadFile(filepath.Join(tree.GitDir, name))
		return slices.DeleteFunc(strings.Fields(string(content)), func(word string) bool { return !isObjectID(word) })
	}
	if merged = ids("MERGE_HEAD"); len(merged) > 0 {
		return merged, ""
	}
	// Unlike MERGE_HEAD this is a ref, which need not be kept in a file.
	if commit, _ := Resolve(ctx, tree.Root, "CHERRY_PICK_HEAD"); commit != "" {
		return nil, string(commit)
	}
	// Git may leave REBASE_HEAD behind when a rebase is over.
	if Exists(filepath.Join(tree.GitDir, "rebase-merge")) || Exists(filepath.Join(tree.GitDir, "rebase-apply")) {
		commit, _ := Resolve(ctx, tree.Root, "REBASE_HEAD")
		return nil, string(commit)
	}
	// A squash leaves no head, but its message lists the newest commit first.
	squashed := ids("SQUASH_MSG")
	return squashed[:min(len(squashed), 1)], ""
}
