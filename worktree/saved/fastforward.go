package saved

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/baton/baton/worktree/git"
)

// FinishFastForward does nothing unless a fast-forward of the worktree was cut short.
func FinishFastForward(ctx context.Context, root string) error {
	tree, err := git.WorktreeAt(root)
	if err != nil {
		return err
	}
	marker := filepath.Join(tree.GitDir, git.ForwardingFile)
	content, err := os.ReadFile(marker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lock := flock.New(marker)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	if commits := strings.Fields(string(content)); len(commits) == 2 && string(git.Head(tree)) == commits[0] {
		_ = os.Remove(filepath.Join(tree.GitDir, "index.lock"))
		// A branch's lock holds the commit that it was to move to, which shows that it is that git's.
		branchLock := filepath.Join(tree.CommonDir, "refs", "heads", git.CheckedOut(tree.GitDir)+".lock")
		if target, _ := os.ReadFile(branchLock); strings.TrimSpace(string(target)) == commits[1] {
			_, _ = os.Remove(branchLock), os.Remove(filepath.Join(tree.GitDir, "HEAD.lock"))
		}
		// A person may have edited the tree since.
		now := time.Now().UTC()
		if _, err := Save(ctx, root, RefPrefix+"before-reset-"+now.Format("20060102-150405.000000"), now); err != nil {
			return err
		}
		changes, err := git.DiffTrees(ctx, root, commits[0], commits[1])
		if err != nil {
			return err
		}
		// Only the files of the move are touched. Git may have written the index already, and then has dropped the deleted ones.
		for _, step := range [][]string{{"reset", "--quiet", commits[0]}, {"restore", "--staged", "--worktree", "--source=" + commits[1]}} {
			command := git.NewCommand(root, append(step, "--pathspec-from-file=-", "--pathspec-file-nul")...)
			if err := command.WithRecords(git.PathsOf(changes)).Run(ctx); err != nil && len(changes) > 0 {
				return err
			}
		}
		if err := git.NewCommand(root, "update-ref", "HEAD", commits[1], commits[0]).Run(ctx); err != nil {
			return err
		}
	}
	return os.Remove(marker)
}
