package journal

import (
	"context"
	"errors"
	"time"

	"github.com/baton/baton/proto"
)

var errEnough = errors.New("the reader has had enough")

// Read hands over the records from sequence from and time since (zero for no
// bound) to the present end, until each returns false.
func (j *Journal) Read(ctx context.Context, from uint64, since time.Time, each func(Record) bool) error {
	span, err := j.stream.extent(ctx)
	if err != nil {
		return err
	}
	span.first = max(span.first, from)
	if !since.IsZero() {
		if span.first, err = j.search(ctx, span, since); err != nil {
			return err
		}
	}
	err = j.walkHistory(ctx, span, func(e storedRecord) error {
		if e.kind == placeholder || e.time().Before(since) {
			return nil
		}
		record, err := e.record()
		if err == nil && !each(record) {
			return errEnough
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// Verify checks all history and this machine's snapshots.
func (j *Journal) Verify(ctx context.Context) (proto.JournalHealth, error) {
	// What is read before the extent cannot be ahead of it.
	reached := j.mark.get().head.Seq
	good, bad, err := j.snapshots.read(allSnapshots)
	if err != nil {
		return proto.JournalHealth{}, err
	}
	span, err := j.stream.extentReaching(ctx, reached)
	if err != nil {
		return proto.JournalHealth{}, err
	}
	if floor := max(j.mark.get().floor, 1); j.stream.private && span.first > floor {
		return proto.JournalHealth{}, damaged(0, "records %d to %d are missing", floor, span.first-1)
	}
	health := proto.JournalHealth{Last: span.last}
	err = j.walkHistory(ctx, span, func(e storedRecord) error {
		for _, s := range good {
			if s.at.Seq == e.Seq && s.at.hash != e.hash {
				bad = append(bad, e.Seq)
			}
		}
		if health.First == 0 {
			health.First = e.Seq
		}
		if e.kind != placeholder {
			health.Records++
		}
		_, err := e.record()
		return err
	})
	if len(good) > 0 {
		reached = max(reached, good[0].at.Seq)
	}
	switch {
	case err != nil:
		return proto.JournalHealth{}, err
	case span.last < reached:
		return proto.JournalHealth{}, cutTail(span.last, span.last, reached)
	case len(bad) > 0:
		return proto.JournalHealth{}, damaged(span.last, "the snapshot %s fails its check", j.snapshots.path(bad[0]))
	}
	return health, nil
}

// Prune drops the records from before the given time that both snapshots cover.
func (j *Journal) Prune(ctx context.Context, before time.Time) (dropped uint64, err error) {
	j.whole.Lock()
	defer j.whole.Unlock()
	span, err := j.stream.extent(ctx)
	if err != nil {
		return 0, err
	}
	keep, err := j.search(ctx, span, before)
	if err != nil || keep <= span.first {
		return 0, err
	}
	usable, err := j.usableSnapshots(ctx, span, 2)
	if err != nil || len(usable) < 2 {
		return 0, err
	}
	// The older snapshot's own record stays, as proof that the two belong together.
	if keep = min(keep, usable[1].at.Seq); keep <= span.first {
		return 0, nil
	}
	if err := j.store.prune(ctx, keep, usable[0], j.mark); err != nil {
		return 0, err
	}
	return keep - span.first, nil
}

// search finds the first record in span that is not before t, or else last+1.
// It goes by the records' own times, because a restore resets the server's.
// A record that cannot be read counts as late enough, so nothing is skipped.
func (j *Journal) search(ctx context.Context, span extent, t time.Time) (uint64, error) {
	low, high := span.first, span.last+1
	for low < high {
		middle := low + (high-low)/2
		frame, err := j.stream.get(ctx, middle)
		if err != nil {
			return 0, err
		}
		if e, err := decodeRecord(frame); err == nil && e.time().Before(t) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, nil
}

// walkHistory walks span, less whatever is pruned meanwhile.
func (j *Journal) walkHistory(ctx context.Context, span extent, each func(storedRecord) error) error {
	for {
		err := j.walk(ctx, Position{Seq: span.first - 1}, span.last, each)
		if !errors.Is(err, errPruned) {
			return err
		}
		now, err := j.stream.extent(ctx)
		if err != nil {
			return err
		}
		span.first = now.first
	}
}

// walk hands over the records after a position, up to last, each checked
// against its own checksum and the one before it.
func (j *Journal) walk(ctx context.Context, after Position, last uint64, each func(storedRecord) error) error {
	return j.stream.scan(ctx, after.Seq+1, last, func(frame []byte) error {
		e, err := verified(frame, after)
		if proto.HasCode(err, proto.CodeDamaged) {
			e, err = j.recheckRecord(ctx, after, err)
		}
		if err != nil {
			return err
		}
		after = e.Position
		return each(e)
	})
}

// recheckRecord rules out the innocent reasons for a flaw: a prune, a rebuilt
// stream, and a leader that had not caught up.
func (j *Journal) recheckRecord(ctx context.Context, after Position, flaw error) (storedRecord, error) {
	seq := after.Seq + 1
	span, err := j.stream.extentReaching(ctx, seq)
	if err != nil {
		return storedRecord{}, err
	}
	if seq < span.first {
		if j.stream.private && seq >= j.mark.get().floor {
			return storedRecord{}, flaw
		}
		return storedRecord{}, errPruned
	}
	frame, err := j.stream.get(ctx, seq)
	if err != nil {
		return storedRecord{}, err
	}
	return verified(frame, after)
}

func verified(frame []byte, after Position) (storedRecord, error) {
	e, err := decodeRecord(frame)
	switch {
	case frame == nil:
		return e, damaged(after.Seq, "record %d is missing or unreadable", after.Seq+1)
	case errors.Is(err, errChecksum):
		return e, damaged(after.Seq, "record %d fails its checksum", after.Seq+1)
	case err == nil && !e.follows(after):
		return e, damaged(after.Seq, "record %d does not follow the one before it", after.Seq+1)
	}
	return e, err
}
