package commit

import (
	"context"
	"encoding/json"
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

// apply returns the entries that took effect.
func (l *Loop) apply(record journal.Record, entries []state.Entry) []state.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seq.Store(record.Seq)
	l.unsavedRecords++
	l.unsavedBytes += len(record.Payload)
	return l.committed.Apply(entries...)
}

// resetDraft forgets whatever was decided and not committed.
func (l *Loop) resetDraft() (err error) {
	l.draft, err = l.committed.Clone()
	return err
}

// Entries decodes a record.
func Entries(record journal.Record) ([]state.Entry, error) {
	var entries []state.Entry
	if err := json.Unmarshal(record.Payload, &entries); err != nil {
		return nil, proto.Errorf(proto.CodeDamaged, "record %d of the journal cannot be read: %v", record.Seq, err).WithHint("Check the journal:  baton doctor")
	}
	return entries, nil
}

func (l *Loop) openJournal(ctx context.Context) error {
	folded, replayed := state.New(), 0
	store, err := journal.Open(ctx, l.options.Journal, journal.Fold{
		Restore: func(snapshot []byte) error {
			restored, err := state.Restore(snapshot)
			if err == nil {
				folded = restored
			}
			return err
		},
		Apply: func(record journal.Record) error {
			entries, err := Entries(record)
			folded.Apply(entries...)
			replayed++
			return err
		},
	})
	if err != nil {
		return err
	}
	l.journal.Store(store)
	l.mu.Lock()
	l.committed, l.unsavedRecords = folded, replayed
	l.seq.Store(store.Head().Seq)
	l.mu.Unlock()
	l.rewriteKnown()
	return l.resetDraft()
}

// snapshot encodes the state now, and returns the slower step of storing it. A
// failure costs only time at the next start.
func (l *Loop) snapshot() (store func()) {
	journal := l.journal.Load()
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
			l.options.Log.Warn("no snapshot was taken", "error", err)
		}
	}
}

// ViewOf looks at a state with the present rules and time.
func (l *Loop) ViewOf(s *state.State) state.View {
	return state.View{State: s, Rules: l.options.Rules(), Host: l.options.Host, Now: time.Now().UTC(), Awake: *l.awake.Load()}
}

// Read looks at the committed state. Nothing of the view may be kept.
func (l *Loop) Read(look func(state.View)) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	look(l.ViewOf(l.committed))
}
