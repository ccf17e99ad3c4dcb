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
		if gitDir, ok := gitDirOf(dir); ok {
			return Tree{Root: dir, GitDir: gitDir, CommonDir: commonDirOf(gitDir)}, nil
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

func gitDirOf(root string) (string, bool) {
	dotGit := filepath.Join(root, ".git")
	info, err := os.Stat(dotGit)
	if err != nil {
		return "", false
	}
	if !info.IsDir() {
		dotGit = follow(dotGit, "gitdir: ")
	}
	gitDir, err := filepath.EvalSymlinks(dotGit)
	return gitDir, dotGit != "" && err == nil && exists(gitDir, "HEAD")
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
