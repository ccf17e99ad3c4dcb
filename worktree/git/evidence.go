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

// truncated returns a copy of the start of a list, and counts the rest.
func truncated[T any](list []T, omitted *int) []T {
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
	if remotes, err := newCommand(root, "remote").line(ctx); remotes == "" {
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
