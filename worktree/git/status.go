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

// status is a worktree's uncommitted work, less the copies of notes.
type status struct {
	head    proto.CommitID
	branch  string
	changes []change
	// notes are the uncommitted paths in the folders that hold those copies.
	notes []string
}

// change is one uncommitted path. For a conflict, head and index are both our side.
type change struct {
	path                                    string
	head, index                             version
	staged, unstaged, untracked, conflicted bool
}

// readStatus keeps to some pathspecs, if it is given any.
func readStatus(ctx context.Context, root string, pathspecs ...string) (status, error) {
	records, err := newCommand(root, append([]string{"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=none", "--"}, pathspecs...)...).withEnv("GIT_LITERAL_PATHSPECS=0").records(ctx)
	if err != nil {
		return status{}, err
	}
	var s status
	position := map[string]int{}
	for _, record := range records {
		if id, ok := strings.CutPrefix(record, "# branch.oid "); ok && isObjectID(id) {
			s.head = proto.CommitID(id)
		} else if name, ok := strings.CutPrefix(record, "# branch.head "); ok && name != "(detached)" {
			s.branch = name
		} else if c := parseChange(record); isNoteCopy(c.path) {
			s.notes = append(s.notes, c.path)
		} else if c.path != "" {
			// A file that was removed from the index alone is listed twice.
			if i, seen := position[c.path]; seen {
				s.changes[i].untracked = true
				continue
			}
			position[c.path] = len(s.changes)
			s.changes = append(s.changes, c)
		}
	}
	slices.SortFunc(s.changes, func(a, b change) int { return strings.Compare(a.path, b.path) })
	return s, nil
}

// statusAt reads the status of the worktree whose top is root.
func statusAt(ctx context.Context, root string) (tree project.Tree, s status, err error) {
	if tree, err = worktreeAt(root); err == nil {
		s, err = readStatus(ctx, root)
	}
	return tree, s, err
}

func parseChange(record string) change {
	switch kind, rest, _ := strings.Cut(record, " "); kind {
	case "?":
		return change{path: strings.TrimSuffix(rest, "/"), untracked: true}
	case "1":
		if f := strings.SplitN(rest, " ", 8); len(f) == 8 {
			return change{path: f[7], head: versionOf(f[2], f[5]), index: versionOf(f[3], f[6]),
				staged: f[0][0] != '.', unstaged: f[0][1] != '.'}
		}
	case "u":
		if f := strings.SplitN(rest, " ", 10); len(f) == 10 {
			ours := versionOf(f[3], f[7])
			return change{path: f[9], head: ours, index: ours, conflicted: true}
		}
	}
	return change{}
}

// paths lists the changes that pass keep, in order.
func (s status) paths(keep func(change) bool) []string {
	var paths []string
	for _, c := range s.changes {
		if keep(c) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

func (s status) allPaths() []string { return s.paths(func(change) bool { return true }) }

// Dirty lists every uncommitted path: staged, unstaged, untracked or in conflict.
func Dirty(ctx context.Context, root string) ([]string, error) {
	_, s, err := statusAt(ctx, root)
	return s.allPaths(), err
}

// indexEntry is a tracked file.
type indexEntry struct {
	version
	// unwatched files are marked assume-unchanged or skip-worktree, so git
	// status is silent about their edits.
	unwatched bool
}

func readIndex(ctx context.Context, root string) (map[string]indexEntry, error) {
	records, err := newCommand(root, "ls-files", "-z", "--stage", "-v").records(ctx)
	index := make(map[string]indexEntry, len(records))
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 4 {
			index[path] = indexEntry{versionOf(f[1], f[2]), f[0] != "H" && f[0] != "M"}
		}
	}
	return index, err
}

// operation names what git is in the middle of, or is "".
func operation(gitDir string) string {
	for _, sign := range []struct{ file, name string }{
		{"rebase-apply/applying", "am"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(gitDir, sign.file)) {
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
	if exists(filepath.Join(gitDir, "BISECT_LOG")) {
		return "bisect"
	}
	return ""
}

// ChangedSince reports whether an uncommitted file of a worktree is newer than a time. It costs less than a survey.
func ChangedSince(ctx context.Context, root string, since time.Time) bool {
	paths, _ := newCommand(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard").records(ctx)
	return slices.ContainsFunc(paths, func(rel string) bool { return ChangedAt(filepath.Join(root, rel)).After(since) })
}

// DirtyUnder is Dirty for some files and folders only.
func DirtyUnder(ctx context.Context, root string, paths []string) ([]string, error) {
	var pathspecs []string
	for _, rel := range union(paths) {
		pathspecs = append(pathspecs, ":(literal)"+rel)
	}
	s, err := readStatus(ctx, root, pathspecs...)
	return s.allPaths(), err
}
