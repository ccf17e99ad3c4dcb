package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// Worktree is one checkout of a repository.
type Worktree struct {
	// Root is free of symlinks. Branch is empty on a detached head.
	Root, Branch string
	// Head is empty before the first commit.
	Head proto.CommitID
	// Main marks the checkout that owns the repository, and Missing one whose
	// folder is gone.
	Main, Missing, Locked bool
	// LockReason is the text that came with the lock, if any did.
	LockReason string
}

// LockedByBaton reports whether the tree has the lock that Baton holds for a writer, rather than a person's.
func (w Worktree) LockedByBaton() bool {
	return w.Locked && strings.HasPrefix(w.LockReason, lockPrefix)
}

// List returns the worktrees, the main one first. A bare repository is not one.
func List(ctx context.Context, dir string) ([]Worktree, error) {
	here, err := project.Locate(dir)
	if err != nil {
		return nil, err
	}
	records, err := NewCommand(here.CommonDir, "--git-dir=.", "worktree", "list", "--porcelain", "-z").Records(ctx)
	if err != nil {
		return nil, err
	}
	var trees []Worktree
	tree := Worktree{Main: true}
	for _, record := range records {
		switch key, value, _ := strings.Cut(record, " "); key {
		case "worktree":
			if tree.Root, err = project.Resolve(value); err != nil {
				return nil, err
			}
		case "HEAD":
			if strings.Trim(value, "0") != "" {
				tree.Head = proto.CommitID(value)
			}
		case "branch":
			tree.Branch = strings.TrimPrefix(value, BranchPrefix)
		case "locked":
			tree.Locked, tree.LockReason = true, value
		case "bare":
			tree.Root = ""
		case "":
			if tree.Root == here.CommonDir {
				tree.Root = separateCheckout(ctx, here)
			}
			if tree.Root != "" && (tree.Main || !belongsElsewhere(tree.Root, here)) {
				tree.Missing = isMissing(tree.Root)
				trees = append(trees, tree)
			}
			tree = Worktree{}
		}
	}
	return trees, nil
}

// belongsElsewhere reports whether root is a worktree of another repository. A
// copy of a repository still lists the worktrees of its original.
func belongsElsewhere(root string, here project.Tree) bool {
	there, err := project.Locate(root)
	return err == nil && there.Root == root && there.GitDir != there.CommonDir && !project.SameFile(there.CommonDir, here.CommonDir)
}

// separateCheckout finds the main checkout of a repository that is kept
// elsewhere, as a submodule's is. For these, git lists the repository instead.
func separateCheckout(ctx context.Context, here project.Tree) string {
	if here.GitDir == here.CommonDir && here.Root != "" {
		return here.Root
	}
	root, _ := NewCommand(here.CommonDir, "--git-dir=.", "config", "core.worktree").Line(ctx)
	if root == "" {
		return ""
	}
	if !filepath.IsAbs(root) {
		root = filepath.Join(here.CommonDir, root)
	}
	root, _ = project.Resolve(root)
	return root
}

func isMissing(root string) bool {
	_, err := os.Lstat(root)
	return errors.Is(err, fs.ErrNotExist)
}

// Remove deletes a worktree with whatever is in it: ask RemovalBlockers first. It refuses
// the main worktree, one that a person locked, and one whose head has moved since
// it was listed. The base branch is never deleted.
func Remove(ctx context.Context, dir string, tree Worktree, deleteBranch bool) error {
	here, err := project.Locate(dir)
	if err != nil {
		return err
	}
	now, err := listed(ctx, dir, tree.Root)
	switch {
	case err != nil:
		return err
	case now.Main:
		return proto.Errorf(proto.CodeRefused, "%s is the main worktree", tree.Root).WithHint("Name a linked worktree.")
	case now.Locked && !now.LockedByBaton():
		return proto.Errorf(proto.CodeRefused, "%s is locked", tree.Root).
			WithHint("Unlock it:  git worktree unlock %s", display.ShellWord(tree.Root))
	case tree.Head != "" && now.Head != tree.Head:
		return proto.Errorf(proto.CodeRefused, "%s has moved to another commit since it was checked", tree.Root).
			WithHint("Try again.")
	}
	// The second --force overrides Baton's own lock.
	if err := NewCommand(here.CommonDir, "--git-dir=.", "worktree", "remove", "--force", "--force", "--", now.Root).Run(ctx); err != nil {
		return err
	}
	if !deleteBranch || tree.Branch == "" || tree.Branch != now.Branch || now.Head == "" {
		return nil
	}
	if base, _ := Base(ctx, here.CommonDir); base == tree.Branch {
		return nil
	}
	return NewCommand(here.CommonDir, "--git-dir=.", "branch", "-D", "--", tree.Branch).Run(ctx)
}

// listed returns the entry that the repository at dir has for root.
func listed(ctx context.Context, dir, root string) (Worktree, error) {
	resolved, err := project.Resolve(root)
	if err != nil {
		return Worktree{}, err
	}
	trees, err := List(ctx, dir)
	if err != nil {
		return Worktree{}, err
	}
	for _, tree := range trees {
		if tree.Root == resolved {
			return tree, nil
		}
	}
	return Worktree{}, proto.Errorf(proto.CodeNotFound, "%s is not a worktree of this repository", root).
		WithHint("List the worktrees:  git worktree list")
}

// WorktreeAt locates the worktree whose top is root. It never settles for an
// enclosing one, as git would once the worktree is gone.
func WorktreeAt(root string) (project.Tree, error) {
	tree, err := project.Locate(root)
	if err != nil {
		return project.Tree{}, err
	}
	if resolved, err := project.Resolve(root); err != nil || resolved != tree.Root {
		return project.Tree{}, proto.Errorf(proto.CodeNotFound, "%s is not the top of a worktree", root).
			WithHint("List the worktrees:  git worktree list")
	}
	return tree, nil
}

// FolderOf is where git is run for tree. Its files come first, because git can
// be set not to work from inside a repository's own folder.
func FolderOf(tree project.Tree) string { return cmp.Or(tree.Root, tree.GitDir) }

// Intact reports whether root is the top of a worktree.
func Intact(root string) bool {
	_, err := WorktreeAt(root)
	return err == nil
}
