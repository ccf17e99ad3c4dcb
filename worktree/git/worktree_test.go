package git_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/internal/gittest"
)

func TestListAndRemove(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	head := r.Head()
	gone, locked := r.Worktree("gone"), r.Worktree("locked")
	r.Link("../link", "trees")
	r.Git("worktree", "add", "-q", "--detach", "../link/new\nline")
	r.Git("worktree", "lock", "--reason", "on\nhold", locked.Root)
	gone.Remove(".")
	trees := []git.Worktree{
		{Root: r.Root, Branch: "main", Head: head, Main: true},
		{Root: gone.Root, Branch: "gone", Head: head, Missing: true},
		{Root: locked.Root, Branch: "locked", Head: head, Locked: true, LockReason: "on\nhold"},
		{Root: r.Path("../trees/new\nline"), Head: head},
	}
	require.Equal(t, trees, locked.At("dir").List())

	gittest.RequireCode(t, proto.CodeRefused, git.Remove(t.Context(), r.Root, trees[0], true))
	gittest.RequireCode(t, proto.CodeRefused, git.Remove(t.Context(), r.Root, trees[2], true))
	require.NoError(t, git.Remove(t.Context(), r.Root, trees[1], true))
	require.NoError(t, git.Remove(t.Context(), trees[3].Root, trees[3], true))
	r.Git("worktree", "unlock", locked.Root)
	locked.Commit("late", "work")
	gittest.RequireCode(t, proto.CodeRefused, git.Remove(t.Context(), r.Root, trees[2], true))
	r.Remove("../trees")
	require.NoError(t, git.Remove(t.Context(), r.Root, r.List()[1], false))
	assert.Equal(t, trees[:1], r.List())
	assert.Equal(t, "locked\n* main", r.Git("branch"))
}

func TestOtherLayouts(t *testing.T) {
	t.Parallel()
	t.Run("bare", func(t *testing.T) {
		source := gittest.NewRepo(t)
		source.Git("clone", "-q", "--bare", ".", "../bare.git")
		bare := source.At("../bare.git")
		assert.Empty(t, bare.List())
		main, topic := bare.Worktree("main"), bare.Worktree("topic")
		assert.Equal(t, []git.Worktree{{Root: main.Root, Branch: "main", Head: source.Head()}, {Root: topic.Root, Branch: "topic", Head: source.Head()}}, topic.List())
		assert.Equal(t, "main", topic.Base())
		topic.Write("new", "x")
		assert.NotNil(t, topic.Save().Saved)
		assert.Equal(t, "untracked: new", topic.Unsafe())
		require.NoError(t, git.Remove(t.Context(), topic.Root, topic.List()[0], true))
		assert.True(t, git.CommitExists(t.Context(), bare.Root, "main"), "the base branch stays")
	})
	t.Run("inside a submodule", func(t *testing.T) {
		r := gittest.NewRepo(t)
		r.AddSubmodule("sub")
		sub := r.At("sub")
		assert.Equal(t, sub.Root, sub.List()[0].Root)
		assert.Equal(t, sub.Root, sub.Worktree("topic").List()[0].Root)
	})
	t.Run("no commit", func(t *testing.T) {
		r := gittest.EmptyRepo(t)
		assert.Equal(t, []git.Worktree{{Root: r.Root, Branch: "main", Main: true}}, r.List())
		assert.Equal(t, "main", r.Base())
		_, err := git.Add(t.Context(), r.Root, r.Path("../x"), "x", "")
		gittest.RequireCode(t, proto.CodeInvalid, err)
	})
}

func TestBase(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Git("switch", "-q", "-c", "release/1")
	assert.Equal(t, "release/1", r.Worktree("topic").Base())
	r.Git("switch", "-q", "--detach")
	assert.Equal(t, "main", r.Base())
	r.Git("update-ref", "refs/remotes/origin/trunk", "HEAD")
	r.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
	assert.Equal(t, "origin/trunk", r.Base())
	r.Git("branch", "trunk")
	assert.Equal(t, "trunk", r.Base())
}

