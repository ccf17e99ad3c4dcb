package setup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
)

// theirHook says under which path it ran, and blocks when it is told to.
const theirHook = "#!/bin/sh -e\necho \"theirs ran as $0\" >&2\ntest -z \"$BLOCK\" || exit 42\n"

// installWithGuard runs init twice, and then makes the guard a script that exits with $GUARD.
func installWithGuard(t *testing.T, r *batontest.Repo) {
	r.Baton("init")
	require.NotContains(t, r.Baton("init"), "written")
	require.NoError(t, os.Remove(r.Path(".git/baton/bin/baton")))
	r.Write(".git/baton/bin/baton", "#!/bin/sh\necho guard ran >&2\nexit ${GUARD:-0}\n")
}

func commit(r *batontest.Repo) batontest.Result {
	return r.Exec("git", "commit", "-q", "--allow-empty", "-m", "try")
}

func TestTheirHooksAndOursBothRunAndBlock(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(r *batontest.Repo){
		"a shell script": func(r *batontest.Repo) { r.Write(".git/hooks/pre-commit", theirHook) },
		"another language": func(r *batontest.Repo) {
			r.Write(".git/hooks/pre-commit", "#!/usr/bin/awk -f\nBEGIN { print \"theirs ran as awk\" > \"/dev/stderr\"; if (ENVIRON[\"BLOCK\"]) exit 42 }\n")
		},
		"a link to a tracked file": func(r *batontest.Repo) {
			r.Write("scripts/check", theirHook)
			r.Commit("hooks")
			require.NoError(t, os.MkdirAll(r.Path(".git/hooks"), 0o755))
			require.NoError(t, os.Symlink("../../scripts/check", r.Path(".git/hooks/pre-commit")))
		},
		"husky": func(r *batontest.Repo) {
			r.Write(".husky/pre-commit", theirHook)
			r.Write(".husky/_/pre-commit", "#!/bin/sh\nsh -e \"$(dirname \"$(dirname \"$0\")\")/$(basename \"$0\")\"\n")
			r.Commit("hooks")
			r.Git("config", "core.hooksPath", ".husky/_")
		},
		"a global path": func(r *batontest.Repo) {
			r.In(r.Home).Write("my hooks/pre-commit", theirHook)
			r.Git("config", "--global", "core.hooksPath", "~/my hooks")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := batontest.NewRepo(t)
			arrange(r)
			side := r.In(filepath.Join(r.Home, "side"))
			r.Git("worktree", "add", "-q", side.Dir)
			alone, aloneAside := commit(r).Stderr, commit(side).Stderr
			require.Contains(t, alone, "theirs ran")
			config, hook := r.Read(".git/config"), r.Read(".git/hooks/pre-commit")

			installWithGuard(t, r)
			require.Empty(t, r.Git("status", "--porcelain"))
			require.Equal(t, "guard ran\n"+strings.ReplaceAll(alone, r.Root+"/", ""), strings.ReplaceAll(commit(r).Stderr, r.Root+"/", ""))
			require.Equal(t, "guard ran\n"+strings.ReplaceAll(aloneAside, r.Root+"/", ""), strings.ReplaceAll(commit(side).Stderr, r.Root+"/", ""))
			for variable, code := range map[string]int{"BLOCK=1": 1, "GUARD=3": 1, "GUARD=4": 1, "GUARD=2": 0} {
				require.Equal(t, code, commit(r.With(variable)).Code, variable)
			}

			r.Baton("init", "--remove")
			require.Equal(t, alone, commit(r).Stderr)
			require.Equal(t, config, r.Read(".git/config"))
			require.Equal(t, hook, r.Read(".git/hooks/pre-commit"))
		})
	}
}

func TestRemovalKeepsLaterEditsToOurHook(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	installWithGuard(t, r)
	r.Write(".git/hooks/pre-commit", r.Read(".git/hooks/pre-commit")+"make lint\n")
	r.Baton("init", "--remove")
	require.Equal(t, "#!/bin/sh\nmake lint\n", r.Read(".git/hooks/pre-commit"))
}

func TestForwardersFollowTheUser(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Git("config", "core.hooksPath", "first")
	installWithGuard(t, r)

	r.Write("second/commit-msg", "#!/bin/sh\necho changed > \"$1\"\n")
	r.Git("config", "core.hooksPath", "second")
	require.Equal(t, "guard ran\n", commit(r).Stderr)
	require.Equal(t, "changed", r.Git("log", "-1", "--format=%s"))

	// A moved repository loses the guard, but never the user's own hooks.
	moved := r.In(r.Root + " moved")
	require.NoError(t, os.Rename(r.Root, moved.Dir))
	defer func() { require.NoError(t, os.Rename(moved.Dir, r.Root)) }()
	require.Empty(t, commit(moved).Stderr)
	require.Equal(t, "changed", moved.Git("log", "-1", "--format=%s"))
	installWithGuard(t, moved)
	require.Equal(t, "guard ran\n", commit(moved).Stderr)
}

func TestInitDeclinesAHooksPathThatOutranksIt(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Git("config", "extensions.worktreeConfig", "true")
	r.Git("config", "--worktree", "core.hooksPath", "mine")
	config := r.Read(".git/config")
	result := r.Run("init")
	require.Equal(t, 1, result.Code)
	require.Contains(t, result.Stderr, "outranks")
	require.Equal(t, config, r.Read(".git/config"))
}
