package git_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/worktree/git"
)

// largeWorktree has 10,000 files, a commit that main lacks, and uncommitted work.
func largeWorktree(b *testing.B) repo {
	r := emptyRepo(b)
	for i := range 10_000 {
		name := fmt.Sprintf("pkg%d/file%d.go", i/50, i)
		r.write(name, lines(fmt.Sprint(i%100)))
		// Git reads again each file that is as new as the index, which would slow the baseline.
		require.NoError(b, os.Chtimes(r.path(name), time.Unix(1e9, 0), time.Unix(1e9, 0)))
	}
	r.commit()
	r.git("switch", "-q", "-c", "side")
	r.commit("side", "x")
	r.git("branch", "-f", "main")
	r.git("switch", "-q", "-c", "topic", "HEAD~")
	r.git("remote", "add", "origin", r.path("../origin"))
	r.commit("pkg1/file50.go", "committed")
	r.write("pkg2/file100.go", "staged")
	r.git("add", "-A")
	r.write("pkg3/file150.go", "edited", "pkg4/new.go", "untracked")
	return r
}

// BenchmarkLargeRepository reports each cost as a multiple of one git status.
func BenchmarkLargeRepository(b *testing.B) {
	r := largeWorktree(b)
	since := r.inspect("main").MergeBase
	againstStatus := func(name string, action func()) {
		b.Run(name, func(b *testing.B) {
			var baseline time.Duration
			for b.Loop() {
				b.StopTimer()
				start := time.Now()
				r.git("--no-optional-locks", "status", "--porcelain")
				baseline += time.Since(start)
				b.StartTimer()
				action()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(baseline), "x-status")
		})
	}
	handovers := 0
	againstStatus("handover", func() {
		handovers++
		r.write("pkg3/file150.go", fmt.Sprint(handovers))
		for range 2 {
			e := git.Gather(b.Context(), r.root, git.Gathering{Stint: git.Stint{Since: since}, SaveAs: fmt.Sprint(savedRef, handovers)}, noon)
			require.Empty(b, e.Warnings)
		}
	})
	againstStatus("inspect", func() { r.inspect("main") })
	againstStatus("inspect-and-snapshot", func() { r.snapshot() })
}
