package radar_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/internal/radar"
)

func cart(add, total string) string {
	return "package cart\n\nfunc Add() { " + add + " }\n\nfunc Total() { " + total + " }\n"
}

func TestEachChangeKeepsItsOwnDate(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "cart.go", cart("", ""))
	scanner, longAgo := radar.NewScanner(r.root), time.Unix(1e9, 0)
	scanned := func() radar.File {
		file, changed := r.scan(scanner).Tree(r.root).File("cart.go")
		require.True(t, changed)
		return file
	}
	r.write("cart.go", cart("one()", ""))
	require.NoError(t, os.Chtimes(r.path("cart.go"), longAgo, longAgo))
	assert.Equal(t, longAgo, scanned().At)

	r.write("cart.go", cart("one()", ""))
	assert.Equal(t, longAgo, scanned().At, "saving the same content is no change")
	assert.Zero(t, scanner.Last(r.root).MovedAt)

	r.write("cart.go", cart("one()", "two()"))
	require.NoError(t, os.Chtimes(r.path("cart.go"), longAgo, longAgo))
	file := scanned()
	require.Len(t, file.Symbols, 2)
	assert.Equal(t, longAgo, file.Symbols[0].At, "Add is as it was")
	assert.True(t, file.Symbols[1].At.After(longAgo), "Total is new, whatever the file's date says")
	assert.NotZero(t, scanner.Last(r.root).MovedAt)

	r.write("cart.go", cart("one()", "two("))
	assert.Equal(t, longAgo, scanned().Symbols[0].At, "a syntax error in Total is no change to Add")
}

func TestOnlyATreesOwnWorkIsWrittenByIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "merged", "", "copied", "", "committed", "", "edited", "")
	holder, other := r.worktree("holder"), r.worktree("other")
	holder.commit("merged", "first")
	other.git("merge", "holder")
	holder.write("merged", "second", "copied", "the holder's")
	other.commit("committed", "own")
	other.write("copied", "the holder's", "edited", "own")

	findings, now := r.scan(radar.NewScanner(r.root)), time.Now()
	wrote := func(path string, since time.Time) bool {
		return findings.Tree(other.root).Wrote(t.Context(), path, since, []*radar.Tree{findings.Tree(holder.root)})
	}
	for path, own := range map[string]bool{"merged": false, "copied": false, "committed": true, "edited": true} {
		assert.Equal(t, own, wrote(path, now.Add(-time.Hour)), path)
	}
	assert.False(t, wrote("committed", now.Add(time.Hour)))
}

func TestScheduleBacksOffToNothing(t *testing.T) {
	t.Parallel()
	schedule, called := radar.Schedule{Every: 10 * time.Second}, time.Unix(1e9, 0)
	var last *radar.Tree
	var scans []int
	for now := called; now.Before(called.Add(24 * time.Hour)); now = now.Add(schedule.Pause(0, false)) {
		if !schedule.Idle(called, now) && schedule.Due(last, called, now) {
			last, scans = &radar.Tree{At: now}, append(scans, int(now.Sub(called).Seconds()))
		}
	}
	assert.Equal(t, []int{0, 10, 20, 40, 80, 140, 200, 260, 320, 380, 440, 500, 560}, scans)

	next := last.At.Add(schedule.Every)
	assert.True(t, schedule.Due(last, next, next), "after a call")
	assert.True(t, schedule.Due(&radar.Tree{At: last.At, MovedAt: last.At}, called, next), "after a change that came with no call")
	assert.False(t, schedule.Due(last, next, next.Add(-time.Second)), "never sooner than Every")
	assert.Equal(t, 27*time.Second, schedule.Pause(3*time.Second, false))
}
