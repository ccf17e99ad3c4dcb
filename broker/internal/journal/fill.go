package journal

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A window of records is in flight at once, and has this long to be stored.
const (
	windowRecords = 256
	windowBytes   = 4 << 20
	windowTimeout = 30 * time.Second
)

// fill loads a backup's records into a new stream. Several may be in flight,
// since nobody else writes and each expects the one before.
func (s *stream) fill(ctx context.Context, backup backupFile) error {
	nc, err := s.connection()
	if err != nil {
		return err
	}
	js, err := jetstream.New(nc, jetstream.WithPublishAsyncTimeout(windowTimeout))
	if err != nil {
		return err
	}
	defer js.CleanupPublisher()
	var window []storedRecord
	size := 0
	err = backup.frames(func(frame []byte) error {
		if tagOf(frame) != recordTag {
			return nil
		}
		if window, size = append(window, recordOf(frame)), size+len(frame); len(window) < windowRecords && size < windowBytes {
			return nil
		}
		full := window
		window, size = nil, 0
		return s.storeWindow(ctx, js, full)
	})
	if err != nil {
		return err
	}
	return s.storeWindow(ctx, js, window)
}

// storeWindow sends again from wherever the stream has got to. A cluster drops what
// comes before all its servers know of a new stream, and then refuses all that follows.
func (s *stream) storeWindow(ctx context.Context, js jetstream.JetStream, window []storedRecord) error {
	for start := time.Now(); ; {
		failure := s.publishAll(ctx, js, window)
		if failure == nil {
			return nil
		}
		if s.private || isPermanent(failure) && !isWrongSequence(failure) || time.Since(start) > windowTimeout || !pause(ctx) {
			return s.unavailable(failure)
		}
		span, err := s.extent(ctx)
		if err != nil {
			return err
		}
		window = slices.DeleteFunc(window, func(e storedRecord) bool { return e.Seq <= span.last })
	}
}

// publishAll returns the first failure.
func (s *stream) publishAll(ctx context.Context, js jetstream.JetStream, records []storedRecord) error {
	var acks []jetstream.PubAckFuture
	for _, e := range records {
		ack, err := js.PublishAsync(s.subject, e.frame, jetstream.WithExpectLastSequence(e.Seq-1), jetstream.WithRetryAttempts(0))
		if err != nil {
			return err
		}
		acks = append(acks, ack)
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
