package acceptance_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

func TestCheckAllowsNeitherAGlobNorTheRootOverAHardClaim(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.As(repo.Join("auth")).Baton("claim", "README.md", "--hard")

	glob := repo.Run("check", "*.md")
	require.Equal(t, 2, glob.Code)
	require.Contains(t, glob.Stderr, "is a glob")

	root := repo.Run("check", ".")
	require.Equal(t, 3, root.Code)
	require.Contains(t, root.Stderr, "baton claim ./ --hard")
}

func TestASpawnThatCannotStartGivesTheCause(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	script := repo.Write(filepath.Join(repo.Home, "agent.sh"), "#!/no/such/interpreter\n")
	repo.Configure(fmt.Sprintf("backoff = \"1h\"\n[launcher.broken]\ncommand = [%q]\n", script))
	result := repo.Run("spawn", "auth", "--launcher", "broken")
	require.Equal(t, 1, result.Code)
	require.Contains(t, result.Stderr, "agent.sh")
}

func TestTheLogOfAnUnknownAgentIsRefused(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Join("engineer")
	result := repo.Run("log", "--agent", "engineers")
	require.Equal(t, 2, result.Code)
	require.Contains(t, result.Stderr, "nearest name is engineer.")
	require.Empty(t, repo.Baton("log", "--agent", "engineer", "--kind", "task"))
	require.Empty(t, repo.Baton("log", "--agent", "operator", "--kind", "task"))
}

func TestABlankNextStepDoesNotReplaceACheckpoint(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	auth := repo.As(repo.Join("auth"))
	auth.Baton("checkpoint", "--next", "Rewrite the login form")
	require.Equal(t, 2, auth.Run("checkpoint", "--next", "  ").Code)
	require.Equal(t, 2, auth.Run("checkpoint", "--next", "None").Code)
	require.Contains(t, auth.Baton("brief"), "Rewrite the login form")
	for _, step := range []string{"Done: the cart. Add tax", "Status: fix it", "go test ./...", "None of the tests pass"} {
		auth.Baton("checkpoint", "--next", step)
		require.Contains(t, auth.Baton("brief"), step)
	}
}

func TestAChangeRightAfterAHardClaimIsNotDatedBeforeIt(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	auth := repo.As(repo.Join("auth"))
	for i := range 20 {
		var reply proto.ClaimReply
		file := fmt.Sprintf("%d.go", i)
		auth.JSON(&reply, "claim", file, "--hard")
		info, err := os.Stat(repo.Write(file, "package late\n"))
		require.NoError(t, err)
		require.False(t, info.ModTime().Before(reply.Claims[0].Since))
	}
}
