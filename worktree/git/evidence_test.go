package git_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

func (r repo) look() proto.Evidence {
	r.t.Helper()
	e := git.Gather(r.t.Context(), r.root, git.Gathering{}, noon)
	require.Empty(r.t, e.Warnings)
	return e
}

func TestGather(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	since := r.head()
	assert.Zero(t, r.look().Unpushed)
	r.git("remote", "add", "origin", r.path("../origin"))
	r.git("update-ref", "refs/remotes/origin/main", "HEAD")
	first := r.commit("go.mod", "", ":odd\n", "", ".agent/handoffs/n.md", "")
	second := r.commit()
	r.write("a.txt", "staged")
	r.git("add", "a.txt")
	r.write("a.txt", "working", oddName, "")
	e := git.Gather(t.Context(), r.root, git.Gathering{Stint: git.Stint{Since: since}}, noon)
	assert.NotEmpty(t, e.Fingerprint)
	assert.Equal(t, proto.Evidence{
		At: noon, Worktree: r.root, Branch: "main", Head: second, Since: since,
		Commits:   []proto.Commit{{ID: second, Subject: "Change my project"}, {ID: first, Subject: "Change my project"}},
		Committed: []string{":odd\n", "go.mod"}, Staged: []string{"a.txt"}, Unstaged: []string{"a.txt"}, Untracked: []string{oddName},
		Unpushed: 2, OS: runtime.GOOS, Project: []string{"Go"}, Fingerprint: e.Fingerprint,
	}, e)
}

func TestGatherTurnsProblemsIntoWarnings(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	assert.Nil(t, r.save().Saved, "a clean tree is not saved")
	r.write("new", "x")
	for _, g := range []git.Gathering{{SaveAs: "refs/heads/main"}, {SaveAs: "refs/baton/a b"}, {Stint: git.Stint{Since: "nowhere"}}} {
		r.untouched(func() {
			e := git.Gather(t.Context(), r.root, g, noon)
			assert.Len(t, e.Warnings, 1)
			assert.Nil(t, e.Saved)
			assert.Equal(t, []string{"new"}, e.Untracked)
		})
	}
	assert.Len(t, git.Gather(t.Context(), r.path("gone"), git.Gathering{}, noon).Warnings, 1)

	r.write(".git/refs/baton/saved/auth/1.lock", "")
	e := git.Gather(t.Context(), r.root, git.Gathering{SaveAs: savedRef}, noon)
	assert.Nil(t, e.Saved)
	assert.Len(t, e.Warnings, 1)
}

func TestGatherCapsListsButSavesAll(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	for i := range 520 {
		r.write(fmt.Sprintf("many/%d", i), "x")
	}
	e := r.save()
	assert.Len(t, e.Untracked, 500)
	assert.Equal(t, 20, e.Omitted)
	assert.Len(t, strings.Fields(r.git("ls-tree", "--name-only", savedRef+":many")), 520)
	r.write("many/99", "y")
	assert.Equal(t, []string{"many/99"}, git.Compare(t.Context(), r.root, e).Changed)
}

func TestFingerprintFollowsContent(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	last := r.look().Fingerprint
	step := func(name string, changes bool, action func()) {
		action()
		now := r.look().Fingerprint
		assert.Equal(t, changes, now != last, name)
		last = now
	}
	step("new files", true, func() { r.write(".gitattributes", "* text\n", "a", "one\r\n", "d/b", "b") })
	step("staging", false, func() { r.git("add", "a") })
	step("committing", false, func() { r.commit() })
	step("touching", false, func() { require.NoError(t, os.Chtimes(r.path("a"), noon, noon)) })
	step("editing", true, func() { r.write("a", "two\r\n") })
	step("editing again", true, func() { r.write("a", "six\r\n") })
	step("a note", false, func() { r.write(".agent/handoffs/n.md", "x") })
	step("committing the note", false, func() { r.commit() })
	step("a folder becomes a link", true, func() { r.remove("d"); r.link("d", ".") })
	step("committing that", false, func() { r.commit() })
	step("a submodule", true, func() { r.addSubmodule("sub") })
	step("editing in it", true, func() { r.write("sub/a.txt", "1") })
	step("editing in it again", true, func() { r.write("sub/a.txt", "2") })
	step("splitting the index", false, func() { r.git("update-index", "--split-index") })
}

func TestCompare(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit("x", "")
	r.write("a.txt", "dirty", "b.txt", "dirty", "new", "x")
	looked, saved := r.look(), r.save()
	assert.Equal(t, proto.Drift{}, git.Compare(t.Context(), r.root, looked))

	r.commit("dir/c.txt", "later")
	r.write("b.txt", "dirtier")
	want := proto.Drift{Commits: 1, Changed: []string{"b.txt", "dir/c.txt"}}
	assert.Equal(t, want, git.Compare(t.Context(), r.root, looked))

	looked.Fingerprint = strings.Repeat("1", 40)
	saved.Fingerprint = looked.Fingerprint
	assert.Equal(t, want, git.Compare(t.Context(), r.root, saved), "the tree was pruned")
	assert.Equal(t, []string{"a.txt", "b.txt", "dir/c.txt", "new"}, git.Compare(t.Context(), r.root, looked).Changed)

	r.git("switch", "-q", "--discard-changes", "-c", "other", "HEAD~2")
	assert.Equal(t, proto.Drift{Branch: "other", Rewritten: true, Changed: []string{"a.txt", "b.txt", "new", "x"}}, git.Compare(t.Context(), r.root, saved))
	assert.Contains(t, git.Compare(t.Context(), emptyRepo(t).root, saved).Unknown, "not in this repository")
	assert.NotEmpty(t, git.Compare(t.Context(), r.root, proto.Evidence{}).Unknown)
}
