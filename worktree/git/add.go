package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Add makes a worktree at root on branch. A new branch begins at start, or at
// from's HEAD if that is ""; an existing one that is not checked out is used as
// it is. The ignored files that match from's .worktreeinclude are copied and
// returned. The post-checkout hook runs, as with git worktree add.
// A failure, also that hook's, leaves nothing behind.
func Add(ctx context.Context, from, root, branch, start string) (copied []string, err error) {
	source, err := project.Locate(from)
	if err != nil {
		return nil, err
	}
	if !ValidRef(BranchPrefix+branch) || branch[0] == '-' || branch == "HEAD" || branch == "@" {
		return nil, proto.Errorf(proto.CodeInvalid, "%q cannot be the name of a branch", branch).
			WithHint("Use letters, digits, dashes and slashes.")
	}
	if entries, err := os.ReadDir(root); len(entries) > 0 || err != nil && Exists(root) {
		return nil, proto.Errorf(proto.CodeRefused, "%s already exists", root).
			WithHint("Choose another name, or move it away.")
	}
	// Undoing must also work when the failure was that ctx ended.
	lasting := context.WithoutCancel(ctx)
	existing, err := RefValue(ctx, source, BranchPrefix+branch)
	if err != nil {
		return nil, err
	}
	if existing == "" {
		if err := createBranch(ctx, source, branch, start); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				_ = NewCommand(FolderOf(source), "branch", "-D", branch).Run(lasting)
			}
		}()
	}
	for _, folder := range absentParents(root) {
		defer func() {
			if err != nil {
				_ = os.Remove(folder)
			}
		}()
	}
	// Git removes a half-made worktree itself, but not if it is killed.
	_, hookErr := Run(lasting, FolderOf(source), "worktree", "add", "--quiet", "--", root, branch)
	if hookErr != nil && !Intact(root) {
		return nil, hookErr
	}
	// What the hook has made can be made again.
	if err = RecordSetUp(ctx, root, time.Time{}); err == nil {
		copied, err = prepareWorktree(ctx, source.Root, root)
	}
	if err = cmp.Or(hookErr, err, ctx.Err()); err != nil {
		return nil, errors.Join(err, NewCommand(FolderOf(source), "worktree", "remove", "--force", "--", root).Run(lasting))
	}
	return copied, nil
}

func createBranch(ctx context.Context, source project.Tree, branch, start string) (err error) {
	first := Head(source)
	if start != "" {
		if first, err = resolveBase(ctx, source, start); err != nil {
			return err
		}
	}
	if first == "" {
		return proto.Errorf(proto.CodeInvalid, "there is no commit yet for a worktree to start from").
			WithHint(`Make one:  git commit --allow-empty -m "Start"`)
	}
	return NewCommand(FolderOf(source), "branch", "--no-track", branch, string(first)).
		WithSettings("submodule.recurse=false").
		Run(context.WithoutCancel(ctx))
}

// absentParents lists the folders above path that do not exist, outermost first.
func absentParents(path string) []string {
	if parent := filepath.Dir(path); parent != path && isMissing(parent) {
		return append(absentParents(parent), parent)
	}
	return nil
}
