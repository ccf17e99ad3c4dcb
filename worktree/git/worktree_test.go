package git_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

func (r repo) list() []git.Worktree {
	trees, err := git.List(r.t.Context(), r.root)
	require.NoError(r.t, err)
	return trees
}

func (r repo) base() string {
	base, err := git.Base(r.t.Context(), r.root)
	require.NoError(r.t, err)
	return base
}

func (r repo) unsafe() string {
	reasons, err := git.RemovalBlockers(r.t.Context(), r.root, "main", []string{"node_modules", "*.pyc"})
	require.NoError(r.t, err)
	return strings.Join(reasons, "\n")
}

func TestListAndRemove(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	head := r.head()
	gone, locked := r.worktree("gone"), r.worktree("locked")
	r.link("../link", "trees")
	r.git("worktree", "add", "-q", "--detach", "../link/new\nline")
	r.git("worktree", "lock", "--reason", "on\nhold", locked.root)
	gone.remove(".")
	trees := []git.Worktree{
		{Root: r.root, Branch: "main", Head: head, Main: true},
		{Root: gone.root, Branch: "gone", Head: head, Missing: true},
		{Root: locked.root, Branch: "locked", Head: head, Locked: true, LockReason: "on\nhold"},
		{Root: r.path("../trees/new\nline"), Head: head},
	}
	require.Equal(t, trees, locked.at("dir").list())

	requireCode(t, proto.CodeRefused, git.Remove(t.Context(), r.root, trees[0], true))
	requireCode(t, proto.CodeRefused, git.Remove(t.Context(), r.root, trees[2], true))
	require.NoError(t, git.Remove(t.Context(), r.root, trees[1], true))
	require.NoError(t, git.Remove(t.Context(), trees[3].Root, trees[3], true))
	r.git("worktree", "unlock", locked.root)
	locked.commit("late", "work")
	requireCode(t, proto.CodeRefused, git.Remove(t.Context(), r.root, trees[2], true))
	r.remove("../trees")
	require.NoError(t, git.Remove(t.Context(), r.root, r.list()[1], false))
	assert.Equal(t, trees[:1], r.list())
	assert.Equal(t, "locked\n* main", r.git("branch"))
}

func TestOtherLayouts(t *testing.T) {
	t.Parallel()
	t.Run("bare", func(t *testing.T) {
		source := newRepo(t)
		source.git("clone", "-q", "--bare", ".", "../bare.git")
		bare := source.at("../bare.git")
		assert.Empty(t, bare.list())
		main, topic := bare.worktree("main"), bare.worktree("topic")
		assert.Equal(t, []git.Worktree{{Root: main.root, Branch: "main", Head: source.head()}, {Root: topic.root, Branch: "topic", Head: source.head()}}, topic.list())
		assert.Equal(t, "main", topic.base())
		topic.write("new", "x")
		assert.NotNil(t, topic.save().Saved)
		assert.Equal(t, "untracked: new", topic.unsafe())
		require.NoError(t, git.Remove(t.Context(), topic.root, topic.list()[0], true))
		assert.True(t, git.CommitExists(t.Context(), bare.root, "main"), "the base branch stays")
	})
	t.Run("inside a submodule", func(t *testing.T) {
		r := newRepo(t)
		r.addSubmodule("sub")
		sub := r.at("sub")
		assert.Equal(t, sub.root, sub.list()[0].Root)
		assert.Equal(t, sub.root, sub.worktree("topic").list()[0].Root)
	})
	t.Run("no commit", func(t *testing.T) {
		r := emptyRepo(t)
		assert.Equal(t, []git.Worktree{{Root: r.root, Branch: "main", Main: true}}, r.list())
		assert.Equal(t, "main", r.base())
		_, err := git.Add(t.Context(), r.root, r.path("../x"), "x", "")
		requireCode(t, proto.CodeInvalid, err)
	})
}