func TestAddCopiesIncludedFiles(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Write(".worktreeinclude", "\ufeff.env\r\n# comment\r\nlocal/\r\n!local/no\r\nuntracked\r\n*.log\r\n!skip.log\r",
		".env", "secret", "local/"+gittest.OddName, "x", "untracked", "", "skip.log", "", "build/out", "")
	require.NoError(t, os.Chmod(r.Path(".env"), 0o600))
	require.NoError(t, os.Chmod(r.Path("local"), 0o700))
	r.Link("link.log", "nowhere")
	tree := r.At("../trees/x")
	copied, err := git.Add(t.Context(), r.Path("dir"), tree.Root, "x", "")
	require.NoError(t, err)
	assert.Equal(t, []string{".env", "link.log", "local/" + gittest.OddName}, copied)
	for rel, want := range map[string]os.FileMode{".env": 0o600, "local": 0o700} {
		info, err := os.Stat(tree.Path(rel))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm())
	}
	assert.Equal(t, "-> nowhere", tree.Files()["link.log"])
	assert.Empty(t, tree.Unsafe())

	tree.Write(".env", "changed", "local/new", "", "build/out", "")
	assert.Equal(t, "ignored, but changed since it was copied: .env\nignored, but not disposable: build/out, local/new", tree.Unsafe())
}

func TestAddChoosesTheCommit(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	first := r.Head()
	r.Git("branch", "old")
	r.Commit("new", "x")
	assert.Equal(t, first, r.Worktree("old").Head())
	_, err := git.Add(t.Context(), r.Root, r.Path("../y"), "y", "HEAD~")
	require.NoError(t, err)
	assert.Equal(t, first, r.At("../y").Head())
}

func TestFailedAddLeavesNothing(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	fresh := r.Path("../deep/er/x")
	fails := func(code proto.Code, root, branch, start string) {
		t.Helper()
		r.Untouched(func() {
			_, err := git.Add(t.Context(), r.Root, root, branch, start)
			gittest.RequireCode(t, code, err)
		})
		assert.NoDirExists(t, r.Path("../deep"))
		assert.Len(t, r.List(), 1)
	}
	fails(proto.CodeFailed, fresh, "main", "")
	fails(proto.CodeNotFound, fresh, "x", "nowhere")
	fails(proto.CodeRefused, r.Path("dir"), "x", "")
	for _, branch := range []string{"", "-f", "a b", "a..b", "HEAD"} {
		fails(proto.CodeInvalid, fresh, branch, "")
	}
	r.Write(".worktreeinclude/folder", "")
	fails(proto.CodeFailed, fresh, "x", "")
	r.Commit(".gitattributes", "a.txt filter=broken\n")
	r.Git("config", "filter.broken.smudge", "false")
	r.Git("config", "filter.broken.required", "true")
	fails(proto.CodeFailed, fresh, "x", "")
}

