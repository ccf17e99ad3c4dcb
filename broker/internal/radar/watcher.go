package radar

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// longestNap lets a change of the setting take effect soon.
const longestNap = 5 * time.Second

// Hooks is what a Watcher needs of the broker.
type Hooks struct {
	Schedule func() Schedule
	// Writers gives the live session that writes each worktree.
	Writers func() map[string]proto.Session
	Live    func(proto.SessionID) bool
	// Scan runs one round over the worktrees that are due, and acts on its findings.
	Scan func(due func(root string) bool)
}

// Watcher decides when to scan, from the sessions' calls and the files' changes.
type Watcher struct {
	*Scanner

	mu    sync.Mutex
	calls map[proto.SessionID]time.Time
	looks map[proto.SessionID]time.Time
	// owed are the worktrees whose session has ended since they were scanned.
	owed map[string]bool
	due  chan struct{}
}

// NewWatcher watches the repository that dir is in.
func NewWatcher(dir string) *Watcher {
	return &Watcher{
		Scanner: NewScanner(dir), calls: map[proto.SessionID]time.Time{}, looks: map[proto.SessionID]time.Time{},
		owed: map[string]bool{}, due: make(chan struct{}, 1),
	}
}

// Run runs the radar while the crew is at work, and once more after a session has ended.
func (w *Watcher) Run(ctx context.Context, crew Hooks) {
	ended, probed, took := time.Now(), time.Now(), time.Duration(0)
	for {
		nap := longestNap
		if schedule := crew.Schedule(); schedule.Every > 0 {
			nap = min(nap, schedule.Pause(took, w.owes())-time.Since(ended))
		}
		select {
		case <-ctx.Done():
			return
		case <-w.due:
		case <-time.After(nap):
		}
		schedule, now := crew.Schedule(), time.Now()
		if now.Sub(ended) < schedule.Pause(took, w.owes()) {
			continue
		}
		ended, took = now, 0
		calledAt, owed := w.WritersCalls(crew), w.takeOwed()
		if schedule.Every == 0 {
			continue
		}
		due := func(root string) bool {
			return owed[root] || schedule.Due(w.Last(root), calledAt[root], now)
		}
		if schedule.Idle(w.lastSignOfLife(calledAt), now) && len(owed) == 0 {
			if now.Sub(probed) < schedule.Slowest() {
				continue
			}
			if probed = now; !w.unhookedWriterChanged(ctx, crew.Writers()) {
				continue
			}
		}
		crew.Scan(due)
		ended, took = time.Now(), time.Since(now)
	}
}

// unhookedWriterChanged looks at the files of the writers that give no other sign of life.
func (w *Watcher) unhookedWriterChanged(ctx context.Context, writers map[string]proto.Session) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for root, session := range writers {
		if last := w.Last(root); session.Binding.Client == "" && last != nil && git.ChangedSince(ctx, root, last.At) {
			return true
		}
	}
	return false
}

// Owe asks for one more scan of a worktree, soon.
func (w *Watcher) Owe(root string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.owed[root] = true
	select {
	case w.due <- struct{}{}:
	default:
	}
}

func (w *Watcher) owes() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.owed) > 0
}

func (w *Watcher) takeOwed() map[string]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	owed := w.owed
	w.owed = map[string]bool{}
	return owed
}

// NoteCall keeps the time of a session's call. The journal's own is too coarse,
// and also moves while a session only waits.
func (w *Watcher) NoteCall(session proto.SessionID) {
	if session != "" {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.calls[session] = time.Now()
	}
}

// CalledAt is the time of a session's last call, or zero.
func (w *Watcher) CalledAt(session proto.SessionID) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.calls[session]
}

// WritersCalls gives, for each worktree with a live writer, when that writer
// last called. It forgets the sessions that have ended.
func (w *Watcher) WritersCalls(crew Hooks) map[string]time.Time {
	calledAt, writers := map[string]time.Time{}, crew.Writers()
	w.mu.Lock()
	defer w.mu.Unlock()
	ended := func(id proto.SessionID, _ time.Time) bool { return !crew.Live(id) }
	maps.DeleteFunc(w.calls, ended)
	maps.DeleteFunc(w.looks, ended)
	for root, session := range writers {
		calledAt[root] = Later(session.StartedAt, w.calls[session.ID])
	}
	return calledAt
}

// lastSignOfLife is the newest call of any session, or change in a writer's worktree.
func (w *Watcher) lastSignOfLife(calledAt map[string]time.Time) (at time.Time) {
	for root, called := range calledAt {
		at = Later(at, called)
		if tree := w.Last(root); tree != nil {
			at = Later(at, tree.MovedAt)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, called := range w.calls {
		at = Later(at, called)
	}
	return at
}

// Later is the greatest of some times.
func Later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// LookedAt returns when a session's worktree was last looked at after a command, and makes that now.
func (w *Watcher) LookedAt(session proto.Session) time.Time {
	const fileClockLag = 10 * time.Millisecond
	w.mu.Lock()
	defer w.mu.Unlock()
	last := Later(w.looks[session.ID], session.StartedAt)
	w.looks[session.ID] = time.Now()
	return last.Add(-fileClockLag)
}
