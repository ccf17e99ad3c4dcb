package journal

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
)

const eventSize, eventsPerRecord = 200, 20

// withHistory makes a cleanly stopped journal with a snapshot at its end.
func withHistory(b *testing.B, events int) Options {
	opts := scratch(b)
	in, out := io.Pipe()
	go func() {
		backup, head, payload := newBackupWriter(out, nil), Position{}, noise(eventSize*eventsPerRecord)
		for range events / eventsPerRecord {
			e := chain(head, time.Now().UnixNano(), plain, payload)
			head, _ = e.Position, backup.add(e.frame)
		}
		out.CloseWithError(backup.finish())
	}()
	require.NoError(b, Restore(b.Context(), opts, in))
	j, err := Open(b.Context(), opts, Fold{Apply: func(Record) error { return nil }})
	require.NoError(b, err)
	require.NoError(b, j.Snapshot(j.Head(), nil))
	require.NoError(b, j.Close())
	return opts
}

func BenchmarkCleanStart(b *testing.B) {
	for _, events := range []int{100, 10_000, 1_000_000} {
		b.Run(fmt.Sprint(events, " events"), func(b *testing.B) {
			opts := withHistory(b, events)
			for b.Loop() {
				j, err := Open(b.Context(), opts, Fold{Restore: func([]byte) error { return nil }})
				require.NoError(b, err)
				b.StopTimer()
				require.NoError(b, j.Close())
				b.StartTimer()
			}
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	payload := noise(eventSize)
	b.Run("bare JetStream", func(b *testing.B) {
		js, err := jetstream.New(open(b, scratch(b)).store.(*embedded).conn)
		require.NoError(b, err)
		for b.Loop() {
			_, err := js.Publish(b.Context(), embeddedSubject, payload)
			require.NoError(b, err)
		}
	})
	b.Run("journal", func(b *testing.B) {
		l := open(b, scratch(b))
		for b.Loop() {
			_, err := l.Append(b.Context(), payload)
			require.NoError(b, err)
		}
	})
}
