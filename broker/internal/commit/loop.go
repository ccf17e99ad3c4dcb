// Package commit is the journal's only writer. It decides each request on a draft of
// the state, stores the events of many in one record, and then shows them to readers.
// It knows nothing of NATS clients, git or processes.
package commit

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// Options are what the loop needs of the broker around it.
type Options struct {
	Journal journal.Options
	Host    proto.Host
	Rules   func() state.Rules
	// KnownFile is where the last known rules are kept, and LogFile where Log ends up.
	KnownFile, LogFile string
	Log                *slog.Logger
	// Committed follows each record, before its replies. It runs in the loop, and must not wait.
	Committed func(entries []state.Entry, own bool)
	// Stop is called when the loop cannot go on.
	Stop func(why string)
}

// Loop holds the state twice. Readers see only what is committed, while
// decisions are made on a draft that runs ahead of it by the batch in flight.
type Loop struct {
	options Options
	ctx     context.Context
	journal atomic.Pointer[journal.Journal]
	jobs    chan *Job
	listeners

	mu        sync.RWMutex
	committed *state.State
	seq       atomic.Uint64
	// stale is why the journal could not be reached last time.
	stale       atomic.Pointer[error]
	awake       atomic.Pointer[time.Time]
	snapshotDue atomic.Bool

	// The rest belongs to Run.
	draft    *state.State
	lastSeen state.RemoteLastSeen
	known    knownLog
	// payload is the room in which each record is put together.
	payload         []byte
	unsavedRecords  int
	unsavedBytes    int
	writingSnapshot sync.Mutex
}

// Open folds the journal within ctx. Run then serves until lifetime ends.
func Open(ctx, lifetime context.Context, options Options) (*Loop, error) {
	l := &Loop{options: options, ctx: lifetime, jobs: make(chan *Job, maxBatchJobs), lastSeen: state.RemoteLastSeen{}}
	if err := l.openJournal(ctx); err != nil {
		return nil, err
	}
	l.RestartTimers()
	return l, nil
}

// Close follows the end of Run. A snapshot spares the next start a replay.
func (l *Loop) Close(snapshot bool) error {
	if snapshot {
		l.snapshot()()
	}
	l.known.close()
	return l.Journal().Close()
}

// Journal is for reading, verifying and pruning.
func (l *Loop) Journal() *journal.Journal { return l.journal.Load() }

// Clustered reports whether other brokers write the journal too.
func (l *Loop) Clustered() bool { return l.options.Journal.Cluster != nil }

// Position is the last committed record, and why there may be later ones that it does not know of.
func (l *Loop) Position() (seq uint64, stale error) {
	if cause := l.stale.Load(); cause != nil {
		stale = *cause
	}
	return l.seq.Load(), stale
}

func (l *Loop) setStale(err error) { l.stale.Store(&err) }

// RestartTimers follows a time in which nobody could have reached the broker.
func (l *Loop) RestartTimers() { l.awake.Store(new(time.Now().UTC())) }

// SnapshotSoon asks for one after the next batch.
func (l *Loop) SnapshotSoon() { l.snapshotDue.Store(true) }

func (l *Loop) announce(entries []state.Entry, own bool) {
	l.appendKnown(entries)
	l.options.Committed(entries, own)
	topics := []proto.Name{AnyChange}
	for _, entry := range entries {
		for _, event := range entry.Events {
			topics = append(append(topics, event.Agent, event.Into), event.Recipients...)
		}
	}
	l.Wake(topics...)
}

// NewID makes the id of a session, runner or waiter.
func NewID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

// AnyChange is the topic of a listener that wants to hear of every record.
const AnyChange proto.Name = ""

// listeners wakes the requests that wait for something to happen to an agent.
type listeners struct {
	mu     sync.Mutex
	topics map[proto.Name]map[chan struct{}]struct{}
}

// Listen signals each record that concerns an agent, or any with AnyChange.
func (l *listeners) Listen(topic proto.Name) (woken <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.topics == nil {
		l.topics = map[proto.Name]map[chan struct{}]struct{}{}
	}
	if l.topics[topic] == nil {
		l.topics[topic] = map[chan struct{}]struct{}{}
	}
	l.topics[topic][signal] = struct{}{}
	return signal, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if delete(l.topics[topic], signal); len(l.topics[topic]) == 0 {
			delete(l.topics, topic)
		}
	}
}

// Wake signals those who listen for the topics, or with none given everyone.
func (l *listeners) Wake(topics ...proto.Name) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if topics == nil {
		topics = slices.Collect(maps.Keys(l.topics))
	}
	for _, topic := range topics {
		for signal := range l.topics[topic] {
			Signal(signal)
		}
	}
}

// Signal fills a channel of one place, without waiting.
func Signal(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
