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
	tree, err := WorktreeAt(root)
	intact := err == nil
	if !intact {
		if tree, err = formerWorktree(root); err != nil {
			return nil, err
		}
	}
	entry, err := listed(ctx, FolderOf(tree), root)
	if err != nil {
		return nil, err
	}
	var r Blockers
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

// FileBlockers is the part of RemovalBlockers that holds for a removal which keeps the branch.
func FileBlockers(ctx context.Context, root string, disposable []string) ([]string, error) {
	tree, err := WorktreeAt(root)
	if err != nil {
		return nil, err
	}
	var r Blockers
	err = r.addFiles(ctx, tree, disposable)
	return r, err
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
		places = append(places, Subfolders(folder)...)
	}
	for _, place := range places {
		near, err := project.Locate(place)
		if err != nil {
			continue
		}
		if linked, found := FindLinked(near.CommonDir, root); found {
			return project.Tree{GitDir: linked.GitDir, CommonDir: near.CommonDir}, nil
		}
	}
	return project.Tree{}, proto.Errorf(proto.CodeNotFound, "cannot find a repository that has %s as a worktree", root).
		WithHint("List the worktrees:  git worktree list")
}

// Blockers collects why a worktree must stay.
type Blockers []string

// Add records one kind of blocker, if any path has it.
func (r *Blockers) Add(kind string, paths []string) {
	if len(paths) > 0 {
		*r = append(*r, kind+": "+Pathspecs(Union(paths)))
	}
}

func (r *Blockers) addCommits(ctx context.Context, tree project.Tree, entry Worktree, base string) error {
	if entry.Head == "" {
		return nil
	}
	if entry.Branch == "" {
		count, err := countCommits(ctx, FolderOf(tree), string(entry.Head), "--not", "--branches", "--tags", "--remotes")
		if count == 0 {
			return err
		}
	}
	target, err := resolveBase(ctx, tree, base)
	if err != nil {
		return err
	}
	count, files, err := unmerged(ctx, FolderOf(tree), target, entry.Head)
	if count == 0 || err != nil {
		return err
	}
	reason := fmt.Sprintf("unmerged: %s on %s that %s lacks", display.Count(count, "commit"), entry.Branch, base)
	if entry.Branch == "" {
		reason = fmt.Sprintf("detached at a new commit, %.12s, that is on no branch", entry.Head)
	}
	if len(files) > 0 {
		reason += " (" + Pathspecs(files) + ")"
	}
	*r = append(*r, reason)
	return nil
}

func (r *Blockers) addFiles(ctx context.Context, tree project.Tree, disposable []string) error {
	if name := Operation(tree.GitDir); name != "" {
		*r = append(*r, "a "+name+" is under way")
	}
	s, err := ReadStatus(ctx, tree.Root)
	if err != nil {
		return err
	}
	index, err := ReadIndex(ctx, tree.Root)
	if err != nil {
		return err
	}
	modified := s.Paths(func(c Change) bool { return c.Staged || c.Unstaged || c.Conflicted })
	var nested []string
	for rel, entry := range index {
		if entry.Mode == ModeRepository {
			nested = append(nested, rel)
		} else if entry.Unwatched && hasHiddenEdit(ctx, tree.Root, rel, entry) {
			modified = append(modified, rel)
		}
	}
	r.Add("modified", modified)
	r.Add("untracked", s.Paths(func(c Change) bool { return c.Untracked }))
	r.Add("uncommitted notes that Baton did not write", slices.DeleteFunc(s.notes, isDatedNote))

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
	for _, rel := range Union(nested) {
		if err := r.addNested(ctx, tree, rel, disposable); err != nil {
			return err
		}
	}
	return nil
}

func hasHiddenEdit(ctx context.Context, root, rel string, entry indexEntry) bool {
	file, err := ReadDiskFile(root, rel)
	if err == nil && file.Mode == "" {
		return false
	}
	if raw, err := file.Version(entry.ID); err == nil && raw.ID == entry.ID {
		return false
	}
	filtered, _ := NewCommand(root, "hash-object", "--", rel).Line(ctx)
	return filtered != entry.ID
}

func (r *Blockers) addIgnored(ctx context.Context, tree project.Tree, ignored, disposable []string) error {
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
		list := NewCommand(tree.Root, "ls-files", "-z", "--others", "--ignored")
		for _, pattern := range disposable {
			list.args = append(list.args, "--exclude="+pattern)
		}
		if remade, err = list.Records(ctx); err != nil {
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
	r.Add("ignored, but changed since it was copied", changed)
	r.Add("ignored, but not disposable", added)
	return nil
}

// addNested judges a submodule or an ignored repository inside the worktree.
func (r *Blockers) addNested(ctx context.Context, outer project.Tree, rel string, disposable []string) error {
	root := filepath.Join(outer.Root, rel)
	inner, err := WorktreeAt(root)
	if err != nil {
		// Git status does not look into a submodule that is not checked out.
		if entries, _ := os.ReadDir(root); len(entries) > 0 {
			r.Add("files in a submodule that is not checked out", []string{rel})
		}
		return nil
	}
	if inner.CommonDir == outer.CommonDir {
		r.Add("another worktree lies inside", []string{rel})
		return nil
	}
	var within Blockers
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
		*r = append(*r, fmt.Sprintf("nested repository %s: %s", Pathspecs([]string{rel}), reason))
	}
	return nil
}

// LocalSubmoduleCommits names the submodules of a worktree that have commits which are on no remote.
func LocalSubmoduleCommits(ctx context.Context, root string) (found Blockers, err error) {
	tree, err := WorktreeAt(root)
	if err == nil {
		err = found.addSubmoduleCommits(ctx, tree)
	}
	return found, err
}

// addSubmoduleCommits judges the repositories that git keeps for this worktree's
// submodules. They go with it, whether or not they are checked out.
func (r *Blockers) addSubmoduleCommits(ctx context.Context, tree project.Tree) error {
	modules := filepath.Join(tree.GitDir, "modules")
	if !Exists(modules) {
		return nil
	}
	return filepath.WalkDir(modules, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !Exists(filepath.Join(dir, "HEAD")) || !Exists(filepath.Join(dir, "objects")) {
			return err
		}
		count, err := localCommits(ctx, dir)
		if err != nil {
			return err
		}
		if count > 0 {
			name := Pathspecs([]string{strings.TrimPrefix(dir, modules+"/")})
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
	out, err := NewCommand(gitDir, "--git-dir=.", "--work-tree=.", "rev-list", "--exclude=refs/tags/*", "--all", "--not", "--remotes", "--").Line(ctx)
	return len(strings.Fields(out)), err
}