func TestBase(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("switch", "-q", "-c", "release/1")
	assert.Equal(t, "release/1", r.worktree("topic").base())
	r.git("switch", "-q", "--detach")
	assert.Equal(t, "main", r.base())
	r.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
	r.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
	assert.Equal(t, "origin/trunk", r.base())
	r.git("branch", "trunk")
	assert.Equal(t, "trunk", r.base())
}

func TestAddCopiesIncludedFiles(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write(".worktreeinclude", "\ufeff.env\r\n# comment\r\nlocal/\r\n!local/no\r\nuntracked\r\n*.log\r\n!skip.log\r",
		".env", "secret", "local/"+oddName, "x", "untracked", "", "skip.log", "", "build/out", "")
	require.NoError(t, os.Chmod(r.path(".env"), 0o600))
	require.NoError(t, os.Chmod(r.path("local"), 0o700))
	r.link("link.log", "nowhere")
	tree := r.at("../trees/x")
	copied, err := git.Add(t.Context(), r.path("dir"), tree.root, "x", "")
	require.NoError(t, err)
	assert.Equal(t, []string{".env", "link.log", "local/" + oddName}, copied)
	for rel, want := range map[string]os.FileMode{".env": 0o600, "local": 0o700} {
		info, err := os.Stat(tree.path(rel))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm())
	}
	assert.Equal(t, "-> nowhere", tree.files()["link.log"])
	assert.Empty(t, tree.unsafe())

	tree.write(".env", "changed", "local/new", "", "build/out", "")
	assert.Equal(t, "ignored, but changed since it was copied: .env\nignored, but not disposable: build/out, local/new", tree.unsafe())
}

func TestAddChoosesTheCommit(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	first := r.head()
	r.git("branch", "old")
	r.commit("new", "x")
	assert.Equal(t, first, r.worktree("old").head())
	_, err := git.Add(t.Context(), r.root, r.path("../y"), "y", "HEAD~")
	require.NoError(t, err)
	assert.Equal(t, first, r.at("../y").head())
}

func TestFailedAddLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	fresh := r.path("../deep/er/x")
	fails := func(code proto.Code, root, branch, start string) {
		t.Helper()
		r.untouched(func() {
			_, err := git.Add(t.Context(), r.root, root, branch, start)
			requireCode(t, code, err)
		})
		assert.NoDirExists(t, r.path("../deep"))
		assert.Len(t, r.list(), 1)
	}
	fails(proto.CodeFailed, fresh, "main", "")
	fails(proto.CodeNotFound, fresh, "x", "nowhere")
	fails(proto.CodeRefused, r.path("dir"), "x", "")
	for _, branch := range []string{"", "-f", "a b", "a..b", "HEAD"} {
		fails(proto.CodeInvalid, fresh, branch, "")
	}
	r.write(".worktreeinclude/folder", "")
	fails(proto.CodeFailed, fresh, "x", "")
	r.commit(".gitattributes", "a.txt filter=broken\n")
	r.git("config", "filter.broken.smudge", "false")
	r.git("config", "filter.broken.required", "true")
	fails(proto.CodeFailed, fresh, "x", "")
}

