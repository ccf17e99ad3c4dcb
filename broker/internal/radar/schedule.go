package radar

import (
	"time"
)

// Files change without a word to Baton, so a quiet worktree is still looked at,
// ever more rarely. Both limits are multiples of the least time between scans.
const (
	slowest = 6
	// A crew that has shown no sign of life for this long is idle.
	idleAfter = 60
	// rest is how many times its own length a round of scans is followed by none.
	rest = 9
)

// Schedule says when the broker scans by itself.
type Schedule struct {
	// Every is the least time between two scans of a worktree.
	Every time.Duration
}

// Idle reports whether the crew's last sign of life, a call or a change to a
// file, is too old for any scan.
func (s Schedule) Idle(crewAt, now time.Time) bool { return now.Sub(crewAt) > idleAfter*s.Every }

// Due reports whether a worktree is to be scanned while the crew is at work,
// given its last scan, if any, and its writer's last call.
func (s Schedule) Due(last *Tree, calledAt, now time.Time) bool {
	if last == nil {
		return true
	}
	// The wait is as long as the worktree had been quiet, so it doubles.
	quiet := min(last.At.Sub(calledAt), last.At.Sub(last.MovedAt))
	return now.Sub(last.At) >= min(max(quiet, s.Every), s.Slowest())
}

// Pause is the time from the end of one round of scans to the next, which is shorter
// if a session has ended. It keeps scanning to a tenth of the time.
func (s Schedule) Pause(took time.Duration, afterAnEnd bool) time.Duration {
	if afterAnEnd {
		return max(s.Every/10, rest*took)
	}
	return max(s.Every, rest*took)
}

// Slowest is the most time between two looks at a worktree.
func (s Schedule) Slowest() time.Duration { return slowest * s.Every }
