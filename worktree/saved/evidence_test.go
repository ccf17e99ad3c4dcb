package saved_test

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
	"github.com/baton/baton/worktree/internal/gittest"
	"github.com/baton/baton/worktree/saved"
)

func TestGather(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	since := r.Head()
	assert.Zero(t, r.Look().Unpushed)
	r.Git("remote", "add", "origin", r.Path("../origin"))
	r.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	first := r.Commit("go.mod", "", ":odd\n", "", ".agent/handoffs/n.md", "")
	second := r.Commit()
	r.Write("a.txt", "staged")
	r.Git("add", "a.txt")
	r.Write("a.txt", "working", gittest.OddName, "")
	e := saved.Gather(t.Context(), r.Root, saved.Gathering{Tenure: proto.Tenure{Since: since}}, gittest.Noon)
	assert.NotEmpty(t, e.Fingerprint)
	assert.Equal(t, proto.Evidence{
		At: gittest.Noon, Worktree: r.Root, Branch: "main", Head: second, Since: since,
		Commits:   []proto.Commit{{ID: second, Subject: "Change my project"}, {ID: first, Subject: "Change my project"}},
		Committed: []string{":odd\n", "go.mod"}, Staged: []string{"a.txt"}, Unstaged: []string{"a.txt"}, Untracked: []string{gittest.OddName},
		Unpushed: 2, OS: runtime.GOOS, Project: []string{"Go"}, Fingerprint: e.Fingerprint,
	}, e)
}

func TestGatherTurnsProblemsIntoWarnings(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	assert.Nil(t, r.Save().Saved, "a clean tree is not saved")
	r.Write("new", "x")
	for _, g := range []saved.Gathering{{SaveAs: "refs/heads/main"}, {SaveAs: "refs/baton/a b"}, {Tenure: proto.Tenure{Since: "nowhere"}}} {
		r.Untouched(func() {
			e := saved.Gather(t.Context(), r.Root, g, gittest.Noon)
			assert.Len(t, e.Warnings, 1)
			assert.Nil(t, e.Saved)
			assert.Equal(t, []string{"new"}, e.Untracked)
		})
	}
	assert.Len(t, saved.Gather(t.Context(), r.Path("gone"), saved.Gathering{}, gittest.Noon).Warnings, 1)

	r.Write(".git/refs/baton/saved/auth/1.lock", "")
	e := saved.Gather(t.Context(), r.Root, saved.Gathering{SaveAs: gittest.SavedRef}, gittest.Noon)
	assert.Nil(t, e.Saved)
	assert.Len(t, e.Warnings, 1)
}

func TestGatherCapsListsButSavesAll(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	for i := range 520 {
		r.Write(fmt.Sprintf("many/%d", i), "x")
	}
	e := r.Save()
	assert.Len(t, e.Untracked, 500)
	assert.Equal(t, 20, e.Omitted)
	assert.Len(t, strings.Fields(r.Git("ls-tree", "--name-only", gittest.SavedRef+":many")), 520)
	r.Write("many/99", "y")
	assert.Equal(t, []string{"many/99"}, git.Compare(t.Context(), r.Root, e).Changed)
}

func TestFingerprintFollowsContent(t *testing.T) {
	t.Parallel()
	r := gittest.EmptyRepo(t)
	last := r.Look().Fingerprint
	step := func(name string, changes bool, action func()) {
		action()
		now := r.Look().Fingerprint
		assert.Equal(t, changes, now != last, name)
		last = now
	}
	step("new files", true, func() { r.Write(".gitattributes", "* text\n", "a", "one\r\n", "d/b", "b") })
	step("staging", false, func() { r.Git("add", "a") })
	step("committing", false, func() { r.Commit() })
	step("touching", false, func() { require.NoError(t, os.Chtimes(r.Path("a"), gittest.Noon, gittest.Noon)) })
	step("editing", true, func() { r.Write("a", "two\r\n") })
	step("editing again", true, func() { r.Write("a", "six\r\n") })
	step("a note", false, func() { r.Write(".agent/handoffs/n.md", "x") })
	step("committing the note", false, func() { r.Commit() })
	step("a folder becomes a link", true, func() { r.Remove("d"); r.Link("d", ".") })
	step("committing that", false, func() { r.Commit() })
	step("a submodule", true, func() { r.AddSubmodule("sub") })
	step("editing in it", true, func() { r.Write("sub/a.txt", "1") })
	step("editing in it again", true, func() { r.Write("sub/a.txt", "2") })
	step("splitting the index", false, func() { r.Git("update-index", "--split-index") })
}

func TestCompare(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Commit("x", "")
	r.Write("a.txt", "dirty", "b.txt", "dirty", "new", "x")
	looked, saved := r.Look(), r.Save()
	assert.Equal(t, proto.Drift{}, git.Compare(t.Context(), r.Root, looked))

	r.Commit("dir/c.txt", "later")
	r.Write("b.txt", "dirtier")
	want := proto.Drift{Commits: 1, Changed: []string{"b.txt", "dir/c.txt"}}
	assert.Equal(t, want, git.Compare(t.Context(), r.Root, looked))

	looked.Fingerprint = strings.Repeat("1", 40)
	saved.Fingerprint = looked.Fingerprint
	assert.Equal(t, want, git.Compare(t.Context(), r.Root, saved), "the tree was pruned")
	assert.Equal(t, []string{"a.txt", "b.txt", "dir/c.txt", "new"}, git.Compare(t.Context(), r.Root, looked).Changed)

	r.Git("switch", "-q", "--discard-changes", "-c", "other", "HEAD~2")
	assert.Equal(t, proto.Drift{Branch: "other", Rewritten: true, Changed: []string{"a.txt", "b.txt", "new", "x"}}, git.Compare(t.Context(), r.Root, saved))
	assert.Contains(t, git.Compare(t.Context(), gittest.EmptyRepo(t).Root, saved).Unknown, "not in this repository")
	assert.NotEmpty(t, git.Compare(t.Context(), r.Root, proto.Evidence{}).Unknown)
}
