package git

import (
	"context"
	"strings"

	"github.com/baton/baton/proto"
)

// SquashTrailer begins the line by which a squash names the commit that it stands for.
// Git itself forgets that, and would take a later undoing of that work for no change at all.
const SquashTrailer = "Squashed-from: "

// Squashed is the latest commit of head's history that a squash on tip stands for, or "".
func Squashed(ctx context.Context, dir string, tip, head proto.CommitID) proto.CommitID {
	messages, _ := Run(ctx, dir, "log", "--format=%B", "--max-count=100", "--grep=^"+SquashTrailer, string(head+".."+tip), "--")
	for line := range strings.Lines(messages) {
		if named, found := strings.CutPrefix(strings.TrimSpace(line), SquashTrailer); found && strings.Trim(named, "0123456789abcdef") == "" {
			if reached, _ := Reaches(ctx, dir, head, proto.CommitID(named)); reached {
				return proto.CommitID(named)
			}
		}
	}
	return ""
}

// Graft returns an unreferenced commit with tip's files that also descends from another commit.
func Graft(ctx context.Context, dir string, tip, other proto.CommitID) (proto.CommitID, error) {
	id, err := NewCommand(dir, "commit-tree", "-p", string(tip), "-p", string(other), "-m", "Graft", string(tip)+"^{tree}").Line(ctx)
	return proto.CommitID(id), err
}

// LandedUpTo is the latest commit of head's history that tip has taken in, and whether by a squash.
func LandedUpTo(ctx context.Context, dir string, tip, head proto.CommitID) (commit proto.CommitID, bySquash bool) {
	if squashed := Squashed(ctx, dir, tip, head); squashed != "" {
		return squashed, true
	}
	return MergeBase(ctx, dir, tip, head), false
}
