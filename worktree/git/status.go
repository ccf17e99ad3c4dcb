package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Status is a worktree's uncommitted work, less the copies of notes.
type Status struct {
	Head    proto.CommitID
	Branch  string
	Changes []Change
	// notes are the uncommitted paths in the folders that hold those copies.
	notes []string
}

// Change is one uncommitted path. For a conflict, head and index are both our side.
type Change struct {
	Path                                    string
	Head, Index                             Version
	Staged, Unstaged, Untracked, Conflicted bool
}

// ReadStatus keeps to some pathspecs, if it is given any.
func ReadStatus(ctx context.Context, root string, pathspecs ...string) (Status, error) {
	records, err := NewCommand(root, append([]string{"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=none", "--"}, pathspecs...)...).withPatterns().Records(ctx)
	if err != nil {
		return Status{}, err
	}
	var s Status
	position := map[string]int{}
	for _, record := range records {
		if id, ok := strings.CutPrefix(record, "# branch.oid "); ok && isObjectID(id) {
			s.Head = proto.CommitID(id)
		} else if name, ok := strings.CutPrefix(record, "# branch.head "); ok && name != "(detached)" {
			s.Branch = name
		} else if c := parseChange(record); isNoteCopy(c.Path) {
			s.notes = append(s.notes, c.Path)
		} else if c.Path != "" {
			// A file that was removed from the index alone is listed twice.
			if i, seen := position[c.Path]; seen {
				s.Changes[i].Untracked = true
				continue
			}
			position[c.Path] = len(s.Changes)
			s.Changes = append(s.Changes, c)
		}
	}
	slices.SortFunc(s.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return s, nil
}

// StatusAt reads the status of the worktree whose top is root.
func StatusAt(ctx context.Context, root string) (tree project.Tree, s Status, err error) {
	if tree, err = WorktreeAt(root); err != nil {
		return tree, s, err
	}
	// Across a commit, git can pair a head with the index or the files of another time.
	for range 3 {
		before := Head(tree)
		if s, err = ReadStatus(ctx, root); err != nil || before == Head(tree) {
			break
		}
	}
	return tree, s, err
}

func parseChange(record string) Change {
	switch kind, rest, _ := strings.Cut(record, " "); kind {
	case "?":
		return Change{Path: strings.TrimSuffix(rest, "/"), Untracked: true}
	case "1":
		if f := strings.SplitN(rest, " ", 8); len(f) == 8 {
			return Change{Path: f[7], Head: VersionOf(f[2], f[5]), Index: VersionOf(f[3], f[6]),
				Staged: f[0][0] != '.', Unstaged: f[0][1] != '.'}
		}
	case "u":
		if f := strings.SplitN(rest, " ", 10); len(f) == 10 {
			ours := VersionOf(f[3], f[7])
			return Change{Path: f[9], Head: ours, Index: ours, Conflicted: true}
		}
	}
	return Change{}
}

// Paths lists the changes that pass keep, in order.
func (s Status) Paths(keep func(Change) bool) []string {
	var paths []string
	for _, c := range s.Changes {
		if keep(c) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// AllPaths lists every changed file.
func (s Status) AllPaths() []string { return s.Paths(func(Change) bool { return true }) }

// Dirty lists every uncommitted path: staged, unstaged, untracked or in conflict.
func Dirty(ctx context.Context, root string) ([]string, error) {
	_, s, err := StatusAt(ctx, root)
	return s.AllPaths(), err
}

// indexEntry is a tracked file.
type indexEntry struct {
	Version
	// Unwatched files are marked assume-unchanged or skip-worktree, so git
	// status is silent about their edits.
	Unwatched bool
}

// ReadIndex lists the index's entries by path.
func ReadIndex(ctx context.Context, root string) (map[string]indexEntry, error) {
	records, err := NewCommand(root, "ls-files", "-z", "--stage", "-v").Records(ctx)
	index := make(map[string]indexEntry, len(records))
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 4 {
			index[path] = indexEntry{VersionOf(f[1], f[2]), f[0] != "H" && f[0] != "M"}
		}
	}
	return index, err
}

// Operation names what git is in the middle of, or is "".
func Operation(gitDir string) string {
	for _, sign := range []struct{ file, name string }{
		{"rebase-apply/applying", "am"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if Exists(filepath.Join(gitDir, sign.file)) {
			return sign.name
		}
	}
	// Between two commits of a series, only the list of steps remains.
	if steps, err := os.ReadFile(filepath.Join(gitDir, "sequencer", "todo")); err == nil {
		if strings.HasPrefix(string(steps), "revert") {
			return "revert"
		}
		return "cherry-pick"
	}
	if Exists(filepath.Join(gitDir, "BISECT_LOG")) {
		return "bisect"
	}
	return ""
}

// ChangedSince reports whether an uncommitted file of a worktree is newer than a time. It costs less than a survey.
func ChangedSince(ctx context.Context, root string, since time.Time) bool {
	paths, _ := NewCommand(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard").Records(ctx)
	return slices.ContainsFunc(paths, func(rel string) bool { return ChangedAt(filepath.Join(root, rel)).After(since) })
}

// DirtyUnder is Dirty for some files and folders only.
func DirtyUnder(ctx context.Context, root string, paths []string) ([]string, error) {
	var pathspecs []string
	for _, rel := range Union(paths) {
		pathspecs = append(pathspecs, ":(literal)"+rel)
	}
	s, err := ReadStatus(ctx, root, pathspecs...)
	return s.AllPaths(), err
}
