package git

import (
	"context"
	"path/filepath"
	"slices"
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
	out, err := NewCommand(dir, args...).withEnv("LC_ALL=C").withPatterns().Output(ctx)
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
	changes, err := NewCommand(dir, args...).withPatterns().Line(ctx)
	return changes != "", err
}

// Files lists the files under some pathspecs that git tracks or would, as absolute paths.
func Files(ctx context.Context, dir string, pathspecs ...string) []string {
	args := append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, pathspecs...)
	return inFolder(ctx, dir, NewCommand(dir, args...).withPatterns())
}

// EndingIn lists the files under dir whose path ends in a text.
func EndingIn(ctx context.Context, dir, end string) []string {
	return Files(ctx, dir, "*"+strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(end))
}

// Differing lists the files under some pathspecs that differ from a commit, or from the index if that is "".
func Differing(ctx context.Context, dir, commit string, pathspecs []string) []string {
	args := []string{"diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--relative", "--end-of-options"}
	if commit != "" {
		args = append(args, commit)
	}
	return inFolder(ctx, dir, NewCommand(dir, slices.Concat(args, []string{"--"}, pathspecs)...).withPatterns())
}

func inFolder(ctx context.Context, dir string, list Command) []string {
	paths, _ := list.Records(ctx)
	for i, rel := range paths {
		paths[i] = filepath.Join(dir, rel)
	}
	return paths
}

// Search runs a command that only lists files, with patterns in its pathspecs, and returns what it prints.
func Search(ctx context.Context, dir string, args ...string) string {
	printed, _ := NewCommand(dir, args...).withPatterns().Line(ctx) // It fails when nothing matches.
	return printed
}
