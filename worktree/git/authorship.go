package git

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

type loggedCommit struct {
	proto.Commit
	// files is empty for a merge.
	files map[string]lineCount
}

// commitsBetween lists the commits after since, newest first. With no since it lists all.
func commitsBetween(ctx context.Context, dir string, since, head proto.CommitID) ([]loggedCommit, error) {
	if head == "" || since == head {
		return nil, nil
	}
	span := string(head)
	if since != "" {
		span = string(since) + ".." + span
	}
	records, err := NewCommand(dir, "log", "-z", "--format=%H %s", "--numstat", "--root", "--no-renames", "--no-color", "--no-notes", "--no-relative",
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "--end-of-options", span, "--").Records(ctx)
	var commits []loggedCommit
	for _, record := range records {
		record = strings.TrimPrefix(record, "\n")
		if id, subject, _ := strings.Cut(record, " "); isObjectID(id) {
			commits = append(commits, loggedCommit{proto.Commit{ID: proto.CommitID(strings.Clone(id)), Subject: strings.Clone(display.OneLine(subject, 200))}, map[string]lineCount{}})
		} else if rel, count := parseNumstat(record); len(commits) > 0 && rel != "" && !isNoteCopy(rel) {
			commits[len(commits)-1].files[strings.Clone(rel)] = count
		}
	}
	return commits, err
}

// CommittedHere lists the files of the commits that were made in a worktree since it
// was at a head, at a time, and that it still has.
func CommittedHere(ctx context.Context, root string, since proto.CommitID, at time.Time) (files []string, err error) {
	tree, err := WorktreeAt(root)
	if err != nil {
		return nil, err
	}
	commits, err := commitsBetween(ctx, root, since, Head(tree))
	if len(commits) == 0 {
		return nil, err
	}
	log, err := madeHere(ctx, tree, since, at)
	for _, commit := range commits {
		if log.has(commit.ID) {
			files = slices.AppendSeq(files, maps.Keys(commit.files))
		}
	}
	return Union(files), err
}

// OwnWork measures what was done during a tenure. What was uncommitted before it,
// and what came in with others' commits, does not count.
func OwnWork(ctx context.Context, root string, tenure proto.Tenure) (work proto.Work, branch string, err error) {
	tree, s, err := StatusAt(ctx, root)
	if err != nil {
		return work, "", err
	}
	log, err := madeHere(ctx, tree, tenure.Held, tenure.HeldFrom)
	if err != nil {
		return work, "", err
	}
	commits, err := commitsBetween(ctx, root, tenure.Since, cmp.Or(tenure.Until, s.Head))
	if err != nil {
		return work, "", err
	}
	work, err = ownWork(ctx, tree, s, tenure, log, commits)
	return work, s.Branch, err
}

// ownWork is given the commits of the latest session's time.
func ownWork(ctx context.Context, tree project.Tree, s Status, tenure proto.Tenure, log reflog, commits []loggedCommit) (work proto.Work, err error) {
	own := map[proto.CommitID]bool{}
	for _, id := range tenure.Commits {
		own[id] = true
	}
	if tenure.Began != tenure.Since {
		if commits, err = commitsBetween(ctx, tree.Root, tenure.Began, cmp.Or(tenure.Until, s.Head)); err != nil {
			return work, err
		}
	}
	for _, commit := range commits {
		own[commit.ID] = own[commit.ID] || log.has(commit.ID)
	}
	summed, shared := map[string]lineCount{}, map[string]bool{}
	for _, commit := range commits {
		for rel, count := range commit.files {
			if work.Committed = work.Committed || own[commit.ID]; own[commit.ID] {
				summed[rel] = summed[rel].plus(count)
			} else {
				shared[rel] = true
			}
		}
	}
	changes := slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool {
		at := ChangedAt(filepath.Join(tree.Root, c.Path)).Add(fileClockLag)
		return at.Before(tenure.From) || tenure.Until != "" && at.After(tenure.UntilAt)
	})
	uncommitted := Status{Changes: changes}.AllPaths()
	work.Uncommitted = Truncated(uncommitted, new(int))
	if work.Branches, err = branchesLeft(ctx, tree.Root, log, own); err != nil || len(summed)+len(changes) == 0 {
		return work, err
	}
	net, sinceHead, err := measureSince(ctx, tree, cmp.Or(tenure.Until, s.Head), tenure.Began, changes, len(shared) > 0)
	for _, rel := range Union(slices.Collect(maps.Keys(summed)), uncommitted) {
		count, changed := net[rel]
		if shared[rel] {
			count, changed = summed[rel].plus(sinceHead[rel]), true
		}
		if changed {
			work.Files++
			work.Insertions += count.insertions
			work.Deletions += count.deletions
		}
	}
	return work, err
}

// branchesLeft lists the branches that hold commits which were made here, and are not among those of the head.
func branchesLeft(ctx context.Context, root string, log reflog, onHead map[proto.CommitID]bool) ([]string, error) {
	args := []string{"for-each-ref", "--count=50", "--format=%(refname:lstrip=2)", "--no-merged=HEAD", BranchPrefix}
	fixed := len(args)
	for id := range log.made {
		if !onHead[id] && len(args) < maxPathArguments {
			args = append(args, "--contains="+string(id))
		}
	}
	if len(args) == fixed || !log.switched {
		return nil, nil
	}
	out, err := NewCommand(root, args...).Line(ctx)
	return Union(strings.Fields(out)), err
}

// Touched lists the paths that commits of any of the tips have changed since a commit.
func Touched(ctx context.Context, dir string, since proto.CommitID, tips ...proto.CommitID) ([]string, error) {
	args := []string{"log", "-z", "--format=", "--name-only", "--root", "--no-renames", "--no-relative", "--diff-merges=first-parent", "--ignore-missing"}
	for _, tip := range append(tips, "^"+since) {
		if len(tip) > 1 {
			args = append(args, string(tip))
		}
	}
	records, err := NewCommand(dir, append(args, "--")...).Records(ctx)
	return Union(records), err
}
