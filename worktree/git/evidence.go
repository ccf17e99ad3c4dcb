package git

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Each list in the evidence is bounded, so that all of it fits a journal record beside a note.
const (
	maxListed      = 500
	maxListedBytes = 24 << 10
)

// Gathering says what Gather does besides looking.
type Gathering struct {
	// Stint is whose work it is. Without its Since, no commits are listed.
	Stint
	// SaveAs is the full ref under refs/baton/ that keeps any uncommitted work,
	// or "" not to save.
	SaveAs string
}

// Gather describes a worktree, all but Symbols and Overlaps. What goes wrong becomes a warning.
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
	tasks.Go(func() { e.Unpushed, unpushedErr = unpushed(ctx, root, e.Head) })
	s, err := readStatus(ctx, root)
	if err == nil {
		tasks.Go(func() { historyErr = addHistory(ctx, tree, s, g.Stint, &e) })
		tasks.Go(func() { e.Fingerprint, fingerprintErr = fingerprint(ctx, tree, s) })
		if g.SaveAs != "" && len(s.changes) > 0 {
			e.Saved, saveErr = save(ctx, tree, s, g.SaveAs, now)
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

// capped returns a copy of the start of a list, and counts the rest.
func capped[T any](list []T, omitted *int) []T {
	kept, bytes := 0, 0
	for ; kept < min(len(list), maxListed); kept++ {
		encoded, _ := json.Marshal(list[kept]) // These are texts and structs of texts.
		if bytes += len(encoded); bytes > maxListedBytes {
			break
		}
	}
	*omitted += len(list) - kept
	return slices.Clone(list[:kept])
}

// addHistory lists the commits that the session made, newest first, and measures the agent's work.
func addHistory(ctx context.Context, tree project.Tree, s status, stint Stint, e *proto.Evidence) error {
	if stint.Since == "" && stint.From.IsZero() {
		return nil
	}
	log, err := madeHere(ctx, tree, stint.Held, stint.HeldFrom)
	if err != nil {
		return err
	}
	commits, err := commitsBetween(ctx, tree.Root, stint.Since, cmp.Or(stint.Until, s.head))
	if err != nil {
		return err
	}
	for _, commit := range commits {
		if log.has(commit.ID) {
			e.Commits, e.Committed = append(e.Commits, commit.Commit), slices.AppendSeq(e.Committed, maps.Keys(commit.files))
		}
	}
	if e.Committed = union(e.Committed); stint.From.IsZero() {
		return nil
	}
	work, err := ownWork(ctx, tree, s, stint, log, commits)
	if err == nil {
		e.Work = &work
	}
	return err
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
