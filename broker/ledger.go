package broker

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// A snapshot is taken once this much would have to be replayed at a start.
const (
	snapshotRecords = 10_000
	snapshotBytes   = 16 << 20
)

// ledger holds the state twice. Readers see only what is committed, while the
// loop decides on a draft that runs ahead of it by the batch in flight.
type ledger struct {
	mu        sync.RWMutex
	committed *state.State
	seq       uint64
	// stale is why the journal could not be reached last time.
	stale error

	// The rest belongs to the loop.
	draft *state.State
	heard state.Heard
	known knownLog
	// payload is the room in which each record is put together.
	payload         []byte
	unsavedRecords  int
	unsavedBytes    int
	writingSnapshot sync.Mutex
}

func (l *ledger) position() (seq uint64, stale error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.seq, l.stale
}

func (l *ledger) setStale(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stale = err
}

// commit returns the entries that took effect.
func (l *ledger) commit(record journal.Record, entries []state.Entry) []state.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seq = record.Seq
	l.unsavedRecords++
	l.unsavedBytes += len(record.Payload)
	return l.committed.Apply(entries...)
}

// rollBack forgets whatever was decided and not committed.
func (l *ledger) rollBack() (err error) {
	l.draft, err = l.committed.Clone()
	return err
}

func entriesOf(record journal.Record) ([]state.Entry, error) {
	var entries []state.Entry
	if err := json.Unmarshal(record.Payload, &entries); err != nil {
		return nil, proto.Errorf(proto.CodeDamaged, "record %d of the journal cannot be read: %v", record.Seq, err).WithHint("Check the journal:  baton doctor")
	}
	return entries, nil
}

func (b *Broker) openJournal(ctx context.Context) error {
	folded, replayed := state.New(), 0
	store, err := journal.Open(ctx, b.store, journal.Fold{
		Restore: func(snapshot []byte) error {
			restored, err := state.Restore(snapshot)
			if err == nil {
				folded = restored
			}
			return err
		},
		Apply: func(record journal.Record) error {
			entries, err := entriesOf(record)
			folded.Apply(entries...)
			replayed++
			return err
		},
	})
	if err != nil {
		return err
	}
	b.journal.Store(store)
	l := b.ledger
	l.mu.Lock()
	l.committed, l.seq, l.unsavedRecords = folded, store.Head().Seq, replayed
	l.mu.Unlock()
	b.rewriteKnown()
	return l.rollBack()
}

// snapshot encodes the state now, and returns the slower step of storing it. A
// failure costs only time at the next start.
func (b *Broker) snapshot() (store func()) {
	l, journal := b.ledger, b.journal.Load()
	if l.unsavedRecords == 0 {
		return func() {}
	}
	at := journal.Head()
	data, err := l.committed.Snapshot()
	// A large state is stored less often, so that storing it stays a small part of the work.
	l.unsavedRecords, l.unsavedBytes = 0, -2*len(data)
	return func() {
		l.writingSnapshot.Lock()
		defer l.writingSnapshot.Unlock()
		if err == nil {
			err = journal.Snapshot(at, data)
		}
		if err != nil {
			b.log.Warn("no snapshot was taken", "error", err)
		}
	}
}

func (b *Broker) viewOf(s *state.State) state.View {
	return state.View{State: s, Rules: b.settings.now().Rules, Host: b.folder.host, Now: time.Now().UTC(), Awake: *b.awake.Load()}
}

// read looks at the committed state. Nothing of the view may be kept.
func (b *Broker) read(look func(state.View)) {
	b.ledger.mu.RLock()
	defer b.ledger.mu.RUnlock()
	look(b.viewOf(b.ledger.committed))
}

func query[T any](b *Broker, look func(state.View) (T, error)) (result T, err error) {
	b.read(func(v state.View) { result, err = look(v) })
	return result, err
}
