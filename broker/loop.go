package broker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

const (
	maxBatchJobs = 1024
	// batchBytes closes a batch. It leaves room for one more entry of the largest size.
	batchBytes = 128 << 10
	// entryBytes is that size. A larger entry is split over several records.
	entryBytes = journal.MaxPayload - batchBytes - 1<<10
	// A request outwaits the election of a cluster's new leader, but no more.
	clusterPatience = 20 * time.Second
	clusterAttempt  = 3 * time.Second
	embeddedAttempt = time.Minute
)

// job is one decision that waits for the loop.
type job struct {
	ctx      context.Context
	deadline time.Time
	// receipt names the request, so that a retry is not decided again. It may be empty.
	receipt string
	// confirm asks for a record even if nothing changes. A leader that is cut off
	// answers reads for a while, so only a write proves that a decision is current.
	confirm bool
	// decide may run again, if another broker's record gets in first.
	decide func(*state.Tx) error
	// reply encodes what decide last returned.
	reply func() (json.RawMessage, error)

	replayed json.RawMessage
	err      error
	finished chan struct{}
}

// submit returns once the job's events are on disk, or will never be.
func (b *Broker) submit(ctx context.Context, j *job) error {
	j.ctx, j.deadline, j.finished = ctx, time.Now().Add(clusterPatience), make(chan struct{})
	select {
	case b.jobs <- j:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-j.finished:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	case <-b.ctx.Done():
		return b.ctx.Err()
	}
}

// change commits a decision of the broker's own.
func (b *Broker) change(ctx context.Context, decide func(*state.Tx)) error {
	return b.submit(ctx, &job{decide: func(tx *state.Tx) error { decide(tx); return nil }})
}

// runLoop is the only writer. Jobs that arrive while a record is being synced
// share the next one.
func (b *Broker) runLoop() {
	var pending []*job
	for b.ctx.Err() == nil {
		if len(pending) == 0 {
			select {
			case j := <-b.jobs:
				pending = append(pending, j)
			case <-b.journal.Load().Changed():
			case <-b.ctx.Done():
				return
			}
		}
		for len(pending) < maxBatchJobs && len(b.jobs) > 0 {
			pending = append(pending, <-b.jobs)
		}
		pending = b.commitBatch(pending)
		if b.ledger.unsavedRecords >= snapshotRecords || b.ledger.unsavedBytes >= snapshotBytes || b.effects.snapshotDue.CompareAndSwap(true, false) {
			b.workers.Go(b.snapshot())
		}
	}
}

// commitBatch decides and stores as many jobs as fit one record, and returns the rest.
func (b *Broker) commitBatch(pending []*job) []*job {
	attempt := embeddedAttempt
	if b.store.Cluster != nil {
		attempt = clusterAttempt
	}
	// An append is seen through even when the broker is closing.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), attempt)
	defer cancel()
	if err := b.catchUp(ctx); err != nil {
		return b.failed(pending, err)
	}
	pending = slices.DeleteFunc(pending, func(j *job) bool { return j.ctx.Err() != nil })
	entries := make([]state.Entry, 0, len(pending))
	payload, taken := append(b.ledger.payload[:0], '['), 0
	var parts []state.Entry
	for ; taken < len(pending) && len(payload) < batchBytes && parts == nil; taken++ {
		j := pending[taken]
		entry, encoded, err := b.decideJob(j)
		if err == nil && len(encoded) > entryBytes {
			if parts, entry, err = entry.Split(entryBytes); err == nil {
				encoded, err = json.Marshal(entry)
			}
			if err == nil && len(payload)+len(encoded) >= journal.MaxPayload {
				// Its reply alone is too large, so no part of it is written.
				b.rollBack()
				return append(b.failed(pending[:taken+1:taken+1], journal.ErrTooLarge), pending[taken+1:]...)
			}
		}
		if err != nil {
			b.log.Error("a request could not be decided", "error", err)
			finish(pending[taken:taken+1], proto.Errorf(proto.CodeFailed, "the broker failed on this request, and changed nothing").
				WithHint("This is a fault in Baton. Please report it with the end of %s", b.folder.path("broker.log")))
			b.rollBack()
			return slices.Delete(pending, taken, taken+1)
		}
		if encoded != nil {
			entries, payload = append(entries, entry), append(append(payload, encoded...), ',')
		}
	}
	b.ledger.payload = payload
	if len(entries) > 0 || slices.ContainsFunc(pending[:taken], func(j *job) bool { return j.confirm && j.replayed == nil }) {
		err := b.appendParts(ctx, parts)
		if err == nil {
			err = b.appendRecord(ctx, append(bytes.TrimSuffix(payload, []byte(",")), ']'), entries)
		}
		if err != nil {
			b.rollBack()
			return append(b.failed(pending[:taken:taken], err), pending[taken:]...)
		}
	}
	for _, j := range pending[:taken] {
		close(j.finished)
	}
	return pending[taken:]
}

