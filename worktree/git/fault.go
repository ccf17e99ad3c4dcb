package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// Fault says why git would not take root for the worktree that it was of this repository, or returns nil.
// It starts git only if a setting that moves a worktree is there.
func Fault(ctx context.Context, commonDir, root string) error {
	repair := "cd " + display.ShellWord(CheckoutOf(commonDir)) + " && git worktree repair"
	tree, err := WorktreeAt(root)
	switch {
	case isMissing(root):
		return proto.Errorf(proto.CodeNotWriter, "the worktree %s is gone", root).WithHint("See what is saved of it:  baton saved list")
	case err != nil || !project.SameFile(tree.CommonDir, commonDir) || tree.GitDir == tree.CommonDir && filepath.Base(commonDir) == ".git" && !project.SameFile(root, filepath.Dir(commonDir)) ||
		tree.GitDir != tree.CommonDir && !project.SameFile(CheckoutOf(tree.GitDir), root):
		return proto.Errorf(proto.CodeNotWriter, "the link from %s to its repository, the file .git, is missing or damaged", root).WithHint("Repair it:  %s", repair)
	}
	common, _ := os.ReadFile(filepath.Join(tree.CommonDir, "config"))
	own, _ := os.ReadFile(filepath.Join(tree.GitDir, "config.worktree"))
	settings := strings.Join(strings.Fields(strings.ToLower(string(common)+string(own))), "")
	if !strings.Contains(settings, "worktree=") && strings.Count(settings, "bare") == strings.Count(settings, "bare=false") {
		return nil
	}
	top, err := NewCommand(root, "rev-parse", "--show-toplevel").Line(ctx)
	if ctx.Err() != nil || err == nil && project.SameFile(top, root) {
		return nil
	}
	return proto.Errorf(proto.CodeNotWriter, "git no longer takes %s for a worktree, because core.bare or core.worktree has changed", root).
		WithHint("See where that is set, and unset it:  git -C %s config --show-origin --get-regexp 'core.(bare|worktree)'", display.ShellWord(root))
}
