package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// Tip returns the commit at the end of a branch, or "" if there is no such branch.
func Tip(ctx context.Context, dir, branch string) (proto.CommitID, error) {
	tree, err := project.Locate(dir)
	if err != nil {
		return "", err
	}
	return RefValue(ctx, tree, BranchPrefix+branch)
}

// CheckedOut names the branch of a git directory's HEAD, if it is on one. It starts no process.
func CheckedOut(gitDir string) string {
	head, _ := os.ReadFile(filepath.Join(gitDir, "HEAD"))
	if branch, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: "+BranchPrefix); attached {
		return branch
	}
	return ""
}

// OnABranch reports whether some branch holds a commit.
func OnABranch(ctx context.Context, dir string, commit proto.CommitID) bool {
	found, _ := NewCommand(dir, "for-each-ref", "--count=1", "--contains="+string(commit), BranchPrefix).Line(ctx)
	return found != ""
}

// Reaches reports whether commit is tip or one of its ancestors.
func Reaches(ctx context.Context, dir string, tip, commit proto.CommitID) (bool, error) {
	if tip == "" || commit == "" || !CommitExists(ctx, dir, string(commit)) {
		return false, ctx.Err()
	}
	err := NewCommand(dir, "merge-base", "--is-ancestor", "--end-of-options", string(commit), string(tip)).Run(ctx)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Changes reports whether head has changed any file since it parted from base.
func Changes(ctx context.Context, dir string, base, head proto.CommitID) (bool, error) {
	err := NewCommand(dir, "diff-tree", "--quiet", "-r", "--merge-base", "--end-of-options", string(base), string(head)).Run(ctx)
	if saidNo(err) {
		return true, nil
	}
	return false, err
}

// MergeCommit returns an unreferenced commit that merges head into tip, or else
// the paths in conflict. It touches no index, ref or file.
func MergeCommit(ctx context.Context, dir string, tip, head proto.CommitID, message string) (proto.CommitID, []string, error) {
	tree, conflicts, err := merge(ctx, dir, tip, head)
	if tree == "" {
		return "", conflicts, err
	}
	id, err := NewCommand(dir, "commit-tree", "-p", string(tip), "-p", string(head), "-m", message, tree).Line(ctx)
	return proto.CommitID(id), nil, err
}

// CheckoutWith is the worktree that has a branch checked out, or "".
func CheckoutWith(ctx context.Context, dir, branch string) (string, error) {
	trees, err := List(ctx, dir)
	for _, tree := range trees {
		if here, _ := WorktreeAt(tree.Root); !tree.Missing && (tree.Branch == branch || tree.Branch == "" && rebasedBranch(here.GitDir) == BranchPrefix+branch) {
			return tree.Root, nil
		}
	}
	return "", err
}

// Unattached refuses a branch that a worktree has checked out.
func Unattached(ctx context.Context, dir, branch string) error {
	root, err := CheckoutWith(ctx, dir, branch)
	if root != "" {
		return proto.Errorf(proto.CodeRefused, "%s is checked out in %s, so Baton will not move it", branch, root).
			WithHint("Step off the branch, then try again:  git -C %s switch --detach", display.ShellWord(root))
	}
	return err
}

// MoveBranch sets an unattached branch to a commit, if it is still at from.
// An empty from makes a new branch.
func MoveBranch(ctx context.Context, dir, branch string, from, to proto.CommitID) error {
	if err := Unattached(ctx, dir, branch); err != nil {
		return err
	}
	return NewCommand(dir, "update-ref", BranchPrefix+branch, string(to), string(from)).Run(ctx)
}

// ForwardingFile lies in a worktree's git directory during a fast-forward. It holds
// the two commits, and git keeps it locked for as long as it runs.
const ForwardingFile = "baton-forwarding"

// FastForward brings a worktree up to a commit that descends from its head, unless that would overwrite
// a file that is not committed. If it is cut short, FinishFastForward completes it. UserEnv is for AsUser.
func FastForward(ctx context.Context, root string, to proto.CommitID, userEnv []string) error {
	tree, err := WorktreeAt(root)
	if err != nil {
		return err
	}
	marker, err := os.Create(filepath.Join(tree.GitDir, ForwardingFile))
	if err != nil {
		return err
	}
	defer marker.Close()
	if _, err = fmt.Fprintln(marker, Head(tree), to); err == nil {
		err = syscall.Flock(int(marker.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return err
	}
	merge := NewCommand(root, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures", "--end-of-options", string(to)).
		WithSettings("maintenance.auto=false", "core.fsmonitor=false").AsUser(userEnv)
	merge.held = []*os.File{marker}
	err = merge.Run(context.WithoutCancel(ctx))
	// A git that refuses has changed nothing. One that was killed may have.
	if failed, ok := errors.AsType[*failure](err); ok && failed.status < 0 {
		return err
	}
	return cmp.Or(err, os.Remove(marker.Name()))
}
