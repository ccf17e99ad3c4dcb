package cli_test

import (
	"cmp"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
)

// A kill comes from git's own hooks and the check, which run at each step of a landing.
func TestAKilledLandingLeavesTheBaseAsItWasOrLanded(t *testing.T) {
	t.Parallel()
	// Git has a process group of its own.
	const kill = `kill -9 -"$(cat "$HOME/pid")" 0`
	for step, place := range map[string]struct{ hook, condition string }{
		"while merging":             {"pre-merge-commit", "true"},
		"while checking":            {},
		"after the files are moved": {"reference-transaction", `test $1 = prepared && grep -q refs/heads/main`},
		"after the branch is moved": {"reference-transaction", `test $1 = committed && grep -q refs/heads/main`},
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			r := batontest.NewRepo(t)
			r.Baton("run", "a", "--worktree", "--", "sh", "-c", "echo a >a.txt && echo a >>README.md && git add -A && git commit -qm A")
			before, check := r.Git("rev-parse", "main"), `git rev-parse HEAD >>"$HOME/checked"`
			hook, killing := r.Path(".git/hooks/"+cmp.Or(place.hook, "none")), check
			require.NoError(t, os.Chmod(r.Write(hook, "#!/bin/sh\nif "+place.condition+"; then "+kill+"; fi\n"), 0o755))
			if place.hook == "" {
				killing = kill
			}
			landing := r.Command("sh", "-c", `echo $$ >"$HOME/pid"; exec baton land a --check "$0"`, killing)
			landing.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			require.ErrorContains(t, landing.Run(), "killed")
			assert.Contains(t, before+r.In(r.Home).Read("checked"), r.Git("rev-parse", "main"))

			require.NoError(t, os.Remove(hook))
			r.Baton("land", "a", "--check", check)
			assert.Contains(t, r.In(r.Home).Read("checked"), r.Git("rev-parse", "main"))
			assert.Equal(t, "a\n", r.Read("a.txt"))
			assert.Empty(t, r.Git("status", "--porcelain"))
			assert.NotContains(t, r.Git("worktree", "list"), "\n")
		})
	}
}
