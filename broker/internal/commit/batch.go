package commit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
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
	clusterTimeout  = 20 * time.Second
	clusterAttempt  = 3 * time.Second
	embeddedAttempt = time.Minute
)

// Job is one decision that waits for the loop.
type Job struct {
	ctx      context.Context
	deadline time.Time
	// Receipt names the request, so that a retry is not decided again. It may be empty.
	Receipt string
	// Confirm asks for a record even if nothing changes. A leader that is cut off
	// answers reads for a while, so only a write proves that a decision is current.
	Confirm bool
	// Decide may run again, if another broker's record gets in first.
	Decide func(*state.Tx) error
	// Reply encodes what Decide last returned.
	Reply func() (json.RawMessage, error)

	// Replayed is the stored reply, if the request had been decided before.
	Replayed json.RawMessage
	err      error
	finished chan struct{}
}

// Submit returns once the job's events are on disk, or will never be.
func (l *Loop) Submit(ctx context.Context, j *Job) error {
	j.ctx, j.deadline, j.finished = ctx, time.Now().Add(clusterTimeout), make(chan struct{})
	select {
	case l.jobs <- j:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-j.finished:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	case <-l.ctx.Done():
		return l.ctx.Err()
	}
}

// Change commits a decision of the broker's own.
func (l *Loop) Change(ctx context.Context, decide func(*state.Tx)) error {
	return l.Submit(ctx, &Job{Decide: func(tx *state.Tx) error { decide(tx); return nil }})
}

// Run is the only writer. Jobs that arrive while a record is being synced
// share the next one.
func (l *Loop) Run() {
	var snapshots sync.WaitGroup
	defer snapshots.Wait()
	var pending []*Job
	for l.ctx.Err() == nil {
		if len(pending) == 0 {
			select {
			case j := <-l.jobs:
				pending = append(pending, j)
			case <-l.journal.Load().Changed():
			case <-l.ctx.Done():
				return
			}
		}
		for len(pending) < maxBatchJobs && len(l.jobs) > 0 {
			pending = append(pending, <-l.jobs)
		}
		pending = l.commitBatch(pending)
		if l.unsavedRecords >= snapshotRecords || l.unsavedBytes >= snapshotBytes || l.snapshotDue.CompareAndSwap(true, false) {
			snapshots.Go(l.snapshot())
		}
	}
}

// commitBatch decides and stores as many jobs as fit one record, and returns the rest.
func (l *Loop) commitBatch(pending []*Job) []*Job {
	attempt := embeddedAttempt
	if l.options.Journal.Cluster != nil {
		attempt = clusterAttempt
	}
	// An append is seen through even when the broker is closing.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.ctx), attempt)
	defer cancel()
	if err := l.catchUp(ctx); err != nil {
		return l.failed(pending, err)
	}
	pending = slices.DeleteFunc(pending, func(j *Job) bool { return j.ctx.Err() != nil })
	entries := make([]state.Entry, 0, len(pending))
	payload, taken := append(l.payload[:0], '['), 0
	var parts []state.Entry
	for ; taken < len(pending) && len(payload) < batchBytes && parts == nil; taken++ {
		j := pending[taken]
		entry, encoded, err := l.decideJob(j)
		if err == nil && len(encoded) > entryBytes {
			if parts, entry, err = entry.Split(entryBytes); err == nil {
				encoded, err = json.Marshal(entry)
			}
			if err == nil && len(payload)+len(encoded) >= journal.MaxPayload {
				// Its reply alone is too large, so no part of it is written.
				l.rollBack()
				return append(l.failed(pending[:taken+1:taken+1], journal.ErrTooLarge), pending[taken+1:]...)
			}
		}
		if err != nil {
			l.options.Log.Error("a request could not be decided", "error", err)
			finish(pending[taken:taken+1], proto.Errorf(proto.CodeFailed, "the broker failed on this request, and changed nothing").
				WithHint("This is a fault in Baton. Please report it with the end of %s", l.options.LogFile))
			l.rollBack()
			return slices.Delete(pending, taken, taken+1)
		}
		if encoded != nil {
			entries, payload = append(entries, entry), append(append(payload, encoded...), ',')
		}
	}
	l.payload = payload
	if len(entries) > 0 || slices.ContainsFunc(pending[:taken], func(j *Job) bool { return j.Confirm && j.Replayed == nil }) {
		err := l.appendParts(ctx, parts)
		if err == nil {
			err = l.appendRecord(ctx, append(bytes.TrimSuffix(payload, []byte(",")), ']'), entries)
		}
		if err != nil {
			l.rollBack()
			return append(l.failed(pending[:taken:taken], err), pending[taken:]...)
		}
	}
	for _, j := range pending[:taken] {
		close(j.finished)
	}
	return pending[taken:]
}

