package acceptance_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

// The archive is unpacked in another place than it was made, so this is a move as well.
func TestARepositoryOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t).With("BATON_HOOK_TIMEOUT=1m")
	archive, err := filepath.Abs("testdata/format1.tar.gz")
	require.NoError(t, err)
	require.Zero(t, repo.Exec("sh", "-c", `rm -rf .git README.md && tar -xzf "$0"`, archive).Code)
	tree := repo.In(".agent/worktrees/auth")

	status := repo.Status()
	require.Len(t, status.Claims, 1)
	assert.Equal(t, []any{proto.Zone("src/"), proto.Hard, "moving to OAuth"}, []any{status.Claims[0].Zone, status.Claims[0].Mode, status.Claims[0].Why})
	assert.Equal(t, tree.Dir, status.Worktrees[0].Path)
	assert.Equal(t, "Write the release notes", status.Tasks[0].Goal)
	brief := repo.Baton("brief", "auth")
	for _, want := range []string{"Finish the form", "Keep the old cookie", "Tokens are opaque", "they rotate", "refs/baton/saved/auth/1-"} {
		assert.Contains(t, brief, want)
	}
	shown := repo.Baton("brief", "claude-1") + repo.Baton("log", "--json")
	assert.Contains(t, shown, "postgres://app:[secret removed]@db")
	assert.NotContains(t, shown, "opensesame")
	assert.Contains(t, repo.Baton("report"), "2 files")

	// The hooks that the release wrote, and a token that it issued.
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	require.NoError(t, json.Unmarshal([]byte(repo.Read(".claude/settings.local.json")), &settings))
	edit := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"new","cwd":%q,"tool_name":"Write","tool_input":{"file_path":"src/a.go"}}`, repo.Root)
	// With find in between, the hook does not take this process for its client.
	assert.Contains(t, repo.Input(edit).Exec("find", ".", "-prune", "-exec", "sh", "-c", settings.Hooks["PreToolUse"][0].Hooks[0].Command, ";").Stdout, "hard-claimed by auth")
	api := repo.As(proto.Token(strings.TrimSpace(repo.Read(".git/api.token"))))
	assert.Contains(t, api.Exec("git", "commit", "--allow-empty", "-m", "Mine").Stderr, "api joined read-only")

	tree.Git("reset", "--hard")
	tree.Git("clean", "-fd")
	tree.Baton("saved", "restore", savedRefs(repo)[0])
	assert.Equal(t, "M  src/a.go\n?? src/new.txt", tree.Git("status", "-s"))
	assert.Equal(t, "work\r\n", tree.Read("src/new.txt"))
	successor := tree.As(tree.Join("auth"))
	successor.Baton("accept", "The form is next")
	assert.Regexp(t, `(?s)Before the snapshot.*After the snapshot`, successor.Baton("inbox"))
}