func TestUnsafe(t *testing.T) {
	t.Parallel()
	edit := func(tree gittest.Repo) { tree.Commit("a.txt", "one\n"); tree.Commit("a.txt", "two\n", "new", "x") }
	squash := func(r, tree gittest.Repo) {
		edit(tree)
		r.Commit("b.txt", "before")
		r.Git("merge", "--squash", "topic")
		r.Commit()
	}
	submodule := func(r, tree gittest.Repo) gittest.Repo {
		r.AddSubmodule("sub")
		tree.Git("merge", "main")
		tree.Git("submodule", "update", "--init")
		return tree.At("sub")
	}
	for name, c := range map[string]struct {
		arrange func(r, tree gittest.Repo)
		want    string
	}{
		"clean": {func(_, tree gittest.Repo) {
			tree.Write("build/x.pyc", "", "build/node_modules/x/.env", "", ".agent/handoffs/2026-03-04-n.md", "")
		}, ""},
		"a person's note": {func(_, tree gittest.Repo) { tree.Write(".claude/handoffs/plan.md", "") }, "did not write: .claude/handoffs/plan.md"},
		"modified":        {func(_, tree gittest.Repo) { tree.Write("a.txt", "x") }, "modified: a.txt"},
		"untracked":       {func(_, tree gittest.Repo) { tree.Write("x/y", "") }, "untracked: x/y"},
		"new .env":        {func(_, tree gittest.Repo) { tree.Write("dir/.env.local", "") }, "not disposable: dir/.env.local"},
		"assumed unchanged": {func(_, tree gittest.Repo) {
			tree.Git("update-index", "--assume-unchanged", "a.txt", "b.txt")
			tree.Write("b.txt", "x")
		}, "modified: b.txt"},
		"locked":              {func(r, tree gittest.Repo) { r.Git("worktree", "lock", tree.Root) }, "locked"},
		"detached":            {func(_, tree gittest.Repo) { tree.Git("switch", "--detach"); edit(tree) }, "detached at a new commit"},
		"detached on a ref":   {func(_, tree gittest.Repo) { edit(tree); tree.Git("switch", "--detach") }, ""},
		"unmerged":            {func(_, tree gittest.Repo) { edit(tree) }, "unmerged: 2 commits on topic that main lacks (a.txt, new)"},
		"done and undone":     {func(r, tree gittest.Repo) { tree.Commit("x", "1"); tree.Remove("x"); tree.Commit(); r.Commit("y", "") }, "unmerged"},
		"merged":              {func(r, tree gittest.Repo) { edit(tree); r.Git("merge", "--no-ff", "topic") }, ""},
		"squashed":            {squash, ""},
		"squashed, moved on":  {func(r, tree gittest.Repo) { squash(r, tree); r.Commit("a.txt", "three\n"); r.Commit("a.txt", "4") }, ""},
		"squashed, then more": {func(r, tree gittest.Repo) { squash(r, tree); tree.Commit("a.txt", " two\n") }, "unmerged"},
		"rebased, moved on": {func(r, tree gittest.Repo) {
			edit(tree)
			r.Commit("b.txt", "x")
			r.Git("cherry-pick", "main..topic")
			r.Commit("new", "y")
		}, ""},
		"half picked": {func(r, tree gittest.Repo) { edit(tree); r.Commit("b.txt", "x"); r.Git("cherry-pick", "topic~") }, "unmerged"},
		"a driver keeps ours": {func(r, tree gittest.Repo) {
			r.Git("config", "merge.mine.driver", "true")
			r.Write(".git/info/attributes", "* merge=mine\n")
			tree.Commit("a.txt", "theirs")
			r.Commit("a.txt", "ours")
		}, "unmerged"},
		"rebasing":          {func(r, tree gittest.Repo) { edit(tree); r.Commit("a.txt", "x"); tree.Stops("rebase", "main") }, "a rebase is under way"},
		"missing":           {func(_, tree gittest.Repo) { tree.Remove(".") }, ""},
		"missing, unmerged": {func(r, tree gittest.Repo) { edit(tree); r.Remove("../trees") }, "unmerged"},
		"no .git":           {func(_, tree gittest.Repo) { tree.Remove(".git") }, "cannot be checked"},
		"clean submodule":   {func(r, tree gittest.Repo) { submodule(r, tree) }, ""},
		"submodule .env":    {func(r, tree gittest.Repo) { submodule(r, tree).Write(".env", "") }, "nested repository sub: ignored, but not disposable: .env"},
		"submodule branch": {func(r, tree gittest.Repo) {
			sub := submodule(r, tree)
			sub.Git("switch", "-c", "side")
			sub.Commit("x", "")
			sub.Git("switch", "main")
		}, "submodule sub: 1 commit on no remote"},
		"ignored repository": {func(_, tree gittest.Repo) {
			tree.Git("init", "build/deep/lib")
			tree.At("build/deep/lib").Commit("x", "")
		}, "nested repository build/deep/lib: 1 commit on no remote"},
		"ignored worktree": {func(_, tree gittest.Repo) { tree.Git("worktree", "add", "build/inner") }, "another worktree lies inside: build/inner"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.NewRepo(t)
			tree := r.Worktree("topic")
			c.arrange(r, tree)
			if c.want != "" {
				assert.Contains(t, tree.Unsafe(), c.want)
				return
			}
			require.Empty(t, tree.Unsafe())
			require.NoError(t, git.Remove(t.Context(), r.Root, r.List()[1], true))
			assert.NoDirExists(t, tree.Root)
		})
	}
}
