package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/worktree/git"
)

func TestStagedLeavesOutWhatAnOctopusMergeBrings(t *testing.T) {
	root := t.TempDir()
	run := func(args ...string) {
		_, err := git.Run(t.Context(), root, append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
		require.NoError(t, err)
	}
	stage := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
		run("add", name)
	}
	run("init", "-b", "main")
	run("commit", "--allow-empty", "-m", "start")
	for _, branch := range []string{"one", "two", "three"} {
		run("checkout", "-b", branch, "main")
		stage(branch, branch)
		run("commit", "-m", branch)
	}
	run("merge", "--no-commit", "one", "two")
	stage("two", "my own change")

	changes, err := git.Staged(t.Context(), root, "")
	require.NoError(t, err)
	require.Len(t, changes, 1)
	require.Equal(t, "two", changes[0].Path)
	before, after, err := changes[0].Contents(t.Context(), root)
	require.NoError(t, err)
	require.Equal(t, []string{"two", "my own change"}, []string{string(before), string(after)})
}
