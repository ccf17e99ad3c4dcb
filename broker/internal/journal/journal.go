// Package journal keeps an ordered, hash-chained log of opaque payloads in
// JetStream: in a private server of its own, or on a NATS cluster that several
// brokers share. It owns durability, snapshots, backups and the detection and
// repair of damage. It must not know what a payload or a snapshot means.
package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/baton/baton/proto"
)

// Options say where a journal lives.
type Options struct {
	// Dir is the data folder. The journal owns Dir/journal.
	Dir string
	// Cluster is nil for the embedded store.
	Cluster *Cluster
	Log     *slog.Logger
}

// Fold receives a journal's contents: at most one snapshot, then every record after it.
type Fold struct {
	Restore func(snapshot []byte) error
	Apply   func(Record) error
}

// Journal is an open journal. Append, CatchUp and Head belong to one
// goroutine; the other methods may be called from any.
type Journal struct {
	log       *slog.Logger
	stream    *stream
	store     store
	mark      *mark
	snapshots *snapshots
	lock      *flock.Flock

	head Position
	// unsure is set while an append that failed may yet turn out to be stored.
	unsure bool
	// whole keeps a prune from cutting history under a backup.
	whole sync.Mutex
	close func() error
}

// Open verifies the journal and folds it. If it finds damage that affects the
// state, it returns a CodeDamaged error and leaves the store as it was.
func Open(ctx context.Context, opts Options, fold Fold) (*Journal, error) {
	at, err := lockLocation(opts)
	if err != nil {
		return nil, err
	}
	if err := at.refuseLeavingCluster(); err != nil {
		return nil, joinErrors(err, at.lock.Unlock())
	}
	j, err := attach(ctx, at, false)
	if err != nil {
		return nil, joinErrors(err, at.lock.Unlock())
	}
	if err = j.replay(ctx, fold); err == nil {
		err = at.refuseStartingAfresh(j.head)
	}
	if err == nil {
		err = j.begin()
	}
	if err != nil {
		return nil, joinErrors(err, j.store.abandon(), at.lock.Unlock())
	}
	return j, nil
}

// Head is the position of the last record appended or applied.
func (j *Journal) Head() Position { return j.head }

// Changed is signalled when another broker may have appended.
func (j *Journal) Changed() <-chan struct{} { return j.store.changes() }

// Close stops the journal. Calls in progress fail.
func (j *Journal) Close() error { return j.close() }

// location is a locked journal folder.
type location struct {
	root    string // Dir/journal
	dir     string // the files of this one journal
	cluster *Cluster
	log     *slog.Logger
	lock    *flock.Flock
}

func lockLocation(opts Options) (location, error) {
	at := location{root: filepath.Join(opts.Dir, "journal"), log: opts.Log}
	if opts.Dir == "" {
		return at, proto.Errorf(proto.CodeInvalid, "the journal has no data folder").WithHint("Name a folder for it.")
	}
	if at.log == nil {
		at.log = slog.New(slog.DiscardHandler)
	}
	at.dir = filepath.Join(at.root, "embedded")
	if opts.Cluster != nil {
		settings, err := opts.Cluster.checked()
		if err != nil {
			return at, err
		}
		at.cluster, at.dir = &settings, filepath.Join(at.root, "cluster-"+settings.Project)
	}
	if err := os.MkdirAll(at.root, 0o700); err != nil {
		return at, diskError(at.root, err)
	}
	at.lock = flock.New(filepath.Join(at.root, "lock"))
	if locked, err := at.lock.TryLock(); err != nil {
		return at, diskError(at.root, err)
	} else if !locked {
		return at, proto.Errorf(proto.CodeRefused, "the journal in %s is in use", at.root).
			WithHint("Stop the broker first: baton shutdown")
	}
	if err := at.finishSwap(); err != nil {
		return at, joinErrors(diskError(at.root, err), at.lock.Unlock())
	}
	return at, nil
}

