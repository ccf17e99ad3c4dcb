package acceptance_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

func TestANoteWrittenInTheWorktreeIsNoProgress(t *testing.T) {
	t.Parallel()
	const script = `baton accept "I go on"
[ "$BATON_GENERATION" != 2 ] || echo real work >>README.md
echo "Next step: try idea $BATON_GENERATION" >note.md
baton handover note.md`
	repo := batontest.NewRepo(t)
	repo.Configure(fmt.Sprintf("[launcher.spins]\ncommand = [\"sh\", \"-c\", %q]\n", script))
	repo.Baton("spawn", "auth")
	repo.Await("the cap", func() bool { return repo.Agent("auth").State == proto.AgentParked })
	handover := repo.Status().Handovers[0]
	require.Contains(t, handover.Reason, "max_unchanged")
	require.Equal(t, 5, handover.From)
}

func TestAWorktreeThatWasDeletedByHandIsMadeAgain(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Baton("worktree", "new", "auth")
	require.NoError(t, os.RemoveAll(repo.Path(".agent/worktrees/auth")))
	repo.Baton("worktree", "new", "auth")
	require.Equal(t, "## agent/auth", repo.In(".agent/worktrees/auth").Git("status", "-sb"))
}
