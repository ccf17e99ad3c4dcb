package journal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	embeddedStream  = "JOURNAL"
	embeddedSubject = "journal"
	storeFolder     = server.JetStreamStoreDir
	// headroom is the space beyond a record that a write may need.
	headroom        = 64 << 10
	maxHealthChecks = 100
)

// embedded is a NATS server that only this journal talks to. It starts when a
// connection is wanted, so stopping it is all that a restart takes.
type embedded struct {
	dir  string
	copy *safetyCopy
	// unsynced is for filling a new store, which is synced once at the end.
	unsynced bool
	// failed is set by a write that failed, until there is room again.
	failed bool

	mu     sync.Mutex
	server *server.Server
	conn   *nats.Conn
	closed bool
}

func newEmbedded(dir string) *embedded {
	return &embedded{dir: dir, copy: &safetyCopy{dir: dir}}
}

func (e *embedded) stream() *stream {
	return &stream{name: embeddedStream, subject: embeddedSubject, private: true, connection: e.connection}
}

func embeddedConfig(first uint64) jetstream.StreamConfig {
	config := streamConfig(embeddedStream, embeddedSubject, first)
	config.AllowDirect = true
	// Never reached, but it halves the block size, and a start reads the last block.
	config.MaxMsgsPerSubject = math.MaxInt64
	return config
}

func (j *Journal) attachEmbedded(ctx context.Context, at location, guard bool) error {
	e := newEmbedded(at.dir)
	j.store, j.stream = e, e.stream()
	if err := e.copy.takeUnlessClean(j.mark.get().stopped, guard); err != nil {
		return diskError(at.dir, err)
	}
	_, err := j.stream.info(ctx)
	if !errors.Is(err, errNoStream) {
		return err
	}
	if reached := j.reached(); reached > 0 {
		if err := probeSpace(at.dir, headroom); err != nil {
			return diskError(at.dir, err)
		}
		return damaged(0, "its stream is missing or unreadable, but record %d was acknowledged", reached)
	}
	if err := j.stream.configure(ctx, jetstream.JetStream.CreateStream, embeddedConfig(1)); err != nil {
		return diskError(at.dir, joinErrors(err, probeSpace(at.dir, headroom)))
	}
	// A synced record is worth nothing in a folder that a power cut can undo.
	return diskError(at.dir, errors.Join(syncTree(at.dir), syncPath(at.root), syncPath(filepath.Dir(at.root))))
}

func (e *embedded) connection() (*nats.Conn, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, closedError()
	}
	if e.conn == nil || e.conn.IsClosed() {
		e.stop()
		if err := e.start(); err != nil {
			e.stop()
			return nil, diskError(e.dir, joinErrors(err, probeSpace(e.dir, headroom)))
		}
	}
	return e.conn, nil
}

func (e *embedded) start() (err error) {
	e.server, err = server.NewServer(&server.Options{
		ServerName: "journal",
		DontListen: true,
		NoSigs:     true,
		NoLog:      true,
		JetStream:  true,
		StoreDir:   e.dir,
		SyncAlways: !e.unsynced,
		// By default the limit is a share of the space that is free at start.
		JetStreamMaxStore:  1 << 60,
		JetStreamMaxMemory: 1 << 20,
		// A suspended process is not a slow consumer.
		WriteDeadline: 24 * time.Hour,
	})
	if err != nil {
		return err
	}
	var failure startFailure
	e.server.SetLogger(&failure, false, false)
	// With no listener, Start returns when the server is ready.
	e.server.Start()
	e.server.SetLogger(nil, false, false)
	if failure.err != nil {
		return failure.err
	}
	e.conn, err = nats.Connect("", nats.InProcessServer(e.server), nats.NoReconnect(), nats.SkipHostLookup(),
		nats.Timeout(time.Minute), nats.SyncQueueLen(2*batchRecords), nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	return err
}

func (e *embedded) stop() {
	if e.conn != nil {
		e.conn.Close()
	}
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	e.server, e.conn = nil, nil
}

func (e *embedded) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.stop()
}

// restartIfStuck returns the cause if a write has failed. A stream stays stuck
// after that even when there is room again, and only a restart frees it.
func (e *embedded) restartIfStuck() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.server == nil {
		return nil
	}
	fault := storeFault(e.server.Healthz)
	if fault == nil {
		return nil
	}
	e.stop()
	e.failed = true
	return diskError(e.dir, fault)
}

// storeFault asks a running server what is wrong with its store. The server first
// allows itself a millisecond to be ready, which a busy machine can use up. That
// answer says nothing of the store, so the question is put again.
func storeFault(healthz func(*server.HealthzOptions) *server.HealthStatus) error {
	for range maxHealthChecks {
		faults := healthz(&server.HealthzOptions{Details: true}).Errors
		if len(faults) == 0 {
			break
		}
		if faults[0].Type != server.HealthzErrorConn {
			return errors.New(faults[0].Error)
		}
	}
	return nil
}

// beforeAppend spares the server another restart while the disk is still full.
func (e *embedded) beforeAppend(_ context.Context, next storedRecord) error {
	if !e.failed {
		return nil
	}
	err := probeSpace(e.dir, len(next.frame)+headroom)
	e.failed = err != nil
	return diskError(e.dir, err)
}

// probeSpace really writes, because free-space figures know nothing of quotas.
func probeSpace(dir string, size int) error {
	path := filepath.Join(dir, "probe"+partialSuffix)
	return joinErrors(unlessMissing(os.WriteFile(path, make([]byte, size), 0o600)), unlessMissing(os.Remove(path)))
}

// startFailure is a server log that keeps only why Start gave up.
type startFailure struct{ err error }

func (f *startFailure) Fatalf(format string, args ...any) { f.err = fmt.Errorf(format, args...) }
func (*startFailure) Errorf(string, ...any)               {}
func (*startFailure) Warnf(string, ...any)                {}
func (*startFailure) Noticef(string, ...any)              {}
func (*startFailure) Debugf(string, ...any)               {}
func (*startFailure) Tracef(string, ...any)               {}

func (*embedded) changes() <-chan struct{}        { return nil }
func (*embedded) afterAppend(storedRecord, error) {}
func (*embedded) caughtUp(uint64, bool)           {}

func (*embedded) sharedSnapshots(context.Context, string) ([]snapshot, error) { return nil, nil }

func (e *embedded) begin() error { return diskError(e.dir, e.copy.release()) }
func (e *embedded) sync() error  { return syncTree(e.copy.store()) }

func (e *embedded) abandon() error {
	e.close()
	return e.copy.putBack()
}

func (e *embedded) shut(known *mark) {
	e.close()
	// A store that cannot be read gets no fingerprint, as after a crash.
	if stopped, err := fingerprint(e.dir); err == nil {
		known.update(func(m *markValues) { m.stopped = stopped })
	}
}

func (e *embedded) prune(ctx context.Context, keep uint64, _ snapshot, known *mark) error {
	known.update(func(m *markValues) { m.floor = max(m.floor, keep) })
	if err := known.sync(); err != nil {
		return diskError(e.dir, err)
	}
	// With no subject given, the server drops whole blocks unread.
	if err := e.stream().purge(ctx, jetstream.WithPurgeSequence(keep)); err != nil {
		return err
	}
	return diskError(e.dir, e.copy.dropPruned())
}
