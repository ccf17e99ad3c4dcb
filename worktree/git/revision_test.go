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
)

func TestRunShowsGitsMessageAndNeedsNoIdentity(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	_, err := git.Run(t.Context(), r.root, "cat-file", "-p", "nowhere")
	requireCode(t, proto.CodeFailed, err)
	assert.ErrorContains(t, err, "git cat-file: ")
	assert.ErrorContains(t, err, "nowhere")

	_, err = git.Run(t.Context(), r.root, "commit", "--allow-empty", "-m", "Empty")
	require.NoError(t, err)
	out, err := git.Run(t.Context(), r.root, "ls-files", "*.txt", "a.txt")
	require.NoError(t, err)
	assert.Equal(t, "a.txt", out)

	for setting, want := range map[string]bool{"yes": true, "off": false} {
		r.git("config", "core.ignorecase", setting)
		assert.Equal(t, want, git.IgnoresCase(t.Context(), r.root))
	}
}

func TestHeadReadsFilesAlone(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := emptyRepo(t, "--object-format="+format)
		check := func(r repo, want proto.CommitID) {
			t.Run(format, func(t *testing.T) {
				t.Setenv("PATH", "")
				assert.Equal(t, want, git.Head(r.tree()))
			})
		}
		check(r, "")
		first := r.commit("a", "1")
		check(r, first)
		r.git("pack-refs", "--all")
		check(r, first)
		linked := r.worktree("topic/x")
		check(linked, linked.commit("a", "2"))
		check(r, r.commit("a", "3"))
		r.git("switch", "-q", "--detach", string(first))
		check(r, first)
	}
}

func TestShowAndCommitExists(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit(oddName, "committed\n", "empty", "", "1:x", "colon")
	r.write(oddName, "staged\n")
	r.git("add", "-A")
	r.write(oddName, "working\n")
	for _, c := range []struct {
		rev, path string
		want      []byte
	}{
		{"HEAD", oddName, []byte("committed\n")}, {"", oddName, []byte("staged\n")}, {"", "1:x", []byte("colon")},
		{"HEAD", "empty", []byte{}}, {"HEAD~", oddName, nil}, {"", "absent", nil}, {"HEAD", "dir", nil}, {"MERGE_HEAD", "a.txt", nil},
	} {
		content, err := git.Show(t.Context(), r.root, c.rev, c.path)
		require.NoError(t, err)
		assert.Equal(t, c.want, content, c)
	}
	for rev, want := range map[string]bool{
		"main": true, string(r.head()[:8]): true, "HEAD^{tree}": false, "--all": false, "deadbeef": false, "": false, "^HEAD": false,
	} {
		assert.Equal(t, want, git.CommitExists(t.Context(), r.root, rev), rev)
	}
}

func TestIgnored(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.addSubmodule("sub")
	r.write("i.log", "", "build/kept", "", "sub/tracked.log", "", "sub/.gitignore", "*.tmp\n")
	r.git("add", "-f", "i.log", "build/kept")
	r.at("sub").git("add", "-f", "tracked.log")
	r.link("link", "dir")
	ignored := []string{"[id].log", "*.log", ":(top)x.log", "new\nline.log", "build/out", "local/", r.path(".env"), "./x.log", "sub/x.tmp"}
	others := []string{"i.log", "build/kept", "a.txt", "new.go", "link/x.log", "../x.log", "", "sub/a.txt", "sub/tracked.log", "x.tmp"}
	got, err := git.Ignored(t.Context(), r.root, append(others, ignored...))
	require.NoError(t, err)
	assert.Equal(t, ignored, got)
	got, err = git.Ignored(t.Context(), r.root, []string{"a.txt"})
	require.NoError(t, err)
	assert.Empty(t, got)
}

func TestDirty(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("mv", "a.txt", "moved.txt")
	r.git("rm", "-q", "--cached", "b.txt")
	r.write("new/"+oddName, "x", "x.log", "", ".agent/handoffs/n.md", "", ".cursor/handoffs/n.md", "")
	require.NoError(t, os.Chtimes(r.path("dir/c.txt"), noon, noon))
	r.untouched(func() {
		paths, err := git.Dirty(t.Context(), r.root)
		require.NoError(t, err)
		assert.Equal(t, []string{"a.txt", "b.txt", "moved.txt", "new/" + oddName}, paths)
	})
	_, err := git.Dirty(t.Context(), r.path("removed worktree"))
	requireCode(t, proto.CodeNotFound, err)
}

func TestExcludeAddsALineOnce(t *testing.T) {
	t.Parallel()
	r := repo{t, scratch(t)}
	r.write("info/exclude", "\ufefffirst\r\nlast")
	var writers sync.WaitGroup
	for _, pattern := range []string{"first", "last", "/new/", "/new/", "/new/"} {
		writers.Go(func() { assert.NoError(t, git.Exclude(r.root, pattern)) })
	}
	writers.Wait()
	assert.Equal(t, "\ufefffirst\r\nlast\n/new/\n", r.read("info/exclude"))
	requireCode(t, proto.CodeInvalid, git.Exclude(r.root, "a\n*"))
}

func TestCopyNote(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	copyNote := func(slug, text string, share bool) string {
		path, err := git.CopyNote(r.root, slug, []byte(text), noon, share)
		assert.NoError(t, err)
		return path
	}
	var writers sync.WaitGroup
	paths := make([]string, 3)
	for i := range paths {
		writers.Go(func() { paths[i] = copyNote("../Auth", "note", false) })
	}
	writers.Wait()
	stem := r.path(".agent/handoffs/2026-03-04-auth")
	assert.ElementsMatch(t, []string{stem + ".md", stem + "-2.md", stem + "-3.md"}, paths)
	assert.Empty(t, r.git("status", "--porcelain"))

	r.write(".claude/handoffs/mine.md", "")
	assert.Equal(t, r.path(".claude/handoffs/2026-03-04-note.md"), copyNote("", "first", false))
	assert.Equal(t, "?? .claude/handoffs/mine.md", r.git("status", "--porcelain", "-uall"))
	shared := copyNote("", "second", true)
	assert.Contains(t, r.git("status", "--porcelain", "-uall"), filepath.Base(shared))
	assert.Equal(t, "first", r.read(".claude/handoffs/2026-03-04-note.md"))

	other, outside := newRepo(t), repo{t, scratch(t)}
	other.link(".agent", outside.root)
	_, err := git.CopyNote(other.root, "x", nil, noon, false)
	requireCode(t, proto.CodeFailed, err)
	assert.Empty(t, outside.files())
}

func TestHeadAsksGitAboutOtherRefStores(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	linked := r.worktree("topic")
	head := linked.commit("a", "1")
	r.write(".git/reftable/tables.list", "")
	assert.Equal(t, head, git.Head(linked.tree()))
	assert.Equal(t, "main", linked.base())
}
