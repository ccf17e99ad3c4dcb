package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
)

// MergeBase is the best common ancestor of two commits, or "" if they have none.
func MergeBase(ctx context.Context, dir string, a, b proto.CommitID) proto.CommitID {
	if a == b || a == "" || b == "" {
		return min(a, b)
	}
	id, _ := NewCommand(dir, "merge-base", "--end-of-options", string(a), string(b)).Line(ctx)
	return proto.CommitID(id)
}

// CheckedOutAs is a commit's file as a checkout would write it, or nil if there is none.
func CheckedOutAs(ctx context.Context, dir string, commit proto.CommitID, path string) []byte {
	content, err := NewCommand(dir, "cat-file", "--filters", string(commit)+":"+path).Output(ctx)
	if err != nil {
		return nil
	}
	return append([]byte{}, content...)
}

// HasMergeDriver reports whether a path is merged by something other than git's merge of lines.
func HasMergeDriver(ctx context.Context, dir, path string) bool {
	records, _ := NewCommand(dir, "check-attr", "-z", "merge", "--", path).Records(ctx)
	return len(records) == 3 && !slices.Contains([]string{"unspecified", "set", "unset", "text", "binary"}, records[2])
}

// markerSize is far longer than the markers that a file may have of its own.
const markerSize = 41

// ConflictingHunks merges two versions of a text, and gives their side of each conflict.
func ConflictingHunks(ctx context.Context, dir string, ancestor, ours, theirs []byte) (hunks []proto.Hunk, err error) {
	folder, err := os.MkdirTemp("", "baton-merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	args := []string{"merge-file", "--stdout", "--quiet", fmt.Sprint("--marker-size=", markerSize)}
	for i, content := range [][]byte{ours, ancestor, theirs} {
		args = append(args, filepath.Join(folder, strconv.Itoa(i)))
		if err := os.WriteFile(args[len(args)-1], content, 0o600); err != nil {
			return nil, err
		}
	}
	// Its status counts the conflicts.
	merged, err := NewCommand(dir, args...).WithSettings("merge.conflictStyle=merge").Output(ctx)
	line, side := 1, ""
	for row := range strings.Lines(string(merged)) {
		switch marker := row[:min(len(row), markerSize)]; {
		case len(marker) == markerSize && strings.Contains("<=>", marker[:1]) && strings.Count(marker, marker[:1]) == markerSize && (side != "" || marker[0] == '<'):
			if side = strings.Trim(marker[:1], ">"); side == "<" {
				hunks = append(hunks, proto.Hunk{Line: line})
			}
		case side == "=":
			hunks[len(hunks)-1].Text += row
		default:
			line++
		}
	}
	if len(hunks) > 0 {
		return hunks, nil
	}
	return nil, err
}

// RenamedTo is where a worktree has moved a file since a commit, as far as git can tell, or "".
func RenamedTo(ctx context.Context, root string, since proto.CommitID, path string) string {
	records, _ := NewCommand(root, "diff-index", "-z", "--find-renames", "--diff-filter=R", "--name-status", string(since), "--").Records(ctx)
	for ; len(records) >= 3; records = records[3:] {
		if records[1] == path {
			return records[2]
		}
	}
	return ""
}