func (b *Broker) appendParts(ctx context.Context, parts []state.Entry) error {
	for record := range slices.Chunk(parts, 1) {
		payload, err := json.Marshal(record)
		if err == nil {
			err = b.appendRecord(ctx, payload, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Broker) appendRecord(ctx context.Context, payload []byte, entries []state.Entry) error {
	record, err := b.journal.Load().Append(ctx, payload)
	if err == nil {
		b.committed(b.ledger.commit(record, entries), true)
	}
	return err
}

// decideJob runs a job on the draft. Its error is a fault in Baton; a refusal goes into the job.
func (b *Broker) decideJob(j *job) (entry state.Entry, encoded []byte, fault error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	j.err = nil
	if j.replayed, _ = b.ledger.draft.Receipt(j.receipt); j.replayed != nil {
		return entry, nil, nil
	}
	tx := &state.Tx{View: b.viewOf(b.ledger.draft), NewID: newID, Heard: b.ledger.heard}
	j.err = j.decide(tx)
	if len(tx.Events) == 0 {
		return entry, nil, nil
	}
	tx.Settle()
	entry.Events = tx.Events
	if j.receipt != "" && j.err == nil {
		entry.Request = j.receipt
		if entry.Reply, fault = j.reply(); fault != nil {
			return entry, nil, fault
		}
		b.ledger.draft.Remember(entry)
	}
	encoded, fault = json.Marshal(entry)
	return entry, encoded, fault
}

func (b *Broker) rollBack() {
	if err := b.ledger.rollBack(); err != nil {
		// The journal is intact, and the next broker folds it afresh.
		panic(fmt.Sprintf("the state cannot be copied: %v", err))
	}
}

// failed answers the jobs that cannot be tried again, and returns the others.
func (b *Broker) failed(jobs []*job, err error) []*job {
	switch {
	case errors.Is(err, journal.ErrTooLarge):
		last := len(jobs) - 1
		finish(jobs[last:], proto.Errorf(proto.CodeLimit, "the request is over the limit of %d KiB for one journal record", journal.MaxPayload>>10).
			WithHint("Send less at once."))
		return jobs[:last]
	case errors.Is(err, journal.ErrBehind):
		time.Sleep(rand.N(2 * time.Millisecond))
	case b.store.Cluster == nil:
		finish(jobs, err)
		return nil
	default:
		b.ledger.setStale(err)
		time.Sleep(rand.N(100 * time.Millisecond))
	}
	return slices.DeleteFunc(jobs, func(j *job) bool {
		late := time.Now().After(j.deadline)
		if late {
			finish([]*job{j}, proto.Errorf(proto.CodeUnavailable, "the cluster did not confirm this request: %v", err).
				WithHint("Once a majority of its servers can be reached, see whether it took effect:  baton status"))
		}
		return late || j.ctx.Err() != nil
	})
}

func finish(jobs []*job, err error) {
	for _, j := range jobs {
		j.err, j.replayed = err, nil
		close(j.finished)
	}
}

// catchUp folds in what other brokers appended, or what a failed append stored after all.
func (b *Broker) catchUp(ctx context.Context) error {
	err := b.journal.Load().CatchUp(ctx, func(record journal.Record) error {
		entries, err := entriesOf(record)
		if err != nil {
			return err
		}
		for _, entry := range b.ledger.draft.Apply(entries...) {
			b.ledger.heard.Note(entry, time.Now().UTC())
		}
		b.committed(b.ledger.commit(record, entries), false)
		return nil
	})
	if errors.Is(err, journal.ErrReopen) {
		if err = errors.Join(b.journal.Load().Close(), b.openJournal(b.ctx)); err != nil {
			b.finish("the journal was replaced and cannot be opened: " + err.Error())
		}
		// What was missed meanwhile may have held signs of life.
		b.wake()
		b.listeners.wakeAll()
	}
	if _, stale := b.ledger.position(); err == nil && stale != nil {
		// Nobody could renew a lease while the cluster was away.
		b.wake()
		b.ledger.setStale(nil)
	}
	return err
}
