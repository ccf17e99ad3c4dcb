package radar

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// Pair is two worktrees whose work meets.
type Pair struct {
	A, B *Tree
	// Files are those that both have changed since they parted.
	Files []string
	// Conflicts are those that a merge of the two would leave in conflict.
	Conflicts []string
	// Fault is why the merge could not be tried.
	Fault error
}

// Pairs finds the worktrees whose work meets, and tries a merge of each such
// pair. With a root, it keeps to the pairs that have that worktree.
func (s *Scanner) Pairs(ctx context.Context, findings Findings, root string) []Pair {
	own := map[*Tree]changedPaths{}
	for _, tree := range findings.Trees {
		own[tree] = changedPathsOf(tree.Root, tree.Survey.Changed)
	}
	// To a tree that is behind, the base's newer commits are work of the tree that has it checked out.
	against := func(tree, other *Tree) changedPaths {
		if tree.Branch != findings.Base || other.Survey.Behind == 0 {
			return own[tree]
		}
		return changedPathsOf(tree.Root, s.changedSince(ctx, tree, other.Survey.MergeBase))
	}
	// A finished tree meets nobody, however many there are.
	trees := slices.DeleteFunc(slices.Clone(findings.Trees), func(t *Tree) bool { return len(t.Survey.Changed) == 0 && t.Branch != findings.Base })
	var pairs []Pair
	for i, a := range trees {
		for _, b := range trees[i+1:] {
			if root != "" && root != a.Root && root != b.Root {
				continue
			}
			if ofA, ofB := against(a, b), against(b, a); ofA.reaches(ofB) || ofB.reaches(ofA) {
				pairs = append(pairs, Pair{A: a, B: b, Files: common(ofA.files, ofB.files)})
			}
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	scratch, discard, err := git.WithScratch(ctx, s.dir)
	if err == nil {
		defer discard()
	}
	this := &round{fault: err}
	inParallel(len(pairs), func(i int) { s.examine(cmp.Or(scratch, ctx), this, &pairs[i]) })
	return slices.DeleteFunc(pairs, func(p Pair) bool { return len(p.Files)+len(p.Conflicts) == 0 })
}

// round is one call of Pairs. What it makes git write goes to a scratch folder, so that scans leave nothing in the repository.
type round struct{ fault error }

func (s *Scanner) examine(ctx context.Context, this *round, pair *Pair) {
	a, b := pair.A, pair.B
	// Commits that both have, as after one has merged the other, are no overlap.
	if a.Survey.Ahead > 0 && b.Survey.Ahead > 0 &&
		(len(common(pair.Files, a.Survey.Uncommitted)) < len(pair.Files) || len(common(pair.Files, b.Survey.Uncommitted)) < len(pair.Files)) {
		pair.Files = common(pair.Files, common(s.changedSince(ctx, a, b.Survey.Head), s.changedSince(ctx, b, a.Survey.Head)))
	}
	var known bool
	if pair.Conflicts, known = s.merges.peek(a.knownCommit(), b.knownCommit()); known {
		return
	}
	if pair.Fault = this.fault; pair.Fault != nil {
		return
	}
	var commits [2]proto.CommitID
	for i, tree := range []*Tree{a, b} {
		if commits[i], pair.Fault = tree.commit(ctx, this); pair.Fault != nil {
			return
		}
	}
	pair.Conflicts, pair.Fault = s.merges.get(commits[0], commits[1], func() ([]string, error) {
		return git.Conflicts(ctx, s.dir, commits[0], commits[1])
	})
}

// changedSince lists what a tree has changed since it parted from a commit. Where
// they have no one merge base, it is what the tree has changed since the base.
func (s *Scanner) changedSince(ctx context.Context, tree *Tree, commit proto.CommitID) []string {
	committed, err := s.diffs.get(commit, tree.Survey.Head, func() ([]string, error) {
		out, err := git.Run(ctx, s.dir, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--merge-base",
			string(commit), string(tree.Survey.Head), "--")
		var paths []string
		for records := strings.Split(out, "\x00"); len(records) >= 2; records = records[2:] {
			paths = append(paths, records[1])
		}
		return paths, err
	})
	if err != nil {
		return tree.Survey.Changed
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(committed, tree.Survey.Uncommitted))))
}

// changedPaths is where work could get in the way of other work. Without a file in
// common, a merge can only conflict where one side has a file in the place of
// the other's folder, or has moved a folder that the other adds to.
type changedPaths struct {
	files []string
	// folders holds each folder above the files, and whether it is gone.
	folders map[string]bool
}

func changedPathsOf(root string, files []string) changedPaths {
	f := changedPaths{files: files, folders: map[string]bool{}}
	for _, file := range files {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			if _, seen := f.folders[folder]; seen {
				break
			}
			f.folders[folder] = isGone(filepath.Join(root, folder))
		}
	}
	return f
}

// isGone is also true of an empty folder, which git does not see.
func isGone(folder string) bool {
	dir, err := os.Open(folder)
	if err != nil {
		return true
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(1)
	return len(names) == 0
}

func (f changedPaths) reaches(other changedPaths) bool {
	for folder, gone := range f.folders {
		if _, entered := other.folders[folder]; gone && entered {
			return true
		}
	}
	return slices.ContainsFunc(f.files, func(file string) bool {
		_, asFolder := other.folders[file]
		_, asFile := slices.BinarySearch(other.files, file)
		return asFolder || asFile
	})
}

// common returns what two sorted lists share.
func common(a, b []string) []string {
	var both []string
	for _, item := range a {
		if _, found := slices.BinarySearch(b, item); found {
			both = append(both, item)
		}
	}
	return both
}
