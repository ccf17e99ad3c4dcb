package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
)

// Tip returns the commit at the end of a branch, or "" if there is no such branch.
func Tip(ctx context.Context, dir, branch string) (proto.CommitID, error) {
	id, err := git(dir, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch+"^{commit}").line(ctx)
	if saidNo(err) {
		return "", nil
	}
	return proto.CommitID(id), err
}

// Reaches reports whether commit is tip or one of its ancestors.
func Reaches(ctx context.Context, dir string, tip, commit proto.CommitID) (bool, error) {
	if tip == "" || commit == "" || !CommitExists(ctx, dir, string(commit)) {
		return false, ctx.Err()
	}
	err := git(dir, "merge-base", "--is-ancestor", "--end-of-options", string(commit), string(tip)).run(ctx)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Changes reports whether head has changed any file since it parted from base.
func Changes(ctx context.Context, dir string, base, head proto.CommitID) (bool, error) {
	err := git(dir, "diff-tree", "--quiet", "-r", "--merge-base", "--end-of-options", string(base), string(head)).run(ctx)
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
	id, err := git(dir, "commit-tree", "-p", string(tip), "-p", string(head), "-m", message, tree).line(ctx)
	return proto.CommitID(id), nil, err
}

// Unattached refuses a branch that a worktree has checked out.
func Unattached(ctx context.Context, dir, branch string) error {
	trees, err := List(ctx, dir)
	for _, tree := range trees {
		if tree.Branch == branch && !tree.Missing {
			return proto.Errorf(proto.CodeRefused, "%s is checked out in %s, so Baton will not move it", branch, tree.Root).
				WithHint("Step off the branch, then try again:  git -C %s switch --detach", proto.ShellWord(tree.Root))
		}
	}
	return err
}

// MoveBranch sets an unattached branch to a commit, if it is still at from.
// An empty from makes a new branch.
func MoveBranch(ctx context.Context, dir, branch string, from, to proto.CommitID) error {
	if err := Unattached(ctx, dir, branch); err != nil {
		return err
	}
	return git(dir, "update-ref", "refs/heads/"+branch, string(to), string(from)).run(ctx)
}

// FastForward brings the worktree at root up to a commit that descends from its head.
func FastForward(ctx context.Context, root string, to proto.CommitID) error {
	return git(root, "merge", "--quiet", "--ff-only", "--end-of-options", string(to)).run(ctx)
}

// Overwrite makes a scratch worktree a clean, detached checkout of a commit.
// Whatever else is in it is lost, but for ignored files.
func Overwrite(ctx context.Context, root string, commit proto.CommitID) error {
	// In a folder that has lost its .git file, git would act on the checkout around it.
	if above, err := git(root, "rev-parse", "--show-cdup").line(ctx); err != nil || above != "" || strings.HasPrefix(string(commit), "-") {
		return fmt.Errorf("cannot check %s out in %s, which must be the top of a worktree", commit, root)
	}
	if err := git(root, "checkout", "--quiet", "--force", "--detach", string(commit), "--").run(ctx); err != nil {
		return err
	}
	return git(root, "clean", "-ffdq").run(ctx)
}
