// Package project finds the repository that a path belongs to, and the files
// through which a client reaches that repository's broker. It reads git's own
// pointer files and starts no process, because every hook call begins here.
package project

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
)

// Tree is one worktree of a project. Its paths are absolute and free of symlinks.
type Tree struct {
	// Root is empty when the path was inside a bare repository.
	Root      string
	GitDir    string
	CommonDir string
}

// DataDir is where Baton keeps the data that all the project's worktrees share.
func (t Tree) DataDir() string { return filepath.Join(t.CommonDir, "baton") }

// Locate finds the worktree that holds path, which need not exist yet.
func Locate(path string) (Tree, error) {
	start, err := Resolve(path)
	if err != nil {
		return Tree{}, err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if tree, ok := treeAt(dir); ok {
			return tree, nil
		}
		if filepath.Base(dir) != ".git" && isRepository(dir) {
			return Tree{GitDir: dir, CommonDir: dir}, nil
		}
		if dir == filepath.Dir(dir) {
			return Tree{}, proto.Errorf(proto.CodeInvalid, "%s is not in a git repository", start).
				WithHint("Change to your repository, or make one:  git init")
		}
	}
}

// Resolve makes path absolute and follows the symlinks in the part that exists.
func Resolve(path string) (string, error) {
	existing, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	for missing := ""; ; existing = filepath.Dir(existing) {
		resolved, err := filepath.EvalSymlinks(existing)
		if err == nil {
			return filepath.Join(resolved, missing), nil
		}
		if existing == filepath.Dir(existing) {
			return "", err
		}
		missing = filepath.Join(filepath.Base(existing), missing)
	}
}

// SameFile reports whether two paths spell the same file, which must exist.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil || a == b {
		return err == nil
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// treeAt returns the worktree whose top is root, if there is one.
func treeAt(root string) (Tree, bool) {
	gitDir := filepath.Join(root, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return Tree{}, false
	}
	if !info.IsDir() {
		if gitDir = follow(gitDir, "gitdir: "); gitDir == "" {
			return Tree{}, false
		}
		if tree, ok := carriedAlong(root, gitDir); ok {
			return tree, true
		}
	}
	if gitDir, err = filepath.EvalSymlinks(gitDir); err != nil || !exists(gitDir, "HEAD") {
		return Tree{}, false
	}
	return Tree{Root: root, GitDir: gitDir, CommonDir: commonDirOf(gitDir)}, true
}

// carriedAlong knows a linked worktree that was moved or copied together with
// the repository around it. Its link still names the repository's old place.
func carriedAlong(root, linked string) (Tree, bool) {
	if filepath.Base(filepath.Dir(linked)) != "worktrees" || SameFile(LinkedRoot(linked), root) || root == filepath.Dir(root) {
		return Tree{}, false
	}
	outer, err := Locate(filepath.Dir(root))
	if err != nil || outer.Root == "" {
		return Tree{}, false
	}
	gitDir := filepath.Join(outer.CommonDir, "worktrees", filepath.Base(linked))
	// The same way must have led from the old place to the tree.
	oldOuter := filepath.Dir(filepath.Dir(filepath.Dir(linked)))
	if SameFile(gitDir, linked) || LinkedRoot(gitDir) != oldOuter+strings.TrimPrefix(root, outer.Root) {
		return Tree{}, false
	}
	return Tree{Root: root, GitDir: gitDir, CommonDir: outer.CommonDir}, true
}

// LinkedRoot is where git's record of a linked worktree says that it lies, or "".
func LinkedRoot(gitDir string) string {
	if dotGit := follow(filepath.Join(gitDir, "gitdir"), ""); dotGit != "" {
		return filepath.Dir(dotGit)
	}
	return ""
}

func commonDirOf(gitDir string) string {
	if common := follow(filepath.Join(gitDir, "commondir"), ""); common != "" {
		if resolved, err := filepath.EvalSymlinks(common); err == nil {
			return resolved
		}
	}
	return gitDir
}

// follow reads a file that names another path, relative to the file's folder.
func follow(pointer, prefix string) string {
	content, err := os.ReadFile(pointer)
	target, ok := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), prefix)
	if err != nil || !ok {
		return ""
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(pointer), target)
}

func isRepository(dir string) bool {
	return exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs")
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
