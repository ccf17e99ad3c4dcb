package launch

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/baton/baton/proto"
)

const (
	// killTimeout bounds the wait for a killed process that is stuck in the
	// kernel. It will never run its own code again.
	killTimeout  = 10 * time.Second
	longestPause = 50 * time.Millisecond
)

// Stop ends a group leader that Baton started, its process group and its
// descendants: TERM and CONT, then KILL after grace. It returns once all are
// gone, and does nothing if the leader is not alive. It gives up on a process
// that it has no right to signal, or that outlasts KILL by ten seconds.
//
// The calling process, any process for which spare is true, and everything
// beneath those are never signalled. Spare may be nil. It is also asked about
// ancestors that have exited, so that their orphans can be spared.
func Stop(leader proto.Process, grace time.Duration, spare func(proto.Process) bool) {
	if Alive(leader) {
		newProcessTree(leader).stop(grace, spare)
	}
}

// stop reports whether there was anything to signal.
func (t *processTree) stop(grace time.Duration, spare func(proto.Process) bool) bool {
	s := stopper{tree: t, spare: spare, spared: map[*member]bool{}}
	termed := map[*member]bool{}
	gone := s.drain(grace, func(seen liveProcess, first bool) bool {
		// What a process starts in order to clean up is left to finish, for as
		// long as that process is there to wait for it.
		if !termed[seen.member] && (first || seen.orphan) {
			termed[seen.member] = true
			_ = send(seen.Process, syscall.SIGTERM, syscall.SIGCONT)
		}
		return true
	})
	if !gone {
		s.drain(killTimeout, func(seen liveProcess, _ bool) bool {
			return !errors.Is(send(seen.Process, syscall.SIGKILL), syscall.EPERM)
		})
	}
	return len(termed) > 0 || !gone
}

// stopper is one stop of a tree.
type stopper struct {
	tree   *processTree
	spare  func(proto.Process) bool
	spared map[*member]bool
}

// drain applies deliver, round after round, to the members that are not spared.
// It reports whether those that deliver said to wait for went within the limit.
func (s stopper) drain(limit time.Duration, deliver func(seen liveProcess, first bool) bool) bool {
	deadline := time.Now().Add(limit)
	targeted := map[*member]bool{}
	pause, wasEmpty := time.Millisecond, false
	for first := true; ; first = false {
		living, err := s.tree.liveMembers()
		// All are judged before any is signalled, while spare can still inspect them.
		var targets []liveProcess
		for _, seen := range living {
			if !s.isSpared(seen.member, targeted) {
				targets = append(targets, seen)
			}
		}
		empty := err == nil
		for _, seen := range targets {
			if deliver(seen, first) {
				empty = false
			}
		}
		// One survey can miss the child of a process that forks and exits during it.
		if empty && wasEmpty {
			return true
		}
		if wasEmpty = empty; empty {
			continue
		}
		left := time.Until(deadline)
		if left <= 0 {
			return false
		}
		time.Sleep(min(pause, left))
		pause = min(2*pause, longestPause)
	}
}

// isSpared asks spare about a process once for each signal, not each round.
func (s stopper) isSpared(m *member, targeted map[*member]bool) bool {
	switch {
	case m == nil || targeted[m]:
		return false
	case s.spared[m] || m.PID == os.Getpid() || s.isSpared(m.from, targeted) || s.spare != nil && s.spare(m.Process):
		s.spared[m] = true
		return true
	}
	targeted[m] = true
	return false
}
