package git_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

func (r repo) inspect(base string) git.Survey {
	s, err := git.Inspect(r.t.Context(), r.root, base)
	require.NoError(r.t, err)
	return s
}

func (r repo) snapshot() proto.CommitID {
	id, err := git.Snapshot(r.t.Context(), r.root, r.inspect("main"))
	require.NoError(r.t, err)
	return id
}

func (r repo) stat(base string) proto.Diffstat {
	began := r.inspect(base).MergeBase
	work, _, err := git.OwnWork(r.t.Context(), r.root, git.Stint{Began: began, Since: began})
	require.NoError(r.t, err)
	return work.Diffstat
}

func TestInspectSnapshotAndStat(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "--object-format=sha256")
	r.git("tag", "main")
	fork := r.commit("crlf", "kept\r\n")
	tree := r.worktree("topic")
	assert.Equal(t, fork, tree.snapshot())
	tree.git("mv", "a.txt", "moved.txt")
	head := tree.commit()
	r.commit("x", "1")
	mainHead := r.commit("x", "2")
	r.git("config", "core.autocrlf", "true")
	tree.remove("b.txt")
	tree.write(oddName, "1\n2\n", "crlf", "kept\r\nmore\r\n", "binary", "\x00", ".agent/handoffs/n.md", "note\n")

	var snapshot proto.CommitID
	tree.untouched(func() {
		s := tree.inspect("main")
		assert.EqualExportedValues(t, git.Survey{
			Head: head, MergeBase: fork, Ahead: 1, Behind: 2,
			Changed: []string{"a.txt", "b.txt", "binary", "crlf", "moved.txt", oddName}, Uncommitted: []string{"b.txt", "binary", "crlf", oddName},
		}, s)
		assert.Equal(t, proto.Diffstat{Files: 5, Insertions: 3, Deletions: 12}, tree.stat("main"))
		snapshot = tree.snapshot()
		again, err := git.Snapshot(t.Context(), tree.root, git.Survey{Head: s.Head, Uncommitted: s.Uncommitted})
		require.NoError(t, err)
		assert.Equal(t, snapshot, again)
	})
	tree.remove(".agent")
	tree.commit()
	assert.Empty(t, tree.git("diff", "--raw", "HEAD", string(snapshot)))
	recorded, err := git.StatBetween(t.Context(), r.root, mainHead, tree.commit(".agent/handoffs/n.md", "note\n"))
	require.NoError(t, err)
	assert.Equal(t, proto.Diffstat{Files: 5, Insertions: 3, Deletions: 12}, recorded)

	_, err = git.Inspect(t.Context(), tree.root, "nowhere")
	requireCode(t, proto.CodeNotFound, err)
	_, err = git.Conflicts(t.Context(), r.root, head, "nowhere")
	requireCode(t, proto.CodeFailed, err)
}

func TestSurveyBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	assert.Empty(t, r.snapshot())
	r.write("a", "1\n")
	assert.Equal(t, []string{"a"}, r.inspect("main").Changed)
	assert.Equal(t, proto.Diffstat{Files: 1, Insertions: 1}, r.stat("main"))
	assert.Equal(t, "1", r.git("show", string(r.snapshot())+":a"))
}

func TestSnapshotOfAResolvedMergeDoesNotConflict(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	tree := r.worktree("topic")
	tree.commit("a.txt", "ours\n")
	main := r.commit("a.txt", "theirs\n")
	tree.stops("merge", "main")
	tree.write("a.txt", "both\n")
	conflicts, err := git.Conflicts(t.Context(), r.root, main, tree.snapshot())
	require.NoError(t, err)
	assert.Empty(t, conflicts)
}

func TestConflictThatLeavesNoFileUnmerged(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit("dir/d.txt", lines("d"))
	tree := r.worktree("topic")
	tree.write("dir/new", "x")
	r.remove("dir")
	conflicts, err := git.Conflicts(t.Context(), r.root, r.commit("one/c.txt", lines("c"), "two/d.txt", lines("d")), tree.snapshot())
	require.NoError(t, err)
	assert.Equal(t, []string{"dir"}, conflicts)
}

// editAtRandom makes one change of a kind that merges can trip over.
func (r repo) editAtRandom(random *rand.Rand) {
	files := slices.Sorted(maps.Keys(r.files()))
	file := files[random.IntN(len(files))]
	text := strings.SplitAfter(r.read(file), "\n")
	fresh := []string{"x", "y", "dir/x", "z/x"}[random.IntN(4)]
	switch random.IntN(9) {
	case 0:
		r.remove(file)
	case 1, 2:
		r.remove(file)
		r.put(fresh, strings.Join(text, ""))
	case 3:
		r.put(fresh, lines(fmt.Sprint(random.IntN(2))))
	case 4:
		r.put(file+"/inner", lines("inner"))
	case 5:
		if folder := path.Dir(file); folder != "." && random.IntN(2) == 0 {
			r.put(folder, lines("flat"))
		} else if folder == "dir" {
			r.remove("z")
			require.NoError(r.t, os.Rename(r.path("dir"), r.path("z")))
		}
	default:
		text[random.IntN(len(text))] = fmt.Sprintln("edit", random.IntN(2))
		r.write(file, strings.Join(text, ""))
	}
}

// put writes a file whatever is in its way.
func (r repo) put(rel, content string) {
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(r.path(dir)); err == nil && !info.IsDir() {
			r.remove(dir)
		}
	}
	r.remove(rel)
	r.write(rel, content)
}

// Each side of a pair is one of 21 randomly edited worktrees; their 210 pairs
// are predicted from snapshots, and then merged for real.
func TestConflictsAgreeWithRealMerges(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	r.commit("a", lines("a"), "b", lines("b"), "c", lines("c"), "d", lines("d"), "dir/e", lines("e"), "dir/f", lines("f"))
	var snapshots, commits []proto.CommitID
	for seed := range uint64(21) {
		random := rand.New(rand.NewPCG(seed, 1))
		tree := r.worktree(fmt.Sprint("side", seed))
		for range 1 + random.IntN(3) {
			tree.editAtRandom(random)
			switch random.IntN(4) {
			case 0:
				tree.commit()
			case 1:
				tree.git("add", "-A")
			}
		}
		snapshots, commits = append(snapshots, tree.snapshot()), append(commits, tree.commit())
	}
	verdicts := map[bool]int{}
	for i := range commits {
		for j := range i {
			predicted, err := git.Conflicts(t.Context(), r.root, snapshots[i], snapshots[j])
			require.NoError(t, err)
			r.git("reset", "-q", "--hard", string(commits[i]))
			out, err := r.try("merge", "--no-commit", "--no-ff", string(commits[j]))
			require.Equal(t, err != nil, len(predicted) > 0, "seeds %d and %d: predicted %v\n%s", i, j, predicted, out)
			verdicts[err != nil]++
			if err == nil {
				continue
			}
			var unmerged []string
			for name := range strings.FieldsSeq(r.git("diff", "--name-only", "--diff-filter=U")) {
				name, _, _ = strings.Cut(name, "~")
				unmerged = append(unmerged, name)
			}
			if slices.Sort(unmerged); len(unmerged) > 0 {
				require.Equal(t, slices.Compact(unmerged), predicted, "seeds %d and %d", i, j)
			}
		}
	}
	t.Logf("%d pairs conflict and %d do not", verdicts[true], verdicts[false])
	assert.Greater(t, min(verdicts[true], verdicts[false]), 40)
}
