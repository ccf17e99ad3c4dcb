package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Survey is how a worktree stands to the base branch.
type Survey struct {
	// Head is empty before the first commit, and MergeBase without shared history.
	Head          proto.CommitID
	MergeBase     proto.CommitID
	Ahead, Behind int
	// Changed lists the paths changed since the merge base, committed or not,
	// with both sides of a rename.
	Changed     []string
	Uncommitted []string
	// Operation is the merge, rebase, cherry-pick or revert that is under way.
	Operation string

	// changes spare Snapshot a second git status.
	changes []Change
}

// Inspect surveys a worktree, touching no index, ref or file.
func Inspect(ctx context.Context, root, base string) (Survey, error) {
	tree, s, d, err := statusAgainst(ctx, root, base)
	if err != nil {
		return Survey{}, err
	}
	committed, err := DiffTrees(ctx, root, d.mergeBase, s.Head)
	if err != nil {
		return Survey{}, err
	}
	return Survey{
		Head: s.Head, MergeBase: d.mergeBase, Ahead: d.ahead, Behind: d.behind,
		Changed: Union(PathsOf(committed), s.AllPaths()), Uncommitted: s.AllPaths(), changes: s.Changes,
		Operation: Operation(tree.GitDir),
	}, nil
}

// statusAgainst reads a worktree's status and compares its head with base, which
// may be "" for no commit.
func statusAgainst(ctx context.Context, root, base string) (tree project.Tree, s Status, d divergence, err error) {
	if tree, s, err = StatusAt(ctx, root); err != nil {
		return tree, s, d, err
	}
	var target proto.CommitID
	if unborn := s.Head == "" && base == s.Branch; base != "" && !unborn {
		if target, err = resolveBase(ctx, tree, base); err != nil {
			return tree, s, d, err
		}
	}
	d, err = diverge(ctx, root, target, s.Head)
	return tree, s, d, err
}

// Snapshot returns an unreferenced commit of the surveyed worktree, as
// "git add -A; git commit" would make it, or the head if nothing is uncommitted.
// The same content on the same head gives the same commit. A file beyond the
// budget of a save has a stand-in. Call it under WithScratch.
func Snapshot(ctx context.Context, root string, s Survey) (proto.CommitID, error) {
	if len(s.Uncommitted) == 0 {
		return s.Head, nil
	}
	tree, err := WorktreeAt(root)
	if err != nil {
		return "", err
	}
	if s.changes == nil {
		now, err := ReadStatus(ctx, root)
		if err != nil {
			return "", err
		}
		s.changes = now.Changes
	}
	content, err := contentTree(ctx, tree, s.changes, forMerging)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-m", "Snapshot by Baton"}
	merging, _ := os.ReadFile(filepath.Join(tree.GitDir, "MERGE_HEAD"))
	for parent := range strings.FieldsSeq(string(s.Head) + " " + string(merging)) {
		args = append(args, "-p", parent)
	}
	// A fixed date, and a late one: git's walks expect a child after its parents.
	const date = "@4000000000 +0000"
	id, err := NewCommand(root, append(args, content)...).withEnv("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).Line(ctx)
	return proto.CommitID(id), err
}
