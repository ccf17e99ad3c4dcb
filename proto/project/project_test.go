package project_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

func TestEveryWayIntoAProjectFindsOneDataFolder(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, args := range [][]string{
		{"init", "-q", "my shop"},
		{"-C", "my shop", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "first"},
		{"-C", "my shop", "worktree", "add", "-q", "../side"},
		{"init", "-q", "--bare", "bare.git"},
	} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = top, []string{"HOME=" + top, "PATH=" + os.Getenv("PATH")}
		output, err := git.CombinedOutput()
		require.NoError(t, err, string(output))
	}
	require.NoError(t, os.Symlink("side", filepath.Join(top, "link")))

	for path, root := range map[string]string{"my shop": "my shop", "my shop/.git/refs": "my shop", "side/not/yet": "side", "link/new.go": "side"} {
		tree, err := project.Locate(filepath.Join(top, path))
		require.NoError(t, err)
		require.Equal(t, filepath.Join(top, root), tree.Root)
		require.Equal(t, filepath.Join(top, "my shop/.git/baton"), tree.DataDir())
	}
	bare, err := project.Locate(filepath.Join(top, "bare.git"))
	require.NoError(t, err)
	require.Empty(t, bare.Root)
	_, err = project.Locate(top)
	require.True(t, proto.HasCode(err, proto.CodeInvalid))
}

func ExampleTree_DataDir() {
	fmt.Println(project.Tree{CommonDir: "/shop/.git"}.DataDir())
	// Output: /shop/.git/baton
}