func TestUnsafe(t *testing.T) {
	t.Parallel()
	edit := func(tree repo) { tree.commit("a.txt", "one\n"); tree.commit("a.txt", "two\n", "new", "x") }
	squash := func(r, tree repo) {
		edit(tree)
		r.commit("b.txt", "before")
		r.git("merge", "--squash", "topic")
		r.commit()
	}
	submodule := func(r, tree repo) repo {
		r.addSubmodule("sub")
		tree.git("merge", "main")
		tree.git("submodule", "update", "--init")
		return tree.at("sub")
	}
	for name, c := range map[string]struct {
		arrange func(r, tree repo)
		want    string
	}{
		"clean": {func(_, tree repo) {
			tree.write("build/x.pyc", "", "build/node_modules/x/.env", "", ".agent/handoffs/2026-03-04-n.md", "")
		}, ""},
		"a person's note": {func(_, tree repo) { tree.write(".claude/handoffs/plan.md", "") }, "did not write: .claude/handoffs/plan.md"},
		"modified":        {func(_, tree repo) { tree.write("a.txt", "x") }, "modified: a.txt"},
		"untracked":       {func(_, tree repo) { tree.write("x/y", "") }, "untracked: x/y"},
		"new .env":        {func(_, tree repo) { tree.write("dir/.env.local", "") }, "not disposable: dir/.env.local"},
		"assumed unchanged": {func(_, tree repo) {
			tree.git("update-index", "--assume-unchanged", "a.txt", "b.txt")
			tree.write("b.txt", "x")
		}, "modified: b.txt"},
		"locked":              {func(r, tree repo) { r.git("worktree", "lock", tree.root) }, "locked"},
		"detached":            {func(_, tree repo) { tree.git("switch", "--detach"); edit(tree) }, "detached at a new commit"},
		"detached on a ref":   {func(_, tree repo) { edit(tree); tree.git("switch", "--detach") }, ""},
		"unmerged":            {func(_, tree repo) { edit(tree) }, "unmerged: 2 commits on topic that main lacks (a.txt, new)"},
		"done and undone":     {func(r, tree repo) { tree.commit("x", "1"); tree.remove("x"); tree.commit(); r.commit("y", "") }, "unmerged"},
		"merged":              {func(r, tree repo) { edit(tree); r.git("merge", "--no-ff", "topic") }, ""},
		"squashed":            {squash, ""},
		"squashed, moved on":  {func(r, tree repo) { squash(r, tree); r.commit("a.txt", "three\n"); r.commit("a.txt", "4") }, ""},
		"squashed, then more": {func(r, tree repo) { squash(r, tree); tree.commit("a.txt", " two\n") }, "unmerged"},
		"rebased, moved on": {func(r, tree repo) {
			edit(tree)
			r.commit("b.txt", "x")
			r.git("cherry-pick", "main..topic")
			r.commit("new", "y")
		}, ""},
		"half picked": {func(r, tree repo) { edit(tree); r.commit("b.txt", "x"); r.git("cherry-pick", "topic~") }, "unmerged"},
		"a driver keeps ours": {func(r, tree repo) {
			r.git("config", "merge.mine.driver", "true")
			r.write(".git/info/attributes", "* merge=mine\n")
			tree.commit("a.txt", "theirs")
			r.commit("a.txt", "ours")
		}, "unmerged"},
		"rebasing":          {func(r, tree repo) { edit(tree); r.commit("a.txt", "x"); tree.stops("rebase", "main") }, "a rebase is under way"},
		"missing":           {func(_, tree repo) { tree.remove(".") }, ""},
		"missing, unmerged": {func(r, tree repo) { edit(tree); r.remove("../trees") }, "unmerged"},
		"no .git":           {func(_, tree repo) { tree.remove(".git") }, "cannot be checked"},
		"clean submodule":   {func(r, tree repo) { submodule(r, tree) }, ""},
		"submodule .env":    {func(r, tree repo) { submodule(r, tree).write(".env", "") }, "nested repository sub: ignored, but not disposable: .env"},
		"submodule branch": {func(r, tree repo) {
			sub := submodule(r, tree)
			sub.git("switch", "-c", "side")
			sub.commit("x", "")
			sub.git("switch", "main")
		}, "submodule sub: 1 commit on no remote"},
		"ignored repository": {func(_, tree repo) {
			tree.git("init", "build/deep/lib")
			tree.at("build/deep/lib").commit("x", "")
		}, "nested repository build/deep/lib: 1 commit on no remote"},
		"ignored worktree": {func(_, tree repo) { tree.git("worktree", "add", "build/inner") }, "another worktree lies inside: build/inner"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			tree := r.worktree("topic")
			c.arrange(r, tree)
			if c.want != "" {
				assert.Contains(t, tree.unsafe(), c.want)
				return
			}
			require.Empty(t, tree.unsafe())
			require.NoError(t, git.Remove(t.Context(), r.root, r.list()[1], true))
			assert.NoDirExists(t, tree.root)
		})
	}
}
