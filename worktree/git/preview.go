package git

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
)

// Clean holds the choices of a git clean with -f given twice.
type Clean struct {
	Folders, IgnoredToo, IgnoredOnly bool
	Excludes, Pathspecs              []string
}

// WouldClean lists the absolute paths that the clean would delete if it ran in dir.
func WouldClean(ctx context.Context, dir string, clean Clean) ([]string, error) {
	args := []string{"clean", "--dry-run", "-ff"}
	for flag, given := range map[string]bool{"-d": clean.Folders, "-x": clean.IgnoredToo, "-X": clean.IgnoredOnly} {
		if given {
			args = append(args, flag)
		}
	}
	for _, pattern := range clean.Excludes {
		args = append(args, "--exclude="+pattern)
	}
	args = append(append(args, "--"), clean.Pathspecs...)
	out, err := git(dir, args...).withEnv("LC_ALL=C", "GIT_LITERAL_PATHSPECS=0").output(ctx)
	// Git's paths begin at the real folder.
	dir, _ = filepath.EvalSymlinks(dir)
	var paths []string
	for line := range strings.Lines(string(out)) {
		if path, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove "); ok {
			if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
				path = unquoted
			}
			paths = append(paths, filepath.Join(dir, path))
		}
	}
	return paths, err
}

// WouldStash reports whether git stash would find anything to save if it ran in dir.
func WouldStash(ctx context.Context, dir string, untrackedToo bool, pathspecs []string) (bool, error) {
	untracked := "--untracked-files=no"
	if untrackedToo {
		untracked = "--untracked-files=normal"
	}
	args := append([]string{"status", "--porcelain", "--ignore-submodules=all", untracked, "--"}, pathspecs...)
	changes, err := git(dir, args...).withEnv("GIT_LITERAL_PATHSPECS=0").line(ctx)
	return changes != "", err
}
