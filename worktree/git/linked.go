package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// LinkedTree is a worktree other than the main one, with the folder in which git keeps its index and head.
type LinkedTree struct{ Root, GitDir string }

// Linked lists a repository's linked worktrees without starting a process.
func Linked(commonDir string) []LinkedTree {
	var trees []LinkedTree
	for _, gitDir := range Subfolders(filepath.Join(commonDir, "worktrees")) {
		if root := CheckoutOf(gitDir); root != gitDir {
			trees = append(trees, LinkedTree{Root: root, GitDir: gitDir})
		}
	}
	return trees
}

// FindLinked returns git's record of the worktree at root, whose folder may be gone.
func FindLinked(commonDir, root string) (LinkedTree, bool) {
	if usual := filepath.Join(commonDir, "worktrees", filepath.Base(root)); CheckoutOf(usual) == root {
		return LinkedTree{Root: root, GitDir: usual}, true
	}
	for _, tree := range Linked(commonDir) {
		if tree.Root == root {
			return tree, true
		}
	}
	return LinkedTree{}, false
}

// Missing reports whether the tree's folder, or its link to the repository, is gone.
func (t LinkedTree) Missing() bool { return isMissing(filepath.Join(t.Root, ".git")) }

// Locked reports whether git worktree lock protects the tree.
func (t LinkedTree) Locked() bool { return !isMissing(filepath.Join(t.GitDir, "locked")) }

const (
	lockPrefix = "baton:"
	lockReason = lockPrefix + " an agent works here; see baton status"
)

// SetLocked does what git worktree lock and unlock do, without a process. It leaves a person's lock alone.
func (t LinkedTree) SetLocked(locked bool) error {
	file := filepath.Join(t.GitDir, "locked")
	reason, err := os.ReadFile(file)
	switch {
	case locked && errors.Is(err, fs.ErrNotExist):
		return os.WriteFile(file, []byte(lockReason+"\n"), 0o666)
	case !locked && strings.HasPrefix(string(reason), lockPrefix):
		return os.Remove(file)
	}
	return nil
}

// link makes the tree and git's record of it name each other.
func (t LinkedTree) link() error {
	dotGit := filepath.Join(t.Root, ".git")
	return errors.Join(os.WriteFile(dotGit, []byte("gitdir: "+t.GitDir+"\n"), 0o666),
		os.WriteFile(filepath.Join(t.GitDir, "gitdir"), []byte(dotGit+"\n"), 0o666))
}

// CheckoutOf returns the root of the worktree that a git folder belongs to, or else that folder.
func CheckoutOf(gitDir string) string {
	if filepath.Base(gitDir) == ".git" {
		return filepath.Dir(gitDir)
	}
	linked := project.LinkedRoot(gitDir)
	if linked == "" {
		return gitDir
	}
	root, _ := project.Resolve(linked)
	return cmp.Or(root, gitDir)
}

// AddedAt is when a linked worktree was made, and zero for the main one.
func AddedAt(tree project.Tree) time.Time {
	// Git writes this file once.
	info, err := os.Stat(filepath.Join(tree.GitDir, "commondir"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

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

// Relink repairs the links between a repository and the worktrees that lay in its
// main checkout, once that was moved or copied from another place. In a copy, git
// worktree repair would take the original's worktrees away from it.
func Relink(commonDir, from, to string) error {
	records, _ := os.ReadDir(filepath.Join(commonDir, "worktrees"))
	var failures []error
	for _, record := range records {
		gitDir := filepath.Join(commonDir, "worktrees", record.Name())
		inside, ok := strings.CutPrefix(project.LinkedRoot(gitDir), from+"/")
		root := filepath.Join(to, inside)
		if tree, err := project.Locate(root); !ok || err != nil || tree.Root != root || tree.GitDir != gitDir {
			continue
		}
		failures = append(failures, LinkedTree{Root: root, GitDir: gitDir}.link())
	}
	return errors.Join(failures...)
}
