package broker

import (
	"context"
	"maps"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// longestScanNap lets a change of the setting take effect soon.
const longestScanNap = 5 * time.Second

// scanWorktrees runs the radar while the crew is at work, and once more after a session has ended.
func (b *Broker) scanWorktrees() {
	ended, probed, took := time.Now(), time.Now(), time.Duration(0)
	for {
		nap := longestScanNap
		if schedule := b.scanSchedule(); schedule.Every > 0 {
			nap = min(nap, schedule.Pause(took, b.lookout.owes())-time.Since(ended))
		}
		select {
		case <-b.ctx.Done():
			return
		case <-b.lookout.due:
		case <-time.After(nap):
		}
		schedule, now := b.scanSchedule(), time.Now()
		if now.Sub(ended) < schedule.Pause(took, b.lookout.owes()) {
			continue
		}
		ended, took = now, 0
		calledAt, owed := b.writersCalls(), b.lookout.takeOwed()
		if schedule.Every == 0 {
			continue
		}
		due := func(root string) bool {
			return owed[root] || schedule.Due(b.lookout.scanner.Last(root), calledAt[root], now)
		}
		if schedule.Idle(b.lookout.lastSignOfLife(calledAt), now) && len(owed) == 0 {
			if now.Sub(probed) < schedule.Slowest() {
				continue
			}
			if probed = now; !b.unhookedWriterStirs() {
				continue
			}
		}
		_, err := b.sweep(due)
		b.warn("scanning the worktrees", err)
		ended, took = time.Now(), time.Since(now)
	}
}

// unhookedWriterStirs looks at the files of the writers that give no other sign of life.
func (b *Broker) unhookedWriterStirs() bool {
	var writers map[string]proto.Session
	b.read(func(v state.View) { writers = v.LiveWriters() })
	ctx, cancel := context.WithTimeout(b.ctx, scanWithin)
	defer cancel()
	for root, session := range writers {
		if last := b.lookout.scanner.Last(root); session.Binding.Client == "" && last != nil && git.ChangedSince(ctx, root, last.At) {
			return true
		}
	}
	return false
}

func (l *lookout) owe(root string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.owed[root] = true
	poke(l.due)
}

func (l *lookout) owes() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.owed) > 0
}

func (l *lookout) takeOwed() map[string]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	owed := l.owed
	l.owed = map[string]bool{}
	return owed
}

func (b *Broker) scanSchedule() radar.Schedule {
	return radar.Schedule{Every: b.settings.now().RadarEvery.Duration}
}

// noteCall keeps the time of a session's call. The journal's own is too coarse,
// and also moves while a session only waits.
func (l *lookout) noteCall(session proto.SessionID) {
	if session != "" {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.calls[session] = time.Now()
	}
}

// writersCalls gives, for each worktree with a live writer, when that writer
// last called. It forgets the sessions that have ended.
func (b *Broker) writersCalls() map[string]time.Time {
	calledAt, l := map[string]time.Time{}, b.lookout
	b.read(func(v state.View) {
		l.mu.Lock()
		defer l.mu.Unlock()
		ended := func(id proto.SessionID, _ time.Time) bool {
			_, err := v.Session(state.Who{Session: id})
			return err != nil
		}
		maps.DeleteFunc(l.calls, ended)
		maps.DeleteFunc(l.looks, ended)
		for root, session := range v.LiveWriters() {
			calledAt[root] = later(session.StartedAt, l.calls[session.ID])
		}
	})
	return calledAt
}

// lastSignOfLife is the newest call of any session, or change in a writer's worktree.
func (l *lookout) lastSignOfLife(calledAt map[string]time.Time) (at time.Time) {
	for root, called := range calledAt {
		at = later(at, called)
		if tree := l.scanner.Last(root); tree != nil {
			at = later(at, tree.MovedAt)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, called := range l.calls {
		at = later(at, called)
	}
	return at
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
