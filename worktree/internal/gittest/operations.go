package gittest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/saved"
)

func (r Repo) Look() proto.Evidence {
	r.T.Helper()
	e := saved.Gather(r.T.Context(), r.Root, saved.Gathering{}, Noon)
	require.Empty(r.T, e.Warnings)
	return e
}

func (r Repo) Restore(ref string, force bool) []string {
	r.T.Helper()
	restored, err := saved.Restore(r.T.Context(), r.Root, ref, force)
	require.NoError(r.T, err)
	return restored.Files
}

func (r Repo) Refuses(force bool, naming string) {
	r.T.Helper()
	r.Untouched(func() {
		_, err := saved.Restore(r.T.Context(), r.Root, SavedRef, force)
		RequireCode(r.T, proto.CodeRefused, err)
		require.ErrorContains(r.T, err, naming)
	})
}

func (r Repo) Discard() {
	r.Git("reset", "-q", "--hard")
	r.Git("clean", "-qfd")
}

func (r Repo) ListSaved() []saved.Work {
	list, err := saved.List(r.T.Context(), r.Root)
	require.NoError(r.T, err)
	return list
}

func (r Repo) Inspect(base string) git.Survey {
	s, err := git.Inspect(r.T.Context(), r.Root, base)
	require.NoError(r.T, err)
	return s
}

func (r Repo) Snapshot() proto.CommitID {
	id, err := git.Snapshot(r.T.Context(), r.Root, r.Inspect("main"))
	require.NoError(r.T, err)
	return id
}

func (r Repo) Stat(base string) proto.Diffstat {
	began := r.Inspect(base).MergeBase
	work, _, err := git.OwnWork(r.T.Context(), r.Root, proto.Tenure{Began: began, Since: began})
	require.NoError(r.T, err)
	return work.Diffstat
}

// EditAtRandom makes one change of a kind that merges can trip over.
func (r Repo) EditAtRandom(random *rand.Rand) {
	files := slices.Sorted(maps.Keys(r.Files()))
	file := files[random.IntN(len(files))]
	text := strings.SplitAfter(r.Read(file), "\n")
	fresh := []string{"x", "y", "dir/x", "z/x"}[random.IntN(4)]
	switch random.IntN(9) {
	case 0:
		r.Remove(file)
	case 1, 2:
		r.Remove(file)
		r.put(fresh, strings.Join(text, ""))
	case 3:
		r.put(fresh, Lines(fmt.Sprint(random.IntN(2))))
	case 4:
		r.put(file+"/inner", Lines("inner"))
	case 5:
		if folder := path.Dir(file); folder != "." && random.IntN(2) == 0 {
			r.put(folder, Lines("flat"))
		} else if folder == "dir" {
			r.Remove("z")
			require.NoError(r.T, os.Rename(r.Path("dir"), r.Path("z")))
		}
	default:
		text[random.IntN(len(text))] = fmt.Sprintln("edit", random.IntN(2))
		r.Write(file, strings.Join(text, ""))
	}
}

// put writes a file whatever is in its way.
func (r Repo) put(rel, content string) {
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(r.Path(dir)); err == nil && !info.IsDir() {
			r.Remove(dir)
		}
	}
	r.Remove(rel)
	r.Write(rel, content)
}

func (r Repo) List() []git.Worktree {
	trees, err := git.List(r.T.Context(), r.Root)
	require.NoError(r.T, err)
	return trees
}

func (r Repo) Base() string {
	base, err := git.Base(r.T.Context(), r.Root)
	require.NoError(r.T, err)
	return base
}

func (r Repo) Unsafe() string {
	reasons, err := git.RemovalBlockers(r.T.Context(), r.Root, "main", []string{"node_modules", "*.pyc"})
	require.NoError(r.T, err)
	return strings.Join(reasons, "\n")
}
