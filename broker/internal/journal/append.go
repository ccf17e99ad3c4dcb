package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/baton/baton/proto"
)

const (
	// stuckTimeout is how soon the embedded server is asked why it is silent.
	stuckTimeout = 250 * time.Millisecond
	// codeWrongSequence is how a cluster says 10071 while a write is under way.
	codeWrongSequence jetstream.ErrorCode = 10164
)

func isWrongSequence(err error) bool {
	return refusedWith(err, jetstream.JSErrCodeStreamWrongLastSequence, codeWrongSequence)
}

// Append stores payload as the record after Head and returns once it is on
// disk. It fails with ErrBehind if another record got there first. After any
// other failure but ErrTooLarge the record may have been stored; if so, a
// later CatchUp delivers it.
func (j *Journal) Append(ctx context.Context, payload []byte) (Record, error) {
	e, err := newRecord(j.head, time.Now(), payload)
	if err != nil {
		return Record{}, err
	}
	if err := ctx.Err(); err != nil {
		return Record{}, j.stream.unavailable(err)
	}
	if err := j.store.beforeAppend(ctx, e); err != nil {
		return Record{}, err
	}
	j.unsure = true
	err = j.send(ctx, e)
	if j.store.afterAppend(e, err); err != nil {
		return Record{}, err
	}
	j.head, j.unsure = e.Position, false
	j.mark.update(func(m *markValues) { m.head = j.head })
	return Record{Seq: e.Seq, At: e.time(), Payload: payload}, nil
}

// send publishes e until its fate is known. Sending it again is safe, because
// only one record can ever follow the sequence that it expects.
func (j *Journal) send(ctx context.Context, e storedRecord) error {
	timeout := firstTimeout
	if j.stream.private {
		timeout = stuckTimeout
	}
	for first := true; ; first, timeout = false, min(2*timeout, maxTimeout) {
		nc, err := j.stream.connection()
		if err != nil {
			return err
		}
		try, cancel := context.WithTimeout(ctx, timeout)
		_, err = api(nc).Publish(try, j.stream.subject, e.frame, jetstream.WithExpectLastSequence(e.Seq-1), jetstream.WithRetryAttempts(0))
		cancel()
		overtaken := isWrongSequence(err)
		switch {
		case err == nil:
			return nil
		case overtaken && first:
			return ErrBehind
		case errors.Is(err, nats.ErrMaxPayload):
			return fmt.Errorf("%w: the server's max_payload is %d bytes", ErrTooLarge, nc.MaxPayload())
		case !overtaken:
			if cause := j.store.restartIfStuck(); cause != nil {
				return j.afterFailedWrite(ctx, e, cause)
			}
		}
		if stored, err := j.findStored(ctx, e); stored || err != nil {
			return err
		}
		if isPermanent(err) && !overtaken {
			return proto.Errorf(proto.CodeUnavailable, "the journal's server refused a record: %v", err).
				WithHint("Check its disk space and its JetStream limits, and try again.")
		}
		if !pause(ctx) {
			return j.stream.unavailable(joinErrors(err, nc.LastError()))
		}
	}
}

// findStored asks the leader whether e was stored. With no error and no record,
// e's place is still free.
func (j *Journal) findStored(ctx context.Context, e storedRecord) (stored bool, _ error) {
	frame, err := j.stream.get(ctx, e.Seq)
	if err != nil || bytes.Equal(frame, e.frame) {
		return err == nil, err
	}
	if frame != nil {
		return false, ErrBehind
	}
	span, err := j.stream.extentReaching(ctx, j.head.Seq)
	switch {
	case errors.Is(err, ErrReopen), err == nil && span.first > e.Seq:
		return false, proto.Errorf(proto.CodeUnavailable, "%v", ErrReopen).WithHint("Try again.")
	case err == nil && span.last < j.head.Seq:
		return false, cutTail(span.last, span.last, j.head.Seq)
	}
	return false, err
}

// afterFailedWrite settles e once the embedded server has been stopped, so
// that no write of it can still be under way.
func (j *Journal) afterFailedWrite(ctx context.Context, e storedRecord, cause error) error {
	j.log.Error("a journal write failed; restarting the store", "cause", cause)
	stored, err := j.findStored(ctx, e)
	if stored {
		// It may have been the sync that failed.
		if j.store.sync() == nil {
			return nil
		}
	} else if err == nil {
		j.unsure = false
	}
	return cause
}

// CatchUp applies the verified records after Head, up to the leader's last.
func (j *Journal) CatchUp(ctx context.Context, apply func(Record) error) error {
	if j.stream.private && !j.unsure {
		return nil
	}
	span, err := j.stream.extentReaching(ctx, j.head.Seq)
	if err != nil {
		return err
	}
	if span.last < j.head.Seq {
		return cutTail(span.last, span.last, j.head.Seq)
	}
	err = j.walk(ctx, j.head, span.last, func(e storedRecord) error { return j.deliver(e, apply) })
	moved := j.head != j.mark.get().head
	if j.store.caughtUp(j.head.Seq, moved); moved {
		// The place of the unsure record is taken, so it cannot arrive later.
		j.unsure = err != nil
		j.mark.update(func(m *markValues) { m.head = j.head })
	}
	if errors.Is(err, errPruned) {
		return ErrReopen
	}
	return err
}
