package radar_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/worktree/git"
)

// findings gives each pair as "a+b [files] [conflicts]".
func (r repo) findings(scanner *radar.Scanner) []string {
	var found []string
	for _, pair := range scanner.Pairs(r.t.Context(), r.scan(scanner), "") {
		require.NoError(r.t, pair.Fault)
		found = append(found, fmt.Sprintf("%s+%s %v %v", pair.A.Branch, pair.B.Branch, pair.Files, pair.Conflicts))
	}
	return found
}

func TestPairsFollowTheFilesAndTouchNothing(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "f", lines("f"), "g", lines("g"))
	a, b, scanner := r.worktree("a"), r.worktree("b"), radar.NewScanner(r.root)
	a.commit("f", "first\n"+lines("f"))
	b.write("g", "other")
	assert.Empty(t, r.findings(scanner))

	b.write("f", lines("f")+"other\n")
	assert.Equal(t, []string{"a+b [f] []"}, r.findings(scanner))

	// The same size, at once: only the content tells it from the last.
	b.write("f", "other\n"+lines("f"))
	untouched := func() []string {
		index, err := os.ReadFile(r.path(".git/worktrees/b/index"))
		require.NoError(t, err)
		return []string{string(index), b.git("status", "--porcelain"), r.git("for-each-ref")}
	}
	before := untouched()
	assert.Equal(t, []string{"a+b [f] [f]"}, r.findings(scanner))
	assert.Equal(t, before, untouched())

	require.NoError(t, os.RemoveAll(b.root))
	assert.Empty(t, r.findings(scanner))
}

func TestMergedWorkIsNoOverlap(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "f", lines("f"))
	a, b := r.worktree("a"), r.worktree("b")
	a.commit("f", "a's")
	b.git("merge", "a")
	b.commit("f", "b's, on top of a's")
	assert.Empty(t, r.findings(radar.NewScanner(r.root)))
}

func TestCommitsOnTheBaseMeetATreeThatIsBehind(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "f", lines("f"))
	r.worktree("a").write("f", "a's")
	r.commit("f", "main's")
	assert.Equal(t, []string{"main+a [f] [f]"}, r.findings(radar.NewScanner(r.root)))
}

// editAtRandom makes one change of a kind that merges can trip over.
func (r repo) editAtRandom(random *rand.Rand) {
	file := []string{"a", "b", "c", "dir/d", "dir/sub/e"}[random.IntN(5)]
	fresh := []string{"x", "dir/x", "dir/sub/x", "moved/x", "x/y"}[random.IntN(5)]
	content, err := os.ReadFile(r.path(file))
	switch kind := random.IntN(8); {
	case err != nil || kind < 2:
		r.write(fresh, lines(fmt.Sprint(random.IntN(2))))
	case kind == 2:
		r.remove(file)
	case kind == 3:
		r.remove(file)
		r.write(fresh, string(content))
	case kind == 4 && file != filepath.Base(file):
		r.remove("moved")
		require.NoError(r.t, os.Rename(r.path(filepath.Dir(file)), r.path("moved")))
	default:
		text := strings.SplitAfter(string(content), "\n")
		text[random.IntN(len(text))] = fmt.Sprintln("edit", random.IntN(2))
		r.write(file, strings.Join(text, ""))
	}
}

// The radar tries a merge only for pairs whose work meets. Each of the 210 pairs
// of 21 worktrees is then merged for real, so a pair that it passed over shows.
func TestVerdictsAgreeWithRealMerges(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "a", lines("a"), "b", lines("b"), "c", lines("c"), "dir/d", lines("d"), "dir/sub/e", lines("e"))
	var sides []repo
	for seed := range uint64(21) {
		random, side := rand.New(rand.NewPCG(seed, 2)), r.worktree(fmt.Sprintf("side%02d", seed))
		for range 1 + random.IntN(3) {
			if side.editAtRandom(random); random.IntN(3) == 0 {
				side.commit()
			}
		}
		sides = append(sides, side)
	}
	scanner := radar.NewScanner(r.root)
	predicted, withoutCommonFile := map[[2]string]bool{}, 0
	for _, pair := range scanner.Pairs(t.Context(), r.scan(scanner), "") {
		require.NoError(t, pair.Fault)
		predicted[[2]string{pair.A.Root, pair.B.Root}] = len(pair.Conflicts) > 0
		if len(pair.Files) == 0 {
			withoutCommonFile++
		}
	}
	verdicts := map[bool]int{}
	for j, b := range sides {
		b.commit()
		for _, a := range sides[:j] {
			r.git("reset", "--hard", filepath.Base(a.root))
			_, err := git.Run(t.Context(), r.root, "merge", "--no-commit", "--no-ff", filepath.Base(b.root))
			assert.Equal(t, err != nil, predicted[[2]string{a.root, b.root}], "%s and %s", a.root, b.root)
			verdicts[err != nil]++
		}
	}
	t.Logf("%d pairs conflict, %d of them with no file in common, and %d do not", verdicts[true], withoutCommonFile, verdicts[false])
	assert.Greater(t, min(verdicts[true], verdicts[false]), 30)
	assert.Positive(t, withoutCommonFile)
}

// BenchmarkTwentyWorktrees reports the whole radar's time as a multiple of one
// git status in each worktree in turn. Each has a commit and uncommitted work,
// and shares a file with its two neighbours.
func BenchmarkTwentyWorktrees(b *testing.B) {
	const worktrees = 20
	name := func(i int) string { return fmt.Sprintf("pkg%d/file%d.go", i/50, i) }
	source := func(value int) string { return fmt.Sprintf("package p\n\nfunc F() int { return %d }\n", value) }
	var files []string
	for i := range 10_000 {
		files = append(files, name(i), source(0))
	}
	r := newRepo(b, files...)
	trees := []repo{r}
	for i := 1; i < worktrees; i++ {
		trees = append(trees, r.worktree(fmt.Sprint("side", i)))
	}
	// Git reads again each file that is as new as the index, which would slow the baseline.
	time.Sleep(time.Second)
	for i, tree := range trees {
		tree.git("update-index", "--really-refresh", "--force-write-index")
		if i > 0 {
			tree.commit(name(1000+i), source(1))
		}
		tree.write(name(i), source(2), name((i+1)%worktrees), source(3), name(20_000+i), source(4))
	}
	againstStatus := func(name string, scanner func() *radar.Scanner) {
		b.Run(name, func(b *testing.B) {
			var baseline time.Duration
			for b.Loop() {
				b.StopTimer()
				start := time.Now()
				for _, tree := range trees {
					tree.git("status", "--porcelain")
				}
				baseline += time.Since(start)
				b.StartTimer()
				require.Len(b, r.findings(scanner()), worktrees)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(baseline), "x-status")
		})
	}
	var scanner *radar.Scanner
	againstStatus("first", func() *radar.Scanner {
		scanner = radar.NewScanner(r.root)
		return scanner
	})
	againstStatus("again", func() *radar.Scanner {
		if scanner == nil {
			scanner = radar.NewScanner(r.root)
		}
		return scanner
	})
}
