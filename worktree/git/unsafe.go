package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
)

// RemovalBlockers returns the reasons why removing the worktree at root, and its branch,
// would lose work. Commits are safe once base has their changes, by a merge, a
// rebase or a squash. Ignored files count too, unless they can be made again: those
// that set-up left and nobody changed, and those that match a disposable pattern.
//
// If root is gone, only its commits are judged. Its repository is then looked
// for around root and at the current directory; not finding it is an error.
func RemovalBlockers(ctx context.Context, root, base string, disposable []string) ([]string, error) {
	tree, err := worktreeAt(root)
	intact := err == nil
	if !intact {
		if tree, err = formerWorktree(root); err != nil {
			return nil, err
		}
	}
	entry, err := listed(ctx, folderOf(tree), root)
	if err != nil {
		return nil, err
	}
	var r reasons
	if entry.Main {
		r = append(r, "it is the main worktree")
	}
	if entry.Locked && !entry.LockedByBaton() {
		r = append(r, "locked by git worktree lock")
	}
	if intact {
		err = r.addFiles(ctx, tree, disposable)
	} else if !entry.Missing {
		r = append(r, "its .git file is gone, so its files cannot be checked")
	}
	if err == nil {
		err = r.addCommits(ctx, tree, entry, base)
	}
	if err == nil {
		err = r.addSubmoduleCommits(ctx, tree)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// FileBlockers is the part of Unsafe that holds for a removal which keeps the branch.
func FileBlockers(ctx context.Context, root string, disposable []string) ([]string, error) {
	tree, err := worktreeAt(root)
	if err != nil {
		return nil, err
	}
	var r reasons
	err = r.addFiles(ctx, tree, disposable)
	return r, err
}

// Unmerged counts the commits of head whose changes have not reached base, by a
// merge, a rebase or a squash. An empty head has none.
func Unmerged(ctx context.Context, dir, base string, head proto.CommitID) (count int, err error) {
	tree, err := project.Locate(dir)
	if err != nil || head == "" {
		return 0, err
	}
	target, err := resolveBase(ctx, tree, base)
	if err != nil {
		return 0, err
	}
	count, _, err = unmerged(ctx, folderOf(tree), target, head)
	return count, err
}

// formerWorktree finds the repository that still has a record of root. Worktrees
// lie inside their repository's checkout, beside it, or in a folder beside it.
func formerWorktree(root string) (project.Tree, error) {
	root, err := project.Resolve(root)
	if err != nil {
		return project.Tree{}, err
	}
	parent := filepath.Dir(root)
	places := []string{parent, "."}
	for _, folder := range []string{parent, filepath.Dir(parent), filepath.Dir(filepath.Dir(parent))} {
		places = append(places, subfolders(folder)...)
	}
	for _, place := range places {
		near, err := project.Locate(place)
		if err != nil {
			continue
		}
		for _, gitDir := range subfolders(filepath.Join(near.CommonDir, "worktrees")) {
			content, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
			dotGit := strings.TrimRight(string(content), "\r\n")
			if !filepath.IsAbs(dotGit) {
				dotGit = filepath.Join(gitDir, dotGit)
			}
			if recorded, _ := project.Resolve(filepath.Dir(dotGit)); recorded == root {
				return project.Tree{GitDir: gitDir, CommonDir: near.CommonDir}, nil
			}
		}
	}
	return project.Tree{}, proto.Errorf(proto.CodeNotFound, "cannot find a repository that has %s as a worktree", root).
		WithHint("List the worktrees:  git worktree list")
}

func subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// reasons collects why a worktree must stay.
type reasons []string

func (r *reasons) add(kind string, paths []string) {
	if len(paths) > 0 {
		*r = append(*r, kind+": "+pathspecs(union(paths)))
	}
}

func (r *reasons) addCommits(ctx context.Context, tree project.Tree, entry Worktree, base string) error {
	if entry.Head == "" {
		return nil
	}
	if entry.Branch == "" {
		count, err := countCommits(ctx, folderOf(tree), string(entry.Head), "--not", "--branches", "--tags", "--remotes")
		if count == 0 {
			return err
		}
	}
	target, err := resolveBase(ctx, tree, base)
	if err != nil {
		return err
	}
	count, files, err := unmerged(ctx, folderOf(tree), target, entry.Head)
	if count == 0 || err != nil {
		return err
	}
	reason := fmt.Sprintf("unmerged: %s on %s that %s lacks", display.Count(count, "commit"), entry.Branch, base)
	if entry.Branch == "" {
		reason = fmt.Sprintf("detached at a new commit, %.12s, that is on no branch", entry.Head)
	}
	if len(files) > 0 {
		reason += " (" + pathspecs(files) + ")"
	}
	*r = append(*r, reason)
	return nil
}

func (r *reasons) addFiles(ctx context.Context, tree project.Tree, disposable []string) error {
	if name := operation(tree.GitDir); name != "" {
		*r = append(*r, "a "+name+" is under way")
	}
	s, err := readStatus(ctx, tree.Root)
	if err != nil {
		return err
	}
	index, err := readIndex(ctx, tree.Root)
	if err != nil {
		return err
	}
	modified := s.paths(func(c change) bool { return c.staged || c.unstaged || c.conflicted })
	var nested []string
	for rel, entry := range index {
		if entry.mode == modeRepository {
			nested = append(nested, rel)
		} else if entry.unwatched && hasHiddenEdit(ctx, tree.Root, rel, entry) {
			modified = append(modified, rel)
		}
	}
	r.add("modified", modified)
	r.add("untracked", s.paths(func(c change) bool { return c.untracked }))
	r.add("uncommitted notes that Baton did not write", slices.DeleteFunc(s.notes, isDatedNote))

	ignored, err := ignoredFiles(ctx, tree.Root)
	if err != nil {
		return err
	}
	for _, rel := range ignored {
		if folder, isRepository := strings.CutSuffix(rel, "/"); isRepository {
			nested = append(nested, folder)
		}
	}
	if err := r.addIgnored(ctx, tree, ignored, disposable); err != nil {
		return err
	}
	for _, rel := range union(nested) {
		if err := r.addNested(ctx, tree, rel, disposable); err != nil {
			return err
		}
	}
	return nil
}

func hasHiddenEdit(ctx context.Context, root, rel string, entry indexEntry) bool {
	file, err := readDiskFile(root, rel)
	if err == nil && file.mode == "" {
		return false
	}
	if raw, err := file.version(entry.id); err == nil && raw.id == entry.id {
		return false
	}
	filtered, _ := newCommand(root, "hash-object", "--", rel).line(ctx)
	return filtered != entry.id
}

func (r *reasons) addIgnored(ctx context.Context, tree project.Tree, ignored, disposable []string) error {
	copied, err := copiedChecksums(tree.GitDir)
	if err != nil {
		return err
	}
	setUp, err := setUpStamps(tree.GitDir)
	if err != nil {
		return err
	}
	var remade []string
	if len(ignored) > 0 && len(disposable) > 0 {
		list := newCommand(tree.Root, "ls-files", "-z", "--others", "--ignored")
		for _, pattern := range disposable {
			list.args = append(list.args, "--exclude="+pattern)
		}
		if remade, err = list.records(ctx); err != nil {
			return err
		}
		slices.Sort(remade)
	}
	var changed, added []string
	for _, rel := range ignored {
		then, wasCopied := copied[rel]
		if _, listed := slices.BinarySearch(remade, rel); listed && !wasCopied || strings.HasSuffix(rel, "/") || isNoteCopy(rel) && isDatedNote(rel) {
			continue
		}
		if stamp, ok := stampOf(tree.Root, rel); ok && setUp[stamp] {
			continue
		}
		if !wasCopied {
			added = append(added, rel)
		} else if now, err := checksum(tree.Root, rel); err != nil || now != then {
			changed = append(changed, rel)
		}
	}
	r.add("ignored, but changed since it was copied", changed)
	r.add("ignored, but not disposable", added)
	return nil
}

// addNested judges a submodule or an ignored repository inside the worktree.
func (r *reasons) addNested(ctx context.Context, outer project.Tree, rel string, disposable []string) error {
	root := filepath.Join(outer.Root, rel)
	inner, err := worktreeAt(root)
	if err != nil {
		// Git status does not look into a submodule that is not checked out.
		if entries, _ := os.ReadDir(root); len(entries) > 0 {
			r.add("files in a submodule that is not checked out", []string{rel})
		}
		return nil
	}
	if inner.CommonDir == outer.CommonDir {
		r.add("another worktree lies inside", []string{rel})
		return nil
	}
	var within reasons
	if err := within.addFiles(ctx, inner, disposable); err != nil {
		return err
	}
	// A submodule's commits are kept outside its folder, and judged there.
	if strings.HasPrefix(inner.GitDir, root+"/") {
		if count, err := localCommits(ctx, inner.GitDir); err != nil {
			return err
		} else if count > 0 {
			within = append(within, display.Count(count, "commit")+" on no remote")
		}
		if err := within.addSubmoduleCommits(ctx, inner); err != nil {
			return err
		}
	}
	for _, reason := range within {
		*r = append(*r, fmt.Sprintf("nested repository %s: %s", pathspecs([]string{rel}), reason))
	}
	return nil
}

// addSubmoduleCommits judges the repositories that git keeps for this worktree's
// submodules. They go with it, whether or not they are checked out.
func (r *reasons) addSubmoduleCommits(ctx context.Context, tree project.Tree) error {
	modules := filepath.Join(tree.GitDir, "modules")
	if !exists(modules) {
		return nil
	}
	return filepath.WalkDir(modules, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(filepath.Join(dir, "HEAD")) || !exists(filepath.Join(dir, "objects")) {
			return err
		}
		count, err := localCommits(ctx, dir)
		if err != nil {
			return err
		}
		if count > 0 {
			name := pathspecs([]string{strings.TrimPrefix(dir, modules+"/")})
			*r = append(*r, fmt.Sprintf("submodule %s: %s on no remote", name, display.Count(count, "commit")))
		}
		if err := r.addSubmoduleCommits(ctx, project.Tree{GitDir: dir}); err != nil {
			return err
		}
		return fs.SkipDir
	})
}

// localCommits counts the commits, stashes included, that are on no remote.
// Tags are left out: a fetched one looks the same as one made here.
func localCommits(ctx context.Context, gitDir string) (int, error) {
	out, err := newCommand(gitDir, "--git-dir=.", "--work-tree=.", "rev-list", "--exclude=refs/tags/*", "--all", "--not", "--remotes", "--").line(ctx)
	return len(strings.Fields(out)), err
}
