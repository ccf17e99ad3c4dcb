package git

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/proto"
)

// maxListed bounds each list in the evidence.
const maxListed = 500

// Gathering says what Gather does besides looking.
type Gathering struct {
	// Since is the head at which the session began. Without it, no commits are listed.
	Since proto.CommitID
	// SaveAs is the full ref under refs/baton/ that keeps any uncommitted work,
	// or "" not to save.
	SaveAs string
	// Replace makes the save take the place of the ref's earlier one, which is
	// otherwise kept as its parent.
	Replace bool
}

// Gather describes a worktree, all but Symbols and Overlaps. What goes wrong
// becomes a warning.
//
// Saving touches no index, branch or file. The saved commit's tree is the head's
// with each uncommitted file as raw bytes; its parents are the head, a commit of
// the index, and the ref's earlier commit if that held something else. Files
// over 50 MiB and nested repositories are listed as skipped.
func Gather(ctx context.Context, root string, g Gathering, now time.Time) proto.Evidence {
	e := proto.Evidence{At: now, Worktree: root, Since: g.Since, OS: runtime.GOOS, Project: projectKinds(root)}
	warn := func(problem string, err error) {
		if err != nil {
			e.Warnings = append(e.Warnings, problem+": "+proto.OneLine(err.Error(), 500))
		}
	}
	tree, err := worktreeAt(root)
	if err != nil {
		warn("the worktree could not be read, and nothing was saved", err)
		return e
	}
	e.Head, e.Operation = Head(tree), operation(tree.GitDir)

	var tasks sync.WaitGroup
	var historyErr, unpushedErr, fingerprintErr, saveErr error
	tasks.Go(func() {
		e.Commits, e.Committed, historyErr = history(ctx, root, g.Since, e.Head)
		e.Unpushed, unpushedErr = unpushed(ctx, root, e.Head)
	})
	s, err := readStatus(ctx, root)
	if err == nil {
		tasks.Go(func() { e.Fingerprint, fingerprintErr = contentTree(ctx, tree, s.changes, forFingerprint) })
		if g.SaveAs != "" && len(s.changes) > 0 {
			e.Saved, saveErr = save(ctx, tree, s, g.SaveAs, g.Replace, now)
		}
	}
	tasks.Wait()
	warn("uncommitted work could not be listed or saved", err)
	warn("uncommitted work could not be saved", saveErr)
	warn("the session's commits could not be listed", historyErr)
	warn("unpushed commits could not be counted", unpushedErr)
	warn("the files could not be fingerprinted", fingerprintErr)

	e.Branch = s.branch
	e.Commits = capped(e.Commits, &e.Omitted)
	e.Committed = capped(e.Committed, &e.Omitted)
	e.Staged = capped(s.paths(func(c change) bool { return c.staged }), &e.Omitted)
	e.Unstaged = capped(s.paths(func(c change) bool { return c.unstaged }), &e.Omitted)
	e.Untracked = capped(s.paths(func(c change) bool { return c.untracked }), &e.Omitted)
	e.Conflicted = capped(s.paths(func(c change) bool { return c.conflicted }), &e.Omitted)
	if e.Saved != nil {
		e.Saved.Skipped = capped(e.Saved.Skipped, &e.Omitted)
	}
	return e
}

func capped[T any](list []T, omitted *int) []T {
	kept := min(len(list), maxListed)
	*omitted += len(list) - kept
	return list[:kept]
}

// history lists the commits after since, newest first, and their files.
func history(ctx context.Context, root string, since, head proto.CommitID) (commits []proto.Commit, files []string, err error) {
	if since == "" || head == "" || since == head {
		return nil, nil, nil
	}
	records, err := git(root, "log", "-z", "--format=%H %s", "--raw", "--root", "--no-renames", "--no-color", "--no-notes",
		"--ignore-submodules=none", "--end-of-options", string(since+".."+head), "--").records(ctx)
	for i := 0; i < len(records); i++ {
		record := strings.TrimPrefix(records[i], "\n")
		if id, subject, _ := strings.Cut(record, " "); isObjectID(id) {
			commits = append(commits, proto.Commit{ID: proto.CommitID(id), Subject: proto.OneLine(subject, 200)})
		} else if strings.HasPrefix(record, ":") && i+1 < len(records) {
			i++
			files = append(files, records[i])
		}
	}
	return commits, union(slices.DeleteFunc(files, isNoteCopy)), err
}

func unpushed(ctx context.Context, root string, head proto.CommitID) (int, error) {
	if head == "" {
		return 0, nil
	}
	if remotes, err := git(root, "remote").line(ctx); remotes == "" {
		return 0, err
	}
	return countCommits(ctx, root, string(head), "--not", "--remotes")
}

// projectKinds names the toolchains whose manifests lie at the root.
func projectKinds(root string) []string {
	var kinds []string
	for _, sign := range []struct{ file, kind string }{
		{"go.mod", "Go"}, {"package.json", "Node.js"}, {"tsconfig.json", "TypeScript"}, {"deno.json", "Deno"},
		{"Cargo.toml", "Rust"}, {"pyproject.toml", "Python"}, {"setup.py", "Python"}, {"requirements.txt", "Python"},
		{"pom.xml", "Maven"}, {"build.gradle", "Gradle"}, {"build.gradle.kts", "Gradle"}, {"Gemfile", "Ruby"},
		{"composer.json", "PHP"}, {"mix.exs", "Elixir"}, {"Package.swift", "Swift"}, {"pubspec.yaml", "Dart"},
		{"CMakeLists.txt", "CMake"}, {"Makefile", "Make"},
	} {
		if exists(filepath.Join(root, sign.file)) {
			kinds = append(kinds, sign.kind)
		}
	}
	return slices.Compact(kinds)
}
