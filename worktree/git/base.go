package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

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
