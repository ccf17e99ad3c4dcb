package git

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Each list in the evidence is bounded, so that all of it fits a journal record beside a note.
const (
	maxListed      = 500
	maxListedBytes = 24 << 10
)

// Truncated returns a copy of the start of a list, and counts the rest.
func Truncated[T any](list []T, omitted *int) []T {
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

// AddHistory lists the commits that the session made, newest first, and measures the agent's work.
func AddHistory(ctx context.Context, tree project.Tree, s Status, tenure proto.Tenure, e *proto.Evidence) error {
	if tenure.Since == "" && tenure.From.IsZero() {
		return nil
	}
	log, err := madeHere(ctx, tree, tenure.Held, tenure.HeldFrom)
	if err != nil {
		return err
	}
	commits, err := commitsBetween(ctx, tree.Root, tenure.Since, cmp.Or(tenure.Until, s.Head))
	if err != nil {
		return err
	}
	for _, commit := range commits {
		if log.has(commit.ID) {
			e.Commits, e.Committed = append(e.Commits, commit.Commit), slices.AppendSeq(e.Committed, maps.Keys(commit.files))
		}
	}
	if e.Committed = Union(e.Committed); tenure.From.IsZero() {
		return nil
	}
	work, err := ownWork(ctx, tree, s, tenure, log, commits)
	if err == nil {
		e.Work = &work
	}
	return err
}

// Unpushed counts the commits that no remote has.
func Unpushed(ctx context.Context, root string, head proto.CommitID) (int, error) {
	if head == "" {
		return 0, nil
	}
	if remotes, err := NewCommand(root, "remote").Line(ctx); remotes == "" {
		return 0, err
	}
	return countCommits(ctx, root, string(head), "--not", "--remotes")
}

// ProjectKinds names the toolchains whose manifests lie at the root.
func ProjectKinds(root string) []string {
	var kinds []string
	for _, sign := range []struct{ file, kind string }{
		{"go.mod", "Go"}, {"package.json", "Node.js"}, {"tsconfig.json", "TypeScript"}, {"deno.json", "Deno"},
		{"Cargo.toml", "Rust"}, {"pyproject.toml", "Python"}, {"setup.py", "Python"}, {"requirements.txt", "Python"},
		{"pom.xml", "Maven"}, {"build.gradle", "Gradle"}, {"build.gradle.kts", "Gradle"}, {"Gemfile", "Ruby"},
		{"composer.json", "PHP"}, {"mix.exs", "Elixir"}, {"Package.swift", "Swift"}, {"pubspec.yaml", "Dart"},
		{"CMakeLists.txt", "CMake"}, {"Makefile", "Make"},
	} {
		if Exists(filepath.Join(root, sign.file)) {
			kinds = append(kinds, sign.kind)
		}
	}
	return slices.Compact(kinds)
}
