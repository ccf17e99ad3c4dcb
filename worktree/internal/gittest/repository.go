// Package gittest makes real repositories for the tests of git and saved.
package gittest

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
	"github.com/baton/baton/worktree/saved"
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

// Main runs every test as if from a git hook of another repository, for a
// user with awkward settings and no identity.
func Main(m *testing.M) {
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

var Noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

const (
	SavedRef = "refs/baton/saved/auth/1"
	OddName  = "odd \"name\"\n\\[é]*.txt"
)

// Repo is a worktree that a test arranges with plain git.
type Repo struct {
	T    testing.TB
	Root string
}

func Scratch(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func EmptyRepo(t testing.TB, options ...string) Repo {
	r := Repo{t, filepath.Join(Scratch(t), "my project")}
	require.NoError(t, os.Mkdir(r.Root, 0o755))
	r.Git(append([]string{"init", "-q", "-b", "main", "--template="}, options...)...)
	return r
}

func NewRepo(t testing.TB, options ...string) Repo {
	r := EmptyRepo(t, options...)
	r.Commit("a.txt", Lines("a"), "b.txt", Lines("b"), "dir/c.txt", Lines("c"), ".gitignore", ".env*\n*.log\nbuild/\nlocal/\n")
	return r
}

func Lines(word string) string {
	var text strings.Builder
	for i := range 12 {
		fmt.Fprintf(&text, "%s line %d\n", word, i)
	}
	return text.String()
}

func (r Repo) Try(args ...string) (string, error) {
	process := exec.Command("git", append([]string{"-c", "protocol.file.allow=always", "-c", "maintenance.auto=false", "-c", "core.fsync=none"}, args...)...)
	process.Dir = r.Root
	process.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com"}
	out, err := process.CombinedOutput()
	return string(out), err
}

func (r Repo) Git(args ...string) string {
	r.T.Helper()
	out, err := r.Try(args...)
	require.NoError(r.T, err, "git %v: %s", args, out)
	return strings.TrimSpace(out)
}

// Stops runs a command that must stop at a conflict.
func (r Repo) Stops(args ...string) {
	r.T.Helper()
	out, _ := r.Try(args...)
	require.Contains(r.T, out, "CONFLICT")
}

func (r Repo) Path(rel string) string { return filepath.Join(r.Root, rel) }
func (r Repo) At(rel string) Repo     { return Repo{r.T, r.Path(rel)} }
func (r Repo) Head() proto.CommitID   { return proto.CommitID(r.Git("rev-parse", "HEAD")) }
func (r Repo) Remove(rel string)      { require.NoError(r.T, os.RemoveAll(r.Path(rel))) }

func (r Repo) Link(rel, target string) { require.NoError(r.T, os.Symlink(target, r.Path(rel))) }

// Write takes paths and contents in turn.
func (r Repo) Write(files ...string) {
	for ; len(files) > 0; files = files[2:] {
		require.NoError(r.T, os.MkdirAll(filepath.Dir(r.Path(files[0])), 0o755))
		require.NoError(r.T, os.WriteFile(r.Path(files[0]), []byte(files[1]), 0o644))
	}
}

func (r Repo) Read(rel string) string {
	content, err := os.ReadFile(r.Path(rel))
	require.NoError(r.T, err)
	return string(content)
}

func (r Repo) Commit(files ...string) proto.CommitID {
	r.Write(files...)
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", "Change "+filepath.Base(r.Root))
	return r.Head()
}

func (r Repo) Tree() project.Tree {
	tree, err := project.Locate(r.Root)
	require.NoError(r.T, err)
	return tree
}

// Worktree adds one beside the repository.
func (r Repo) Worktree(branch string) Repo {
	tree := r.At("../trees/" + branch)
	_, err := git.Add(r.T.Context(), r.Root, tree.Root, branch, "")
	require.NoError(r.T, err)
	return tree
}

func (r Repo) AddSubmodule(rel string) {
	r.Git("submodule", "add", "-q", NewRepo(r.T).Root, rel)
	r.Commit()
}

func (r Repo) Save() proto.Evidence {
	r.T.Helper()
	e := saved.Gather(r.T.Context(), r.Root, saved.Gathering{SaveAs: SavedRef}, Noon)
	require.Empty(r.T, e.Warnings)
	return e
}

// Files describes each working file: its kind and its bytes.
func (r Repo) Files() map[string]string {
	files := map[string]string{}
	require.NoError(r.T, filepath.WalkDir(r.Root, func(name string, entry fs.DirEntry, err error) error {
		require.NoError(r.T, err)
		rel, _ := filepath.Rel(r.Root, name)
		info, err := entry.Info()
		switch {
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git" || entry.IsDir():
		case entry.Type() == fs.ModeSymlink:
			target, _ := os.Readlink(name)
			files[rel] = "-> " + target
		default:
			files[rel] = fmt.Sprint(info.Mode()&0o100, r.Read(rel))
		}
		return err
	}))
	return files
}

// Untouched fails unless action leaves the files, the index and the branches as they were.
func (r Repo) Untouched(action func()) {
	r.T.Helper()
	state := func() []any {
		index, _ := os.ReadFile(filepath.Join(r.Tree().GitDir, "index"))
		return []any{r.Files(), index, r.Git("for-each-ref", "refs/heads")}
	}
	before := state()
	action()
	require.Equal(r.T, before, state())
}

func RequireCode(t testing.TB, code proto.Code, err error) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, code, proto.AsError(err).Code, err)
	require.NotEmpty(t, proto.AsError(err).Hint)
}
