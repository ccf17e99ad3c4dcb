package saved_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/internal/gittest"
	"github.com/baton/baton/worktree/saved"
)

func TestSaveAndRestoreByteForByte(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		r := gittest.NewRepo(t, "--object-format="+format)
		r.Git("config", "filter.upper.clean", "tr a-z A-Z")
		r.Commit(".gitattributes", "*.txt text\n*.up filter=upper\n", "run", "", "file", "", "gone", "", "folder/x", "", "uncached", "", "old", "moved")
		r.Write("a.txt", "staged\r\n", "fleeting", "only in the index")
		r.Git("add", "a.txt", "fleeting")
		r.Git("mv", "old", "renamed")
		r.Git("rm", "-q", "--cached", "uncached")
		for _, rel := range []string{"file", "gone", "folder", "dir", "fleeting"} {
			r.Remove(rel)
		}
		r.Write("a.txt", "mixed\r\nends\n", gittest.OddName, "\x00\xff", "x.up", "lower", "file/now", "a folder", "folder", "now a file", "empty", "")
		r.Link("dir", "file")
		require.NoError(t, os.Chmod(r.Path("run"), 0o755))
		files, index := r.Files(), r.Git("ls-files", "--stage")

		var e proto.Evidence
		r.Untouched(func() { e = r.Save() })
		assert.Equal(t, &proto.SavedWork{Ref: gittest.SavedRef, Commit: proto.CommitID(r.Git("rev-parse", gittest.SavedRef))}, e.Saved)
		assert.Equal(t, string(r.Head()), r.Git("rev-parse", gittest.SavedRef+"^1"))
		assert.Equal(t, r.Git("write-tree"), r.Git("rev-parse", gittest.SavedRef+"^2^{tree}"))
		assert.Empty(t, r.Restore(gittest.SavedRef, false), "nothing is left to do")

		r.Discard()
		r.Git("gc", "-q", "--prune=now")
		for _, target := range []gittest.Repo{r.Worktree("elsewhere"), r} {
			assert.Contains(t, target.Restore(gittest.SavedRef, false), "gone")
			assert.Equal(t, files, target.Files())
			assert.Equal(t, index, target.Git("ls-files", "--stage"))
		}
		r.Git("fsck", "--strict")
	}
}

func TestSaveBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	r := gittest.EmptyRepo(t)
	r.Write("staged", "1", "untracked", "2")
	r.Git("add", "staged")
	r.Save()
	r.Write("untracked", "3")
	r.Save()
	files := r.Files()
	r.Discard()
	assert.Equal(t, []string{"staged", "untracked"}, r.Restore(gittest.SavedRef, false))
	assert.Equal(t, files, r.Files())
	assert.Equal(t, "staged", r.Git("ls-files"))
	assert.False(t, r.ListSaved()[0].Safe)
}

func TestSaveInTheMiddleOfAConflict(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"merge", "rebase", "cherry-pick"} {
		r := gittest.NewRepo(t)
		r.Worktree("other").Commit("a.txt", "theirs\n", "b.txt", "theirs\n", "new", "theirs")
		r.Remove("b.txt")
		r.Commit("a.txt", "ours\n", "new", "ours")
		r.Stops(operation, "other")
		files, index := r.Files(), r.Git("ls-files", "--stage")
		r.Untouched(func() {
			e := r.Save()
			assert.Equal(t, operation, e.Operation)
			assert.Equal(t, []string{"a.txt", "b.txt", "new"}, e.Conflicted)
		})
		assert.Equal(t, "main", r.Base())
		r.Remove("a.txt")
		assert.Equal(t, []string{"a.txt"}, r.Restore(gittest.SavedRef, false))
		assert.Equal(t, files, r.Files())
		assert.Equal(t, index, r.Git("ls-files", "--stage"))
	}
}

func TestSavingAgainKeepsTheEarlierSave(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Write("a.txt", "one")
	first := r.Save().Saved.Commit
	again := saved.Gather(t.Context(), r.Root, saved.Gathering{SaveAs: gittest.SavedRef}, gittest.Noon.AddDate(0, 0, 1))
	assert.Equal(t, first, again.Saved.Commit)
	r.Git("add", "a.txt")
	second := r.Save().Saved.Commit
	assert.NotEqual(t, first, second)
	r.Write("a.txt", "two")
	r.Save()
	r.Git("merge-base", "--is-ancestor", string(first), gittest.SavedRef)
	r.Discard()
	r.Restore(string(first), false)
	assert.Equal(t, "one", r.Read("a.txt"))
}

func TestSkippedFilesAreListedAndLeftAlone(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.AddSubmodule("sub")
	r.Git("init", "-q", "nested")
	r.Write("nested/x", "", "sub/a.txt", "edited", "b.txt", "saved", "a.txt", "staged")
	r.Git("add", "a.txt")
	const huge = 50<<20 + 1
	require.NoError(t, os.Truncate(r.Path("a.txt"), huge))
	assert.Equal(t, []proto.Skipped{
		{Path: "a.txt", Reason: "larger than 50 MiB"}, {Path: "nested", Reason: "a nested repository"}, {Path: "sub", Reason: "a nested repository"},
	}, r.Save().Saved.Skipped)
	r.Remove("b.txt")
	assert.Equal(t, []string{"b.txt"}, r.Restore(gittest.SavedRef, true))
	info, err := os.Stat(r.Path("a.txt"))
	require.NoError(t, err)
	assert.EqualValues(t, huge, info.Size())

	require.NoError(t, os.Truncate(r.Path("b.txt"), huge))
	_, err = saved.Restore(t.Context(), r.Root, gittest.SavedRef, true)
	gittest.RequireCode(t, proto.CodeRefused, err)
	assert.ErrorContains(t, err, "cannot be saved first: b.txt")
}

