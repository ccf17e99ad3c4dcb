package git

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// reflog is what a worktree's own log of HEAD says.
type reflog struct {
	// made holds the commits that were made in this worktree. It is nil if git keeps no log.
	made map[proto.CommitID]bool
	// switched means that another branch was checked out.
	switched bool
}

// has takes every commit for the worktree's own where there is no log.
func (r reflog) has(id proto.CommitID) bool { return r.made[id] || r.made == nil }

// headMove is an entry in that log.
type headMove struct {
	commit  proto.CommitID
	at      time.Time
	subject string
}

// headMoves lists the latest moves of a worktree's head, newest first.
func headMoves(ctx context.Context, tree project.Tree) ([]headMove, error) {
	records, err := NewCommand(tree.Root, "log", "--walk-reflogs", "--ignore-missing", "-z", "--max-count=2000", "--date=unix", "--format=%H %gd %gs", "HEAD", "--").Records(ctx)
	var moves []headMove
	for _, record := range records {
		if f := strings.SplitN(record, " ", 3); len(f) == 3 {
			seconds, _ := strconv.ParseInt(strings.Trim(f[1], "HEAD@{}"), 10, 64)
			moves = append(moves, headMove{proto.CommitID(f[0]), time.Unix(seconds, 0), f[2]})
		}
	}
	return moves, err
}

// madeHere tells the commits that were made in a worktree from those that a merge,
// pull or reset brought in. It goes back to when the worktree was at head, before a time.
func madeHere(ctx context.Context, tree project.Tree, head proto.CommitID, since time.Time) (log reflog, err error) {
	moves, err := headMoves(ctx, tree)
	if len(moves) == 0 {
		return log, err
	}
	log.made = map[proto.CommitID]bool{}
	for _, move := range moves {
		// The log's dates are the committer's, which can be set, so they alone are not enough.
		if move.commit == head && move.at.Before(since.Truncate(time.Second)) {
			break
		}
		action, detail, _ := strings.Cut(move.subject, ": ")
		verb, step, _ := strings.Cut(action, " (")
		switch {
		case verb == "checkout":
			log.switched = true
		case slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, verb),
			// The steps of a rebase, which a pull may run too.
			!slices.Contains([]string{"", "start)", "finish)", "abort)", "reset)"}, step) && detail != "fast-forward":
			log.made[move.commit] = true
		}
	}
	return log, nil
}

// lineCount is the size of the change to one file.
type lineCount struct{ insertions, deletions int }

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

// parseNumstat counts no lines for a binary file, which has dashes for numbers.
func parseNumstat(record string) (rel string, count lineCount) {
	added, rest, _ := strings.Cut(record, "\t")
	removed, rel, _ := strings.Cut(rest, "\t")
	count.insertions, _ = strconv.Atoi(added)
	count.deletions, _ = strconv.Atoi(removed)
	return rel, count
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

func (c lineCount) plus(other lineCount) lineCount {
	return lineCount{c.insertions + other.insertions, c.deletions + other.deletions}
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

// fileClockLag is how far the date that a file gets may be behind the clock.
const fileClockLag = 5 * time.Millisecond

// ChangedAt is the time of a file's last change, which a rename or a restored date cannot
// hide. A file that is gone is dated by the folder that lost it.
func ChangedAt(path string) time.Time {
	var info unix.Stat_t
	if unix.Lstat(path, &info) != nil && filepath.Dir(path) != path {
		return ChangedAt(filepath.Dir(path))
	}
	return time.Unix(info.Ctim.Unix())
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
