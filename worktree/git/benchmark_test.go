package git_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/internal/gittest"
	"github.com/baton/baton/worktree/saved"
)

// largeWorktree has 10,000 files, a commit that main lacks, and uncommitted work.
func largeWorktree(b *testing.B) gittest.Repo {
	r := gittest.EmptyRepo(b)
	for i := range 10_000 {
		name := fmt.Sprintf("pkg%d/file%d.go", i/50, i)
		r.Write(name, gittest.Lines(fmt.Sprint(i%100)))
		// Git reads again each file that is as new as the index, which would slow the baseline.
		require.NoError(b, os.Chtimes(r.Path(name), time.Unix(1e9, 0), time.Unix(1e9, 0)))
	}
	r.Commit()
	r.Git("switch", "-q", "-c", "side")
	r.Commit("side", "x")
	r.Git("branch", "-f", "main")
	r.Git("switch", "-q", "-c", "topic", "HEAD~")
	r.Git("remote", "add", "origin", r.Path("../origin"))
	r.Commit("pkg1/file50.go", "committed")
	r.Write("pkg2/file100.go", "staged")
	r.Git("add", "-A")
	r.Write("pkg3/file150.go", "edited", "pkg4/new.go", "untracked")
	return r
}

// BenchmarkLargeRepository reports each cost as a multiple of one git status.
func BenchmarkLargeRepository(b *testing.B) {
	r := largeWorktree(b)
	since := r.Inspect("main").MergeBase
	againstStatus := func(name string, action func()) {
		b.Run(name, func(b *testing.B) {
			var baseline time.Duration
			for b.Loop() {
				b.StopTimer()
				start := time.Now()
				r.Git("--no-optional-locks", "status", "--porcelain")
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
		r.Write("pkg3/file150.go", fmt.Sprint(handovers))
		for range 2 {
			e := saved.Gather(b.Context(), r.Root, saved.Gathering{Tenure: proto.Tenure{Since: since}, SaveAs: fmt.Sprint(gittest.SavedRef, handovers)}, gittest.Noon)
			require.Empty(b, e.Warnings)
		}
	})
	againstStatus("inspect", func() { r.Inspect("main") })
	againstStatus("inspect-and-snapshot", func() { r.Snapshot() })
}
