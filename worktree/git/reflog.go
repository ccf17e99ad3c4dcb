package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto"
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
