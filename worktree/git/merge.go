package git

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Conflicts returns the paths that a merge of a and b would leave in conflict.
// It touches no index, ref or file. An empty id conflicts with nothing.
func Conflicts(ctx context.Context, dir string, a, b proto.CommitID) ([]string, error) {
	if a == "" || b == "" || a == b {
		return nil, nil
	}
	_, conflicts, err := merge(ctx, dir, a, b)
	return conflicts, err
}

// merge returns the merged tree, or else the conflicts.
func merge(ctx context.Context, dir string, a, b proto.CommitID, settings ...string) (tree string, conflicts []string, err error) {
	records, err := NewCommand(dir, "merge-tree", "--write-tree", "-z", "--name-only", "--allow-unrelated-histories",
		"--end-of-options", string(a), string(b)).WithSettings(settings...).Records(ctx)
	if len(records) == 0 || err != nil && !saidNo(err) {
		return "", nil, err
	}
	if err == nil {
		return records[0], nil, nil
	}
	for records = records[1:]; len(records) > 0 && records[0] != ""; records = records[1:] {
		// A file that is in a directory's way is moved aside, to path~commit.
		conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(records[0], "~"+string(a)), "~"+string(b)))
	}
	if len(conflicts) == 0 && len(records) > 0 {
		conflicts = pathsInMessages(records[1:])
	}
	if len(conflicts) == 0 {
		return "", nil, err
	}
	return "", Union(conflicts), nil
}

// pathsInMessages finds the conflicts that leave no file unmerged, such as a
// directory renamed to two places. A message is a count, that many paths, a
// kind and a text.
func pathsInMessages(records []string) []string {
	var paths []string
	for len(records) > 0 {
		count, err := strconv.Atoi(records[0])
		if err != nil || len(records) < count+3 {
			break
		}
		if strings.HasPrefix(records[count+1], "CONFLICT") {
			paths = append(paths, records[1:count+1]...)
		}
		records = records[count+3:]
	}
	return paths
}

// unmerged counts head's commits that base lacks, and lists their files. The
// count is 0 if their changes reached base in other commits, which holds when
// some commit of base would gain nothing from merging head. Unlike a comparison
// of patch ids, that is exact about white space and about merge commits.
func unmerged(ctx context.Context, dir string, base, head proto.CommitID) (count int, files []string, err error) {
	d, err := diverge(ctx, dir, base, head)
	if err != nil || d.ahead == 0 {
		return 0, nil, err
	}
	if d.behind > 0 {
		if squashed := Squashed(ctx, dir, base, head); squashed != "" {
			return unmerged(ctx, dir, squashed, head)
		}
	}
	changes, err := DiffTrees(ctx, dir, d.mergeBase, head)
	files = PathsOf(changes)
	if err != nil || d.behind == 0 || len(files) == 0 {
		return d.ahead, files, err
	}
	candidates, err := landingCandidates(ctx, dir, base, head, files)
	if err != nil {
		return 0, nil, err
	}
	ctx, discard, err := WithScratch(ctx, dir)
	if err != nil {
		return 0, nil, err
	}
	defer discard()
	settings := withoutMergeDrivers(ctx, dir)
	for _, c := range candidates {
		if tree, _, err := merge(ctx, dir, c.id, head, settings...); err != nil || tree == c.tree {
			return 0, nil, err
		}
	}
	return d.ahead, files, nil
}

type candidate struct {
	id   proto.CommitID
	tree string
}

// landingCandidates lists the commits of base that touch files, the likeliest
// to have brought in head first: the newest, then those made soonest after head.
func landingCandidates(ctx context.Context, dir string, base, head proto.CommitID, files []string) ([]candidate, error) {
	const mostTries = 100
	out, err := NewCommand(dir, "rev-list", "--no-commit-header", "--format=%ct", "--max-count=1", string(head), "--").Line(ctx)
	if err != nil {
		return nil, err
	}
	finished, _ := strconv.ParseInt(out, 10, 64)
	out, err = NewCommand(dir, append([]string{"rev-list", "--no-commit-header", "--format=%H %T %ct", "--full-history",
		string(head + ".." + base), "--"}, files[:min(len(files), maxPathArguments)]...)...).Line(ctx)
	var later, earlier []candidate
	for f := strings.Fields(out); len(f) >= 3; f = f[3:] {
		c := candidate{proto.CommitID(f[0]), f[1]}
		if made, _ := strconv.ParseInt(f[2], 10, 64); made >= finished {
			later = append(later, c)
		} else {
			earlier = append(earlier, c)
		}
	}
	if len(later) > 0 {
		slices.Reverse(later[1:])
	}
	candidates := slices.Concat(later, earlier)
	return candidates[:min(len(candidates), mostTries)], err
}

// withoutMergeDrivers makes the user's drivers report a conflict. One that
// keeps "ours" would make any change look merged.
func withoutMergeDrivers(ctx context.Context, dir string) []string {
	keys, _ := NewCommand(dir, "config", "-z", "--name-only", "--get-regexp", `^merge\..*\.driver$`).Records(ctx)
	for i := range keys {
		keys[i] += "=false"
	}
	return keys
}

// Unmerged counts the commits of head whose changes have not reached base, by a
// merge, a rebase or a squash. An empty head has none.
func Unmerged(ctx context.Context, dir, base string, head proto.CommitID) (count int, err error) {
	tree, err := project.Locate(dir)
	if err != nil || head == "" {
		return 0, err
	}
	target, err := resolveBase(ctx, tree, base)
	if err != nil {
		return 0, err
	}
	count, _, err = unmerged(ctx, FolderOf(tree), target, head)
	return count, err
}
