package git_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
	"github.com/baton/baton/worktree/internal/gittest"
)

func TestInspectSnapshotAndStat(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t, "--object-format=sha256")
	r.Git("tag", "main")
	fork := r.Commit("crlf", "kept\r\n")
	tree := r.Worktree("topic")
	assert.Equal(t, fork, tree.Snapshot())
	tree.Git("mv", "a.txt", "moved.txt")
	head := tree.Commit()
	r.Commit("x", "1")
	mainHead := r.Commit("x", "2")
	r.Git("config", "core.autocrlf", "true")
	tree.Remove("b.txt")
	tree.Write(gittest.OddName, "1\n2\n", "crlf", "kept\r\nmore\r\n", "binary", "\x00", ".agent/handoffs/n.md", "note\n")

	var snapshot proto.CommitID
	tree.Untouched(func() {
		s := tree.Inspect("main")
		assert.EqualExportedValues(t, git.Survey{
			Head: head, MergeBase: fork, Ahead: 1, Behind: 2,
			Changed: []string{"a.txt", "b.txt", "binary", "crlf", "moved.txt", gittest.OddName}, Uncommitted: []string{"b.txt", "binary", "crlf", gittest.OddName},
		}, s)
		assert.Equal(t, proto.Diffstat{Files: 5, Insertions: 3, Deletions: 12}, tree.Stat("main"))
		snapshot = tree.Snapshot()
		again, err := git.Snapshot(t.Context(), tree.Root, git.Survey{Head: s.Head, Uncommitted: s.Uncommitted})
		require.NoError(t, err)
		assert.Equal(t, snapshot, again)
	})
	tree.Remove(".agent")
	tree.Commit()
	assert.Empty(t, tree.Git("diff", "--raw", "HEAD", string(snapshot)))
	recorded, err := git.StatBetween(t.Context(), r.Root, mainHead, tree.Commit(".agent/handoffs/n.md", "note\n"))
	require.NoError(t, err)
	assert.Equal(t, proto.Diffstat{Files: 5, Insertions: 3, Deletions: 12}, recorded)

	_, err = git.Inspect(t.Context(), tree.Root, "nowhere")
	gittest.RequireCode(t, proto.CodeNotFound, err)
	_, err = git.Conflicts(t.Context(), r.Root, head, "nowhere")
	gittest.RequireCode(t, proto.CodeFailed, err)
}

func TestSurveyBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	r := gittest.EmptyRepo(t)
	assert.Empty(t, r.Snapshot())
	r.Write("a", "1\n")
	assert.Equal(t, []string{"a"}, r.Inspect("main").Changed)
	assert.Equal(t, proto.Diffstat{Files: 1, Insertions: 1}, r.Stat("main"))
	assert.Equal(t, "1", r.Git("show", string(r.Snapshot())+":a"))
}

func TestSnapshotOfAResolvedMergeDoesNotConflict(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	tree := r.Worktree("topic")
	tree.Commit("a.txt", "ours\n")
	main := r.Commit("a.txt", "theirs\n")
	tree.Stops("merge", "main")
	tree.Write("a.txt", "both\n")
	conflicts, err := git.Conflicts(t.Context(), r.Root, main, tree.Snapshot())
	require.NoError(t, err)
	assert.Empty(t, conflicts)
}

func TestConflictThatLeavesNoFileUnmerged(t *testing.T) {
	t.Parallel()
	r := gittest.NewRepo(t)
	r.Commit("dir/d.txt", gittest.Lines("d"))
	tree := r.Worktree("topic")
	tree.Write("dir/new", "x")
	r.Remove("dir")
	conflicts, err := git.Conflicts(t.Context(), r.Root, r.Commit("one/c.txt", gittest.Lines("c"), "two/d.txt", gittest.Lines("d")), tree.Snapshot())
	require.NoError(t, err)
	assert.Equal(t, []string{"dir"}, conflicts)
}

// Each side of a pair is one of 21 randomly edited worktrees; their 210 pairs
// are predicted from snapshots, and then merged for real.
func TestConflictsAgreeWithRealMerges(t *testing.T) {
	t.Parallel()
	r := gittest.EmptyRepo(t)
	r.Commit("a", gittest.Lines("a"), "b", gittest.Lines("b"), "c", gittest.Lines("c"), "d", gittest.Lines("d"), "dir/e", gittest.Lines("e"), "dir/f", gittest.Lines("f"))
	var snapshots, commits []proto.CommitID
	for seed := range uint64(21) {
		random := rand.New(rand.NewPCG(seed, 1))
		tree := r.Worktree(fmt.Sprint("side", seed))
		for range 1 + random.IntN(3) {
			tree.EditAtRandom(random)
			switch random.IntN(4) {
			case 0:
				tree.Commit()
			case 1:
				tree.Git("add", "-A")
			}
		}
		snapshots, commits = append(snapshots, tree.Snapshot()), append(commits, tree.Commit())
	}
	verdicts := map[bool]int{}
	for i := range commits {
		for j := range i {
			predicted, err := git.Conflicts(t.Context(), r.Root, snapshots[i], snapshots[j])
			require.NoError(t, err)
			r.Git("reset", "-q", "--hard", string(commits[i]))
			out, err := r.Try("merge", "--no-commit", "--no-ff", string(commits[j]))
			require.Equal(t, err != nil, len(predicted) > 0, "seeds %d and %d: predicted %v\n%s", i, j, predicted, out)
			verdicts[err != nil]++
			if err == nil {
				continue
			}
			var unmerged []string
			for name := range strings.FieldsSeq(r.Git("diff", "--name-only", "--diff-filter=U")) {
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
