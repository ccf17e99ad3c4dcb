package git

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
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
	changes []change
}

// Inspect surveys a worktree, touching no index, ref or file.
func Inspect(ctx context.Context, root, base string) (Survey, error) {
	tree, s, d, err := standing(ctx, root, base)
	if err != nil {
		return Survey{}, err
	}
	committed, err := diffTrees(ctx, root, d.mergeBase, s.head)
	if err != nil {
		return Survey{}, err
	}
	return Survey{
		Head: s.head, MergeBase: d.mergeBase, Ahead: d.ahead, Behind: d.behind,
		Changed: union(pathsOf(committed), s.allPaths()), Uncommitted: s.allPaths(), changes: s.changes,
		Operation: operation(tree.GitDir),
	}, nil
}

// standing reads a worktree's status and compares its head with base, which
// may be "" for no commit.
func standing(ctx context.Context, root, base string) (tree project.Tree, s status, d divergence, err error) {
	if tree, err = worktreeAt(root); err != nil {
		return tree, s, d, err
	}
	if s, err = readStatus(ctx, root); err != nil {
		return tree, s, d, err
	}
	var target proto.CommitID
	if unborn := s.head == "" && base == s.branch; base != "" && !unborn {
		if target, err = resolveBase(ctx, tree, base); err != nil {
			return tree, s, d, err
		}
	}
	d, err = diverge(ctx, root, target, s.head)
	return tree, s, d, err
}

// Snapshot returns an unreferenced commit of the surveyed worktree, as
// "git add -A; git commit" would make it, or the head if nothing is uncommitted.
// The same content on the same head gives the same commit. An uncommitted file
// over 50 MiB is represented by its checksum.
func Snapshot(ctx context.Context, root string, s Survey) (proto.CommitID, error) {
	if len(s.Uncommitted) == 0 {
		return s.Head, nil
	}
	tree, err := worktreeAt(root)
	if err != nil {
		return "", err
	}
	if s.changes == nil {
		now, err := readStatus(ctx, root)
		if err != nil {
			return "", err
		}
		s.changes = now.changes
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
	id, err := git(root, append(args, content)...).withEnv("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).line(ctx)
	return proto.CommitID(id), err
}

// Stat measures the change since the merge base with since: committed,
// uncommitted and untracked. With an empty since, every file is new.
func Stat(ctx context.Context, root, since string) (proto.Diffstat, error) {
	tree, s, d, err := standing(ctx, root, since)
	if err != nil {
		return proto.Diffstat{}, err
	}
	content, err := contentTree(ctx, tree, s.changes, forMerging)
	if err != nil {
		return proto.Diffstat{}, err
	}
	return diffstat(ctx, root, orEmptyTree(string(d.mergeBase), content), content, "--")
}

// StatBetween measures the change in until since its merge base with since.
func StatBetween(ctx context.Context, dir string, since, until proto.CommitID) (proto.Diffstat, error) {
	return diffstat(ctx, dir, "--merge-base", "--end-of-options", string(since), string(until), "--")
}

func diffstat(ctx context.Context, dir string, compared ...string) (proto.Diffstat, error) {
	args := []string{"diff-tree", "-r", "-z", "--numstat", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	records, err := git(dir, append(args, compared...)...).records(ctx)
	var stat proto.Diffstat
	for i := 0; i < len(records); i++ {
		added, rest, _ := strings.Cut(records[i], "\t")
		removed, path, _ := strings.Cut(rest, "\t")
		// A rename has its two paths in records of their own.
		if path == "" && i+2 < len(records) {
			i += 2
			path = records[i]
		}
		if !isNoteCopy(path) {
			// A binary file has dashes for numbers, and counts no lines.
			insertions, _ := strconv.Atoi(added)
			deletions, _ := strconv.Atoi(removed)
			stat.Files++
			stat.Insertions += insertions
			stat.Deletions += deletions
		}
	}
	return stat, err
}