func (l *Loop) appendParts(ctx context.Context, parts []state.Entry) error {
	for record := range slices.Chunk(parts, 1) {
		payload, err := json.Marshal(record)
		if err == nil {
			err = l.appendRecord(ctx, payload, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Loop) appendRecord(ctx context.Context, payload []byte, entries []state.Entry) error {
	record, err := l.journal.Load().Append(ctx, payload)
	if err == nil {
		l.announce(l.apply(record, entries), true)
	}
	return err
}

// decideJob runs a job on the draft. Its error is a fault in Baton; a refusal goes into the job.
func (l *Loop) decideJob(j *Job) (entry state.Entry, encoded []byte, fault error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	j.err = nil
	if j.Replayed, _ = l.draft.Receipt(j.Receipt); j.Replayed != nil {
		return entry, nil, nil
	}
	tx := &state.Tx{View: l.ViewOf(l.draft), NewID: NewID, LastSeen: l.lastSeen}
	j.err = j.Decide(tx)
	if len(tx.Events) == 0 {
		return entry, nil, nil
	}
	tx.Settle()
	entry.Events = tx.Events
	if j.Receipt != "" && j.err == nil {
		entry.Request = j.Receipt
		if entry.Reply, fault = j.Reply(); fault != nil {
			return entry, nil, fault
		}
		l.draft.Remember(entry)
	}
	encoded, fault = json.Marshal(entry)
	return entry, encoded, fault
}

func (l *Loop) rollBack() {
	if err := l.resetDraft(); err != nil {
		// The journal is intact, and the next broker folds it afresh.
		panic(fmt.Sprintf("the state cannot be copied: %v", err))
	}
}

// failed answers the jobs that cannot be tried again, and returns the others.
func (l *Loop) failed(jobs []*Job, err error) []*Job {
	switch {
	case errors.Is(err, journal.ErrTooLarge):
		last := len(jobs) - 1
		finish(jobs[last:], proto.Errorf(proto.CodeLimit, "the request is over the limit of %d KiB for one journal record", journal.MaxPayload>>10).
			WithHint("Send less at once."))
		return jobs[:last]
	case errors.Is(err, journal.ErrBehind):
		time.Sleep(rand.N(2 * time.Millisecond))
	case l.options.Journal.Cluster == nil:
		finish(jobs, err)
		return nil
	default:
		l.setStale(err)
		time.Sleep(rand.N(100 * time.Millisecond))
	}
	return slices.DeleteFunc(jobs, func(j *Job) bool {
		late := time.Now().After(j.deadline)
		if late {
			finish([]*Job{j}, proto.Errorf(proto.CodeUnavailable, "the cluster did not confirm this request: %v", err).
				WithHint("Once a majority of its servers can be reached, see whether it took effect:  baton status"))
		}
		return late || j.ctx.Err() != nil
	})
}

func finish(jobs []*Job, err error) {
	for _, j := range jobs {
		j.err, j.Replayed = err, nil
		close(j.finished)
	}
}

// catchUp folds in what other brokers appended, or what a failed append stored after all.
func (l *Loop) catchUp(ctx context.Context) error {
	err := l.journal.Load().CatchUp(ctx, func(record journal.Record) error {
		entries, err := Entries(record)
		if err != nil {
			return err
		}
		for _, entry := range l.draft.Apply(entries...) {
			l.lastSeen.Record(entry, time.Now().UTC())
		}
		l.announce(l.apply(record, entries), false)
		return nil
	})
	if errors.Is(err, journal.ErrReopen) {
		if err = errors.Join(l.journal.Load().Close(), l.openJournal(l.ctx)); err != nil {
			l.options.Stop("the journal was replaced and cannot be opened: " + err.Error())
		}
		// What was missed meanwhile may have held signs of life.
		l.RestartTimers()
		l.Wake()
	}
	if _, stale := l.Position(); err == nil && stale != nil {
		// Nobody could renew a lease while the cluster was away.
		l.RestartTimers()
		l.setStale(nil)
	}
	return err
}
