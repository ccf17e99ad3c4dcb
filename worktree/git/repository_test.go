package git_test

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// awkwardConfig is the user's configuration for every call under test.
const awkwardConfig = `
[user]
	useConfigOnly = true
[color]
	ui = always
	diff = always
	status = always
[status]
	showUntrackedFiles = no
	renames = copies
	showStash = true
[diff]
	external = false
	ignoreSubmodules = all
	orderFile = /nonexistent
	renames = copies
[log]
	showSignature = true
	showRoot = false
	decorate = full
[format]
	pretty = fuller
[commit]
	gpgSign = true
[gpg]
	program = false
[core]
	safecrlf = true
	abbrev = 5
[i18n]
	logOutputEncoding = UTF-16
[submodule]
	recurse = true
`

// TestMain runs every test as if from a git hook of another repository, for a
// user with awkward settings and no identity.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "baton-git-test-")
	if err == nil {
		err = os.WriteFile(filepath.Join(home, "config"), []byte(awkwardConfig), 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_GLOBAL": home + "/config", "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_DIR": home + "/other", "GIT_INDEX_FILE": home + "/other/index", "GIT_WORK_TREE": home,
		"GIT_OBJECT_DIRECTORY": home + "/other/objects", "GIT_GLOB_PATHSPECS": "1",
	} {
		os.Setenv(name, value)
	}
	code := m.Run()
	os.RemoveAll(home)
	os.Exit(code)
}

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

const (
	savedRef = "refs/baton/saved/auth/1"
	oddName  = "odd \"name\"\n\\[é]*.txt"
)

// repo is a worktree that a test arranges with plain git.
type repo struct {
	t    testing.TB
	root string
}

func scratch(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func emptyRepo(t testing.TB, options ...string) repo {
	r := repo{t, filepath.Join(scratch(t), "my project")}
	require.NoError(t, os.Mkdir(r.root, 0o755))
	r.git(append([]string{"init", "-q", "-b", "main", "--template="}, options...)...)
	return r
}

func newRepo(t testing.TB, options ...string) repo {
	r := emptyRepo(t, options...)
	r.commit("a.txt", lines("a"), "b.txt", lines("b"), "dir/c.txt", lines("c"), ".gitignore", ".env*\n*.log\nbuild/\nlocal/\n")
	return r
}

func lines(word string) string {
	var text strings.Builder
	for i := range 12 {
		fmt.Fprintf(&text, "%s line %d\n", word, i)
	}
	return text.String()
}

func (r repo) try(args ...string) (string, error) {
	process := exec.Command("git", append([]string{"-c", "protocol.file.allow=always", "-c", "maintenance.auto=false", "-c", "core.fsync=none"}, args...)...)
	process.Dir = r.root
	process.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com"}
	out, err := process.CombinedOutput()
	return string(out), err
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	out, err := r.try(args...)
	require.NoError(r.t, err, "git %v: %s", args, out)
	return strings.TrimSpace(out)
}

// stops runs a command that must stop at a conflict.
func (r repo) stops(args ...string) {
	r.t.Helper()
	out, _ := r.try(args...)
	require.Contains(r.t, out, "CONFLICT")
}

func (r repo) path(rel string) string { return filepath.Join(r.root, rel) }
func (r repo) at(rel string) repo     { return repo{r.t, r.path(rel)} }
func (r repo) head() proto.CommitID   { return proto.CommitID(r.git("rev-parse", "HEAD")) }
func (r repo) remove(rel string)      { require.NoError(r.t, os.RemoveAll(r.path(rel))) }

func (r repo) link(rel, target string) { require.NoError(r.t, os.Symlink(target, r.path(rel))) }

// write takes paths and contents in turn.
func (r repo) write(files ...string) {
	for ; len(files) > 0; files = files[2:] {
		require.NoError(r.t, os.MkdirAll(filepath.Dir(r.path(files[0])), 0o755))
		require.NoError(r.t, os.WriteFile(r.path(files[0]), []byte(files[1]), 0o644))
	}
}

func (r repo) read(rel string) string {
	content, err := os.ReadFile(r.path(rel))
	require.NoError(r.t, err)
	return string(content)
}

func (r repo) commit(files ...string) proto.CommitID {
	r.write(files...)
	r.git("add", "-A")
	r.git("commit", "-q", "--allow-empty", "-m", "Change "+filepath.Base(r.root))
	return r.head()
}

func (r repo) tree() project.Tree {
	tree, err := project.Locate(r.root)
	require.NoError(r.t, err)
	return tree
}

// worktree adds one beside the repository.
func (r repo) worktree(branch string) repo {
	tree := r.at("../trees/" + branch)
	_, err := git.Add(r.t.Context(), r.root, tree.root, branch, "")
	require.NoError(r.t, err)
	return tree
}

func (r repo) addSubmodule(rel string) {
	r.git("submodule", "add", "-q", newRepo(r.t).root, rel)
	r.commit()
}

func (r repo) save() proto.Evidence {
	r.t.Helper()
	e := git.Gather(r.t.Context(), r.root, git.Gathering{SaveAs: savedRef}, noon)
	require.Empty(r.t, e.Warnings)
	return e
}

// files describes each working file: its kind and its bytes.
func (r repo) files() map[string]string {
	files := map[string]string{}
	require.NoError(r.t, filepath.WalkDir(r.root, func(name string, entry fs.DirEntry, err error) error {
		require.NoError(r.t, err)
		rel, _ := filepath.Rel(r.root, name)
		info, err := entry.Info()
		switch {
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git" || entry.IsDir():
		case entry.Type() == fs.ModeSymlink:
			target, _ := os.Readlink(name)
			files[rel] = "-> " + target
		default:
			files[rel] = fmt.Sprint(info.Mode()&0o100, r.read(rel))
		}
		return err
	}))
	return files
}

// untouched fails unless action leaves the files, the index and the branches as they were.
func (r repo) untouched(action func()) {
	r.t.Helper()
	state := func() []any {
		index, _ := os.ReadFile(filepath.Join(r.tree().GitDir, "index"))
		return []any{r.files(), index, r.git("for-each-ref", "refs/heads")}
	}
	before := state()
	action()
	require.Equal(r.t, before, state())
}

func requireCode(t testing.TB, code proto.Code, err error) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, code, proto.AsError(err).Code, err)
	require.NotEmpty(t, proto.AsError(err).Hint)
}
