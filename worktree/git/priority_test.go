package git_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/internal/gittest"
)

func TestABackgroundCommandGivesWay(t *testing.T) {
	t.Parallel()
	// The alias prints the niceness of its parent, git, once that has been set.
	const alias = `alias.niceness=!for _ in $(seq 500); do n=$(ps -o nice= -p $PPID); [ "$n" -ge 15 ] && break; sleep 0.01; done; echo $n`
	printed, err := git.NewCommand(gittest.EmptyRepo(t).Root, "niceness").WithSettings(alias).Line(git.InBackground(t.Context()))
	require.NoError(t, err)
	niceness, err := strconv.Atoi(printed)
	require.NoError(t, err)
	require.GreaterOrEqual(t, niceness, 15)
}