// attach reaches the store without writing to the journal. With guard set, an
// embedded store is copied first even after a clean stop.
func attach(ctx context.Context, at location, guard bool) (*Journal, error) {
	j := &Journal{log: at.log, lock: at.lock}
	j.close = sync.OnceValue(j.shut)
	err := j.loadFiles(at)
	if err != nil {
		return nil, err
	}
	if at.cluster != nil {
		err = j.attachCluster(ctx, at)
	} else {
		err = j.attachEmbedded(ctx, at, guard)
	}
	if err != nil && j.store != nil {
		err = joinErrors(err, j.store.abandon())
	}
	if err != nil {
		return nil, err
	}
	return j, nil
}

func (j *Journal) loadFiles(at location) (err error) {
	if j.mark, err = loadMark(at.dir, at.log); err != nil {
		return err
	}
	j.snapshots = &snapshots{dir: at.dir}
	return j.snapshots.refuseNewer()
}

// reached is the last record that this machine knows was stored.
func (j *Journal) reached() uint64 {
	reached := j.mark.get().head.Seq
	if seqs, _ := j.snapshots.list(); reached == 0 && len(seqs) > 0 {
		return seqs[0]
	}
	return reached
}

// replay folds the newest usable snapshot and the records after it.
func (j *Journal) replay(ctx context.Context, fold Fold) error {
	known := j.mark.get()
	span, err := j.stream.extentReaching(ctx, known.head.Seq)
	if err != nil {
		return err
	}
	if known.head.Seq == 0 {
		// Without a mark, nothing says how far history was pruned.
		j.mark.update(func(m *markValues) { m.floor = span.first })
	}
	usable, err := j.usableSnapshots(ctx, span, 1)
	if err != nil {
		return err
	}
	if len(usable) > 0 {
		if err := fold.Restore(usable[0].state); err != nil {
			return fmt.Errorf("restore the snapshot at record %d: %w", usable[0].at.Seq, err)
		}
		j.head, j.snapshots.trusted = usable[0].at, usable[0].at.Seq
	} else if span.first > 1 {
		return damaged(0, "history starts at record %d and no good snapshot covers what came before", span.first)
	}
	if span.last < j.head.Seq {
		return cutTail(j.head.Seq, span.last, j.head.Seq)
	}
	matchesMark := func(at Position) error {
		if at.Seq == known.head.Seq && at.hash != known.head.hash {
			return damaged(at.Seq-1, "record %d is not the one that was acknowledged", at.Seq)
		}
		return nil
	}
	if err := matchesMark(j.head); err != nil {
		return err
	}
	err = j.walk(ctx, j.head, span.last, func(e storedRecord) error {
		if err := matchesMark(e.Position); err != nil {
			return err
		}
		return j.deliver(e, fold.Apply)
	})
	if errors.Is(err, errPruned) {
		return ErrReopen
	}
	if err == nil && j.head.Seq < known.head.Seq {
		return cutTail(j.head.Seq, span.last, known.head.Seq)
	}
	return err
}

// deliver applies the record that follows the head.
func (j *Journal) deliver(e storedRecord, apply func(Record) error) error {
	if e.kind == placeholder {
		return damaged(j.head.Seq, "record %d was lost earlier and no good snapshot covers it", e.Seq)
	}
	record, err := e.record()
	if err != nil {
		return err
	}
	if err := apply(record); err != nil {
		return fmt.Errorf("apply record %d: %w", e.Seq, err)
	}
	j.head = e.Position
	return nil
}

// begin accepts the store as verified, and readies it for appends.
func (j *Journal) begin() error {
	if err := j.store.begin(); err != nil {
		return err
	}
	j.mark.update(func(m *markValues) { m.head, m.subject = j.head, digest(j.stream.subject) })
	return j.mark.open()
}

func (j *Journal) shut() error {
	j.store.shut(j.mark)
	j.snapshots.close()
	return errors.Join(j.mark.close(), j.lock.Unlock())
}
