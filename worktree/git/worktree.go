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

// Base returns the branch that work merges into: the main checkout's (or a bare
// repository's HEAD), else origin's default, main or master.
func Base(ctx context.Context, dir string) (string, error) {
	tree, err := project.Locate(dir)
	if err != nil {
		return "", err
	}
	target := func(ref string) string {
		name, _ := NewCommand(tree.CommonDir, "--git-dir=.", "symbolic-ref", "--quiet", ref).Line(ctx)
		return name
	}
	present := func(ref string) bool {
		id, _ := RefValue(ctx, tree, ref)
		return id != ""
	}
	short := func(ref string) string {
		return strings.TrimPrefix(strings.TrimPrefix(ref, BranchPrefix), "refs/remotes/")
	}
	current := cmp.Or(target("HEAD"), rebasedBranch(tree.CommonDir))
	if present(current) {
		return short(current), nil
	}
	origin := target("refs/remotes/origin/HEAD")
	local := BranchPrefix + strings.TrimPrefix(origin, "refs/remotes/origin/")
	for _, ref := range []string{local, origin, BranchPrefix + "main", BranchPrefix + "master"} {
		if present(ref) {
			return short(ref), nil
		}
	}
	if current != "" {
		return short(current), nil
	}
	return "", cmp.Or(ctx.Err(), error(proto.Errorf(proto.CodeNotFound, "cannot tell which branch work merges into").
		WithHint("Put the main checkout on that branch:  git switch BRANCH")))
}

// rebasedBranch returns the full ref of the branch that a rebase has detached.
func rebasedBranch(gitDir string) string {
	for _, folder := range []string{"rebase-merge", "rebase-apply"} {
		content, _ := os.ReadFile(filepath.Join(gitDir, folder, "head-name"))
		if ref := strings.TrimSpace(string(content)); ValidRef(ref) {
			return ref
		}
	}
	return ""
}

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
