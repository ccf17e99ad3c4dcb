package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// setUpFile lies in a worktree's git directory, and holds one stamp for each
// ignored file that set-up left.
const setUpFile = "baton-set-up"

// pendingFile lies beside it until set-up has succeeded.
const pendingFile = "baton-set-up-pending"

// NeedsSetUp reports whether Add or Rebuild made the worktree, and RecordSetUp has not followed.
func NeedsSetUp(root string) bool {
	tree, err := WorktreeAt(root)
	return err == nil && Exists(filepath.Join(tree.GitDir, pendingFile))
}

// prepareWorktree copies the included files into a new worktree, and marks it for set-up.
func prepareWorktree(ctx context.Context, from, root string) (copied []string, err error) {
	tree, err := WorktreeAt(root)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(tree.GitDir, pendingFile), nil, 0o600); err != nil {
		return nil, err
	}
	return copyIncluded(ctx, from, root)
}

// RecordSetUp notes the ignored files of a new worktree once its set-up command
// has run. Those that nobody changes afterwards can be made again, so they are
// no reason to keep the worktree. A file that is older than the set-up is not its work.
func RecordSetUp(ctx context.Context, root string, began time.Time) error {
	tree, err := WorktreeAt(root)
	if err != nil {
		return err
	}
	ignored, err := ignoredFiles(ctx, root)
	if err != nil {
		return err
	}
	record, _ := os.ReadFile(filepath.Join(tree.GitDir, setUpFile))
	for _, rel := range ignored {
		if s, ok := stampOf(root, rel); ok && !ChangedAt(filepath.Join(root, rel)).Before(began.Add(-fileClockLag)) {
			record = append(record, s[:]...)
		}
	}
	if err := os.WriteFile(filepath.Join(tree.GitDir, setUpFile), record, 0o600); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(tree.GitDir, pendingFile))
}

// ignoredFiles lists a nested repository as one path that ends in a slash.
func ignoredFiles(ctx context.Context, root string) ([]string, error) {
	return NewCommand(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard").Records(ctx)
}

// stamp stands for a file's path, size and times. Any write changes it, even
// one that sets the modification time back.
type stamp [stampBytes]byte

const stampBytes = 12

func stampOf(root, rel string) (stamp, bool) {
	var info unix.Stat_t
	if unix.Lstat(filepath.Join(root, rel), &info) != nil {
		return stamp{}, false
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d %d %d %d", rel, info.Mode, info.Size, info.Mtim.Nano(), info.Ctim.Nano()))
	return stamp(sum[:stampBytes]), true
}

// setUpStamps reads what RecordSetUp wrote.
func setUpStamps(gitDir string) (map[stamp]bool, error) {
	record, err := os.ReadFile(filepath.Join(gitDir, setUpFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	stamps := map[stamp]bool{}
	for chunk := range slices.Chunk(record, stampBytes) {
		if len(chunk) == stampBytes {
			stamps[stamp(chunk)] = true
		}
	}
	return stamps, nil
}
