package radar_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/worktree/git"
)

func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// repo is a worktree that a test arranges with plain git.
type repo struct {
	t    testing.TB
	root string
}

// newRepo commits files, given as a path and its content in turn.
func newRepo(t testing.TB, files ...string) repo {
	scratch, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := repo{t, filepath.Join(scratch, "main")}
	r.write(files...)
	r.git("init", "-b", "main")
	r.git("config", "gc.auto", "0")
	r.commit()
	return r
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	out, err := git.Run(r.t.Context(), r.root, args...)
	require.NoError(r.t, err)
	return out
}

func (r repo) path(name string) string { return filepath.Join(r.root, name) }

// write replaces whatever is in each file's way.
func (r repo) write(files ...string) {
	for ; len(files) > 0; files = files[2:] {
		for dir := filepath.Dir(files[0]); dir != "."; dir = filepath.Dir(dir) {
			if info, err := os.Lstat(r.path(dir)); err == nil && !info.IsDir() {
				r.remove(dir)
			}
		}
		r.remove(files[0])
		require.NoError(r.t, os.MkdirAll(filepath.Dir(r.path(files[0])), 0o755))
		require.NoError(r.t, os.WriteFile(r.path(files[0]), []byte(files[1]), 0o644))
	}
}

func (r repo) remove(name string) { require.NoError(r.t, os.RemoveAll(r.path(name))) }

func (r repo) commit(files ...string) {
	r.write(files...)
	r.git("add", "-A")
	r.git("commit", "--allow-empty", "-m", "Work in "+filepath.Base(r.root))
}

func (r repo) worktree(name string) repo {
	r.git("worktree", "add", "-b", name, r.path("../"+name))
	return repo{r.t, r.path("../" + name)}
}

func (r repo) scan(scanner *radar.Scanner) radar.Findings {
	findings, err := scanner.Scan(r.t.Context(), func(string) bool { return true })
	require.NoError(r.t, err)
	return findings
}

// lines is a file of ten lines, long enough for two edits not to touch.
func lines(word string) string {
	var text strings.Builder
	for i := range 10 {
		fmt.Fprintln(&text, word, "line", i)
	}
	return text.String()
}
