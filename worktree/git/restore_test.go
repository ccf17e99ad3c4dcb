package git_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

func (r repo) restore(ref string, force bool) []string {
	r.t.Helper()
	restored, err := git.Restore(r.t.Context(), r.root, ref, force)
	require.NoError(r.t, err)
	return restored.Files
}

func (r repo) refuses(force bool, naming string) {
	r.t.Helper()
	r.untouched(func() {
		_, err := git.Restore(r.t.Context(), r.root, savedRef, force)
		requireCode(r.t, proto.CodeRefused, err)
		require.ErrorContains(r.t, err, naming)
	})
}

func (r repo) discard() {
	r.git("reset", "-q", "--hard")
	r.git("clean", "-qfd")
}

func (r repo) listSaved() []git.Work {
	list, err := git.ListWork(r.t.Context(), r.root)
	require.NoError(r.t, err)
	return list
}

func TestSaveAndRestoreByteForByte(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		r := newRepo(t, "--object-format="+format)
		r.git("config", "filter.upper.clean", "tr a-z A-Z")
		r.commit(".gitattributes", "*.txt text\n*.up filter=upper\n", "run", "", "file", "", "gone", "", "folder/x", "", "uncached", "", "old", "moved")
		r.write("a.txt", "staged\r\n", "fleeting", "only in the index")
		r.git("add", "a.txt", "fleeting")
		r.git("mv", "old", "renamed")
		r.git("rm", "-q", "--cached", "uncached")
		for _, rel := range []string{"file", "gone", "folder", "dir", "fleeting"} {
			r.remove(rel)
		}
		r.write("a.txt", "mixed\r\nends\n", oddName, "\x00\xff", "x.up", "lower", "file/now", "a folder", "folder", "now a file", "empty", "")
		r.link("dir", "file")
		require.NoError(t, os.Chmod(r.path("run"), 0o755))
		files, index := r.files(), r.git("ls-files", "--stage")

		var e proto.Evidence
		r.untouched(func() { e = r.save() })
		assert.Equal(t, &proto.SavedWork{Ref: savedRef, Commit: proto.CommitID(r.git("rev-parse", savedRef))}, e.Saved)
		assert.Equal(t, string(r.head()), r.git("rev-parse", savedRef+"^1"))
		assert.Equal(t, r.git("write-tree"), r.git("rev-parse", savedRef+"^2^{tree}"))
		assert.Empty(t, r.restore(savedRef, false), "nothing is left to do")

		r.discard()
		r.git("gc", "-q", "--prune=now")
		for _, target := range []repo{r.worktree("elsewhere"), r} {
			assert.Contains(t, target.restore(savedRef, false), "gone")
			assert.Equal(t, files, target.files())
			assert.Equal(t, index, target.git("ls-files", "--stage"))
		}
		r.git("fsck", "--strict")
	}
}

func TestSaveBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	r.write("staged", "1", "untracked", "2")
	r.git("add", "staged")
	r.save()
	r.write("untracked", "3")
	r.save()
	files := r.files()
	r.discard()
	assert.Equal(t, []string{"staged", "untracked"}, r.restore(savedRef, false))
	assert.Equal(t, files, r.files())
	assert.Equal(t, "staged", r.git("ls-files"))
	assert.False(t, r.listSaved()[0].Safe)
}

func TestSaveInTheMiddleOfAConflict(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"merge", "rebase", "cherry-pick"} {
		r := newRepo(t)
		r.worktree("other").commit("a.txt", "theirs\n", "b.txt", "theirs\n", "new", "theirs")
		r.remove("b.txt")
		r.commit("a.txt", "ours\n", "new", "ours")
		r.stops(operation, "other")
		files, index := r.files(), r.git("ls-files", "--stage")
		r.untouched(func() {
			e := r.save()
			assert.Equal(t, operation, e.Operation)
			assert.Equal(t, []string{"a.txt", "b.txt", "new"}, e.Conflicted)
		})
		assert.Equal(t, "main", r.base())
		r.remove("a.txt")
		assert.Equal(t, []string{"a.txt"}, r.restore(savedRef, false))
		assert.Equal(t, files, r.files())
		assert.Equal(t, index, r.git("ls-files", "--stage"))
	}
}

func TestSavingAgainKeepsTheEarlierSave(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("a.txt", "one")
	first := r.save().Saved.Commit
	again := git.Gather(t.Context(), r.root, git.Gathering{SaveAs: savedRef}, noon.AddDate(0, 0, 1))
	assert.Equal(t, first, again.Saved.Commit)
	r.git("add", "a.txt")
	second := r.save().Saved.Commit
	assert.NotEqual(t, first, second)
	r.write("a.txt", "two")
	r.save()
	r.git("merge-base", "--is-ancestor", string(first), savedRef)
	r.discard()
	r.restore(string(first), false)
	assert.Equal(t, "one", r.read("a.txt"))
}

func TestSkippedFilesAreListedAndLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.addSubmodule("sub")
	r.git("init", "-q", "nested")
	r.write("nested/x", "", "sub/a.txt", "edited", "b.txt", "saved", "a.txt", "staged")
	r.git("add", "a.txt")
	const huge = 50<<20 + 1
	require.NoError(t, os.Truncate(r.path("a.txt"), huge))
	assert.Equal(t, []proto.Skipped{
		{Path: "a.txt", Reason: "larger than 50 MiB"}, {Path: "nested", Reason: "a nested repository"}, {Path: "sub", Reason: "a nested repository"},
	}, r.save().Saved.Skipped)
	r.remove("b.txt")
	assert.Equal(t, []string{"b.txt"}, r.restore(savedRef, true))
	info, err := os.Stat(r.path("a.txt"))
	require.NoError(t, err)
	assert.EqualValues(t, huge, info.Size())

	require.NoError(t, os.Truncate(r.path("b.txt"), huge))
	_, err = git.Restore(t.Context(), r.root, savedRef, true)
	requireCode(t, proto.CodeRefused, err)
	assert.ErrorContains(t, err, "cannot be saved first: b.txt")
}

func TestRestoreOverwritesOnlyByForce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arrange func(repo)
		refusal string
	}{
		"edited":    {func(r repo) { r.write("a.txt", "other") }, "uncommitted changes: a.txt"},
		"untracked": {func(r repo) { r.write("new", "other") }, "uncommitted changes: new"},
		"staged":    {func(r repo) { r.write("a.txt", "other"); r.git("add", "a.txt"); r.write("a.txt", "saved") }, "uncommitted changes: a.txt"},
		"ignored":   {func(r repo) { r.write("new", "other", ".git/info/exclude", "new\n") }, "uncommitted changes: new"},
		"unwatched": {func(r repo) { r.git("update-index", "--assume-unchanged", "a.txt"); r.write("a.txt", "other") }, "uncommitted changes: a.txt"},
		"deletion":  {func(r repo) { r.write("b.txt", "other") }, "uncommitted changes: b.txt"},
		"committed": {func(r repo) { r.commit("a.txt", "other"); r.write("unrelated", "") }, "later commits changed: a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.write("a.txt", "saved", "new", "saved")
			r.remove("b.txt")
			r.save()
			r.discard()
			c.arrange(r)
			r.refuses(false, c.refusal)

			restored, err := git.Restore(t.Context(), r.root, savedRef, true)
			require.NoError(t, err)
			assert.Equal(t, "savedsaved", r.read("a.txt")+r.read("new"))
			assert.NoFileExists(t, r.path("b.txt"))
			list := r.listSaved()
			require.Len(t, list, 2)
			assert.Equal(t, list[1].Ref, restored.Replaced)
			r.git("grep", "other", list[1].Ref, list[1].Ref+"^2")
		})
	}
}

func TestRestoreKeepsWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	r, outside := newRepo(t), repo{t, scratch(t)}
	r.write("new/file", "saved", "a.txt", "saved")
	r.save()
	r.discard()
	r.link("new", outside.root)
	r.refuses(true, "in the way of the saved files: new")
	r.remove("new")
	r.write("new/file/inner.log", "")
	r.refuses(true, "new/file/inner.log")
	r.remove("new")

	outside.write("target", "outside")
	r.remove("a.txt")
	r.link("a.txt", outside.path("target"))
	r.restore(savedRef, true)
	assert.Len(t, outside.files(), 1)
	assert.Equal(t, "outside", outside.read("target"))

	r.commit()
	assert.Empty(t, r.restore(savedRef, false), "committed work is already there")
	_, err := git.Restore(t.Context(), r.root, "main", true)
	requireCode(t, proto.CodeInvalid, err)
	_, err = git.Restore(t.Context(), r.root, "refs/baton/saved/none", true)
	requireCode(t, proto.CodeNotFound, err)
}

func TestSavedWorkIsSafeOnceEveryVersionIsCommitted(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	assert.Empty(t, r.listSaved())
	tree := r.worktree("topic")
	tree.commit("on the branch", "committed")
	tree.write("a.txt", "earlier")
	tree.save()
	tree.write("a.txt", "staged")
	tree.git("add", "a.txt")
	tree.write("a.txt", "working", "b.txt", lines("c"))
	saved := tree.save().Saved
	require.NoError(t, git.Remove(t.Context(), r.root, r.list()[1], true))
	assert.EqualExportedValues(t, []git.Work{{Ref: savedRef, Commit: saved.Commit, At: noon, Files: []string{"a.txt", "b.txt"}}}, r.listSaved())

	versions := []string{"earlier", "staged", "working", "committed"}
	start := r.head()
	for _, lacking := range append(versions, "") {
		r.git("reset", "-q", "--hard", string(start))
		for _, content := range versions {
			switch content {
			case lacking:
				r.commit("under another name", content)
			case "committed":
				r.commit("on the branch", content)
			default:
				r.commit("a.txt", content)
			}
		}
		r.commit("b.txt", lines("c"))
		assert.Equal(t, lacking == "", r.listSaved()[0].Safe, lacking)
	}

	requireCode(t, proto.CodeInvalid, git.DropSaved(t.Context(), r.root, "refs/heads/main"))
	require.NoError(t, git.DropSaved(t.Context(), r.root, savedRef))
	requireCode(t, proto.CodeNotFound, git.DropSaved(t.Context(), r.root, savedRef))
	assert.Empty(t, r.listSaved())
}
