package git

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Stash is an entry of the stash, which all the worktrees of a repository share.
type Stash struct {
	Commit proto.CommitID
	// Branch is empty if it was made on a detached head.
	Branch string
	// Own means that it was made in the worktree that was asked about.
	Own bool
}

// Stashes lists the stash, newest first. An entry is a worktree's own if that had
// the entry's branch checked out when it was made, or had just been reset by git stash.
func Stashes(ctx context.Context, tree project.Tree) ([]Stash, error) {
	records, err := NewCommand(tree.Root, "log", "--walk-reflogs", "--ignore-missing", "-z", "--format=%H%n%P%n%ct%n%s", "refs/stash", "--").Records(ctx)
	if len(records) == 0 {
		return nil, err
	}
	moves, err := headMoves(ctx, tree)
	if err != nil {
		return nil, err
	}
	current, err := NewCommand(tree.Root, "branch", "--show-current").Line(ctx)
	var stashes []Stash
	for _, record := range records {
		fields := strings.SplitN(record, "\n", 4)
		if len(fields) < 4 {
			continue
		}
		head, _, _ := strings.Cut(fields[1], " ")
		seconds, _ := strconv.ParseInt(fields[2], 10, 64)
		// The subject begins "WIP on BRANCH:" or "On BRANCH:".
		branch, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(fields[3], "WIP on "), "On "), ":")
		stash := Stash{Commit: proto.CommitID(fields[0]), Branch: strings.TrimPrefix(branch, "(no branch)")}
		stash.Own = stash.Branch != "" && stash.Branch == current || slices.ContainsFunc(moves, func(move headMove) bool {
			later := move.at.Unix() - seconds
			if stash.Branch == "" {
				return move.subject == "reset: moving to HEAD" && string(move.commit) == head && later >= 0 && later <= 2
			}
			return later >= 0 && strings.HasPrefix(move.subject, "checkout: moving from "+branch+" to ")
		})
		stashes = append(stashes, stash)
	}
	return stashes, err
}
