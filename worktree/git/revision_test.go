package git_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/internal/gittest"
)

func TestRunShowsGitsMessageAndNeedsNoIdentity(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	_, err := git.Run(t.Context(), r.Root, "cat-file", "-p", "nowhere")
	gittest.RequireCode(t, proto.CodeFailed, err)
	assert.ErrorContains(t, err, "git cat-file: ")
	assert.ErrorContains(t, err, "nowhere")

	_, err = git.Run(t.Context(), r.Root, "commit", "--allow-empty", "-m", "Empty")
	require.NoError(t, err)
	out, err := git.Run(t.Context(), r.Root, "ls-files", "*.txt", "a.txt")
	require.NoError(t, err)
	assert.Equal(t, "a.txt", out)

	for setting, want := range map[string]bool{"yes": true, "off": false} {
		r.Git("config", "core.ignorecase", setting)
		assert.Equal(t, want, git.IgnoresCase(t.Context(), r.Root))
	}
}

func TestHeadReadsFilesAlone(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := gittest.EmptyRepo(t, "--object-format="+format)
		check := func(r gittest.Repo, want proto.CommitID) {
			t.Run(format, func(t *testing.T) {
				t.Setenv("PATH", "")
				assert.Equal(t, want, git.Head(r.Tree()))
			})
		}
		check(r, "")
		first := r.Commit("a", "1")
		check(r, first)
		r.Git("pack-refs", "--all")
		check(r, first)
		linked := r.Worktree("topic/x")
		check(linked, linked.Commit("a", "2"))
		check(r, r.Commit("a", "3"))
		r.Git("switch", "-q", "--detach", string(first))
		check(r, first)
	}
}

func TestShowAndCommitExists(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Commit(gittest.OddName, "committed\n", "empty", "", "1:x", "colon")
	r.Write(gittest.OddName, "staged\n")
	r.Git("add", "-A")
	r.Write(gittest.OddName, "working\n")
	for _, c := range []struct {
		rev, path string
		want      []byte
	}{
		{"HEAD", gittest.OddName, []byte("committed\n")}, {"", gittest.OddName, []byte("staged\n")}, {"", "1:x", []byte("colon")},
		{"HEAD", "empty", []byte{}}, {"HEAD~", gittest.OddName, nil}, {"", "absent", nil}, {"HEAD", "dir", nil}, {"MERGE_HEAD", "a.txt", nil},
	} {
		content, err := git.Show(t.Context(), r.Root, c.rev, c.path)
		require.NoError(t, err)
		assert.Equal(t, c.want, content, c)
	}
	for rev, want := range map[string]bool{
		"main": true, string(r.Head()[:8]): true, "HEAD^{tree}": false, "--all": false, "deadbeef": false, "": false, "^HEAD": false,
	} {
		assert.Equal(t, want, git.CommitExists(t.Context(), r.Root, rev), rev)
	}
}

func TestIgnored(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.AddSubmodule("sub")
	r.Write("i.log", "", "build/kept", "", "sub/tracked.log", "", "sub/.gitignore", "*.tmp\n")
	r.Git("add", "-f", "i.log", "build/kept")
	r.At("sub").Git("add", "-f", "tracked.log")
	r.Link("link", "dir")
	ignored := []string{"[id].log", "*.log", ":(top)x.log", "new\nline.log", "build/out", "local/", r.Path(".env"), "./x.log", "sub/x.tmp"}
	others := []string{"i.log", "build/kept", "a.txt", "new.go", "link/x.log", "../x.log", "", "sub/a.txt", "sub/tracked.log", "x.tmp"}
	got, err := git.Ignored(t.Context(), r.Root, append(others, ignored...))
	require.NoError(t, err)
	assert.Equal(t, ignored, got)
	got, err = git.Ignored(t.Context(), r.Root, []string{"a.txt"})
	require.NoError(t, err)
	assert.Empty(t, got)
}

func TestDirty(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Git("mv", "a.txt", "moved.txt")
	r.Git("rm", "-q", "--cached", "b.txt")
	r.Write("new/"+gittest.OddName, "x", "x.log", "", ".agent/handoffs/n.md", "", ".cursor/handoffs/n.md", "")
	require.NoError(t, os.Chtimes(r.Path("dir/c.txt"), gittest.Noon, gittest.Noon))
	r.Untouched(func() {
		paths, err := git.Dirty(t.Context(), r.Root)
		require.NoError(t, err)
		assert.Equal(t, []string{"a.txt", "b.txt", "moved.txt", "new/" + gittest.OddName}, paths)
	})
	_, err := git.Dirty(t.Context(), r.Path("removed worktree"))
	gittest.RequireCode(t, proto.CodeNotFound, err)
}

func TestExcludeAddsALineOnce(t *testing.T) {
	t.Parallel()
	r := gittest.Repo{T: t, Root: gittest.Scratch(t)}
	r.Write("info/exclude", "\ufefffirst\r\nlast")
	var writers sync.WaitGroup
	for _, pattern := range []string{"first", "last", "/new/", "/new/", "/new/"} {
		writers.Go(func() { assert.NoError(t, git.Exclude(r.Root, pattern)) })
	}
	writers.Wait()
	assert.Equal(t, "\ufefffirst\r\nlast\n/new/\n", r.Read("info/exclude"))
	gittest.RequireCode(t, proto.CodeInvalid, git.Exclude(r.Root, "a\n*"))
}

func TestCopyNote(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	copyNote := func(slug, text string, share bool) string {
		path, err := git.CopyNote(r.Root, slug, []byte(text), gittest.Noon, share)
		assert.NoError(t, err)
		return path
	}
	var writers sync.WaitGroup
	paths := make([]string, 3)
	for i := range paths {
		writers.Go(func() { paths[i] = copyNote("../Auth", "note", false) })
	}
	writers.Wait()
	stem := r.Path(".agent/handoffs/2026-03-04-auth")
	assert.ElementsMatch(t, []string{stem + ".md", stem + "-2.md", stem + "-3.md"}, paths)
	assert.Empty(t, r.Git("status", "--porcelain"))

	r.Write(".claude/handoffs/mine.md", "")
	assert.Equal(t, r.Path(".claude/handoffs/2026-03-04-note.md"), copyNote("", "first", false))
	assert.Equal(t, "?? .claude/handoffs/mine.md", r.Git("status", "--porcelain", "-uall"))
	shared := copyNote("", "second", true)
	assert.Contains(t, r.Git("status", "--porcelain", "-uall"), filepath.Base(shared))
	assert.Equal(t, "first", r.Read(".claude/handoffs/2026-03-04-note.md"))

	other, outside := gittest.NewRepo(t), gittest.Repo{T: t, Root: gittest.Scratch(t)}
	other.Link(".agent", outside.Root)
	_, err := git.CopyNote(other.Root, "x", nil, gittest.Noon, false)
	gittest.RequireCode(t, proto.CodeFailed, err)
	assert.Empty(t, outside.Files())
}

func TestHeadAsksGitAboutOtherRefStores(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	linked := r.Worktree("topic")
	head := linked.Commit("a", "1")
	r.Write(".git/reftable/tables.list", "")
	assert.Equal(t, head, git.Head(linked.Tree()))
	assert.Equal(t, "main", linked.Base())
}
