package git

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// lineCount is the size of the change to one file.
type lineCount struct{ insertions, deletions int }

func (c lineCount) plus(other lineCount) lineCount {
	return lineCount{c.insertions + other.insertions, c.deletions + other.deletions}
}

// parseNumstat counts no lines for a binary file, which has dashes for numbers.
func parseNumstat(record string) (rel string, count lineCount) {
	added, rest, _ := strings.Cut(record, "\t")
	removed, rel, _ := strings.Cut(rest, "\t")
	count.insertions, _ = strconv.Atoi(added)
	count.deletions, _ = strconv.Atoi(removed)
	return rel, count
}

// measureSince compares the head and some uncommitted changes with began and, if asked, with the head.
func measureSince(ctx context.Context, tree project.Tree, head, began proto.CommitID, changes []Change, withHead bool) (net, sinceHead map[string]lineCount, err error) {
	ctx, discard, err := WithScratch(ctx, tree.Root)
	if err != nil {
		return nil, nil, err
	}
	defer discard()
	content := string(head)
	if len(changes) > 0 {
		if content, err = contentTree(ctx, tree, changes, forMerging); err != nil {
			return nil, nil, err
		}
	}
	if net, err = numstat(ctx, tree.Root, OrEmptyTree(string(began), content), content); err == nil && withHead && len(changes) > 0 {
		sinceHead, err = numstat(ctx, tree.Root, string(head), content)
	}
	return net, sinceHead, err
}

// numstat lists a renamed file under its new path.
func numstat(ctx context.Context, dir string, compared ...string) (map[string]lineCount, error) {
	args := []string{"diff-tree", "-r", "-z", "--numstat", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	records, err := NewCommand(dir, slices.Concat(args, compared, []string{"--"})...).Records(ctx)
	counts := map[string]lineCount{}
	for i := 0; i < len(records); i++ {
		rel, count := parseNumstat(records[i])
		// A rename has its two paths in records of their own.
		if rel == "" && i+2 < len(records) {
			i += 2
			rel = records[i]
		}
		if !isNoteCopy(rel) {
			counts[rel] = count
		}
	}
	return counts, err
}

// StatBetween measures the change in until since its merge base with since.
func StatBetween(ctx context.Context, dir string, since, until proto.CommitID) (stat proto.Diffstat, err error) {
	counts, err := numstat(ctx, dir, "--merge-base", "--end-of-options", string(since), string(until))
	for _, count := range counts {
		stat.Files++
		stat.Insertions += count.insertions
		stat.Deletions += count.deletions
	}
	return stat, err
}
