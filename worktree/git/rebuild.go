package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// Rebuild brings back a linked worktree whose folder, or link to the repository,
// was deleted. A branch that is gone too is made again at head. Files that are
// still in the folder, or were put there since, stay as they are.
func Rebuild(ctx context.Context, here project.Tree, root, branch string, head proto.CommitID) (err error) {
	// Once begun it is seen through, or half a worktree would be left.
	ctx = context.WithoutCancel(ctx)
	tree, recorded := FindLinked(here.CommonDir, root)
	if !recorded {
		if tree.GitDir, err = addRecord(ctx, here, filepath.Base(root), branch, head); err != nil {
			return err
		}
	}
	tree.Root = root
	if err := cmp.Or(os.MkdirAll(root, 0o777), tree.link()); err != nil {
		return err
	}
	rebuilt, err := WorktreeAt(root)
	if err != nil {
		return err
	}
	if Head(rebuilt) == "" && head != "" {
		// The record names a branch that is gone.
		if err := NewCommand(root, "update-ref", "HEAD", string(head)).Run(ctx); err != nil {
			return err
		}
	}
	if !Exists(filepath.Join(tree.GitDir, "index")) {
		if err := NewCommand(root, "read-tree", "HEAD").Run(ctx); err != nil {
			return err
		}
	}
	missing, err := NewCommand(root, "ls-files", "-z", "--deleted").Records(ctx)
	if err == nil && len(missing) > 0 {
		err = NewCommand(root, "checkout-index", "--index", "-z", "--stdin").WithRecords(Union(missing)).Run(ctx)
	}
	if main := CheckoutOf(here.CommonDir); err == nil && main != here.CommonDir {
		_, err = prepareWorktree(ctx, main, root)
	}
	return err
}

// addRecord has git make its record of a worktree, for a folder that may not be empty.
func addRecord(ctx context.Context, here project.Tree, name, branch string, head proto.CommitID) (gitDir string, err error) {
	parent, err := os.MkdirTemp("", "baton-rebuild-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(parent)
	tip, err := RefValue(ctx, here, BranchPrefix+branch)
	if err != nil {
		return "", err
	}
	folder := filepath.Join(parent, name)
	var where []string
	switch {
	case tip != "":
		where = []string{"--", folder, branch}
	case head == "" || !CommitExists(ctx, FolderOf(here), string(head)):
		return "", proto.Errorf(proto.CodeNotFound, "neither its branch nor its last commit is in the repository any more").
			WithHint("Start again in a new worktree:  baton worktree new %s", display.ShellWord(name))
	case branch == "":
		where = []string{"--detach", "--", folder, string(head)}
	default:
		where = []string{"--no-track", "-b", branch, "--", folder, string(head)}
	}
	if err := NewCommand(FolderOf(here), append([]string{"worktree", "add", "--quiet", "--no-checkout"}, where...)...).Run(ctx); err != nil {
		return "", err
	}
	added, err := project.Locate(folder)
	return added.GitDir, err
}