func TestRestoreOverwritesOnlyByForce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arrange func(gittest.Repo)
		refusal string
	}{
		"edited":    {func(r gittest.Repo) { r.Write("a.txt", "other") }, "uncommitted changes: a.txt"},
		"untracked": {func(r gittest.Repo) { r.Write("new", "other") }, "uncommitted changes: new"},
		"staged":    {func(r gittest.Repo) { r.Write("a.txt", "other"); r.Git("add", "a.txt"); r.Write("a.txt", "saved") }, "uncommitted changes: a.txt"},
		"ignored":   {func(r gittest.Repo) { r.Write("new", "other", ".git/info/exclude", "new\n") }, "uncommitted changes: new"},
		"unwatched": {func(r gittest.Repo) { r.Git("update-index", "--assume-unchanged", "a.txt"); r.Write("a.txt", "other") }, "uncommitted changes: a.txt"},
		"deletion":  {func(r gittest.Repo) { r.Write("b.txt", "other") }, "uncommitted changes: b.txt"},
		"committed": {func(r gittest.Repo) { r.Commit("a.txt", "other"); r.Write("unrelated", "") }, "later commits changed: a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.NewRepo(t)
			r.Write("a.txt", "saved", "new", "saved")
			r.Remove("b.txt")
			r.Save()
			r.Discard()
			c.arrange(r)
			r.Refuses(false, c.refusal)

			restored, err := saved.Restore(t.Context(), r.Root, gittest.SavedRef, true)
			require.NoError(t, err)
			assert.Equal(t, "savedsaved", r.Read("a.txt")+r.Read("new"))
			assert.NoFileExists(t, r.Path("b.txt"))
			list := r.ListSaved()
			require.Len(t, list, 2)
			assert.Equal(t, list[1].Ref, restored.Replaced)
			r.Git("grep", "other", list[1].Ref, list[1].Ref+"^2")
		})
	}
}

func TestRestoreKeepsWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	r, outside := gittest.NewRepo(t), gittest.Repo{T: t, Root: gittest.Scratch(t)}
	r.Write("new/file", "saved", "a.txt", "saved")
	r.Save()
	r.Discard()
	r.Link("new", outside.Root)
	r.Refuses(true, "in the way of the saved files: new")
	r.Remove("new")
	r.Write("new/file/inner.log", "")
	r.Refuses(true, "new/file/inner.log")
	r.Remove("new")

	outside.Write("target", "outside")
	r.Remove("a.txt")
	r.Link("a.txt", outside.Path("target"))
	r.Restore(gittest.SavedRef, true)
	assert.Len(t, outside.Files(), 1)
	assert.Equal(t, "outside", outside.Read("target"))

	r.Commit()
	assert.Empty(t, r.Restore(gittest.SavedRef, false), "committed work is already there")
	_, err := saved.Restore(t.Context(), r.Root, "main", true)
	gittest.RequireCode(t, proto.CodeInvalid, err)
	_, err = saved.Restore(t.Context(), r.Root, "refs/baton/saved/none", true)
	gittest.RequireCode(t, proto.CodeNotFound, err)
}

func TestSavedWorkIsSafeOnceEveryVersionIsCommitted(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	assert.Empty(t, r.ListSaved())
	tree := r.Worktree("topic")
	tree.Commit("on the branch", "committed")
	tree.Write("a.txt", "earlier")
	tree.Save()
	tree.Write("a.txt", "staged")
	tree.Git("add", "a.txt")
	tree.Write("a.txt", "working", "b.txt", gittest.Lines("c"))
	work := tree.Save().Saved
	require.NoError(t, git.Remove(t.Context(), r.Root, r.List()[1], true))
	assert.EqualExportedValues(t, []saved.Work{{Ref: gittest.SavedRef, Commit: work.Commit, At: gittest.Noon, Files: []string{"a.txt", "b.txt"}}}, r.ListSaved())

	versions := []string{"earlier", "staged", "working", "committed"}
	start := r.Head()
	for _, lacking := range append(versions, "") {
		r.Git("reset", "-q", "--hard", string(start))
		for _, content := range versions {
			switch content {
			case lacking:
				r.Commit("under another name", content)
			case "committed":
				r.Commit("on the branch", content)
			default:
				r.Commit("a.txt", content)
			}
		}
		r.Commit("b.txt", gittest.Lines("c"))
		assert.Equal(t, lacking == "", r.ListSaved()[0].Safe, lacking)
	}

	gittest.RequireCode(t, proto.CodeInvalid, saved.Drop(t.Context(), r.Root, "refs/heads/main"))
	require.NoError(t, saved.Drop(t.Context(), r.Root, gittest.SavedRef))
	gittest.RequireCode(t, proto.CodeNotFound, saved.Drop(t.Context(), r.Root, gittest.SavedRef))
	assert.Empty(t, r.ListSaved())
}
