// Package broker runs a Baton broker: it opens the journal, serves requests on a
// unix socket, gathers the facts that decisions need and carries out their
// effects. The rules themselves are in the state and the tables beneath it.
package broker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// Options say which repository a broker serves, and how.
type Options struct {
	// Dir is any folder of the repository.
	Dir string
	// Executable is the baton program, which spawning needs. The default is the one on PATH.
	Executable string
	Version    string
	// Built, if set, lets a newer baton program replace this broker.
	Built time.Time
	// ExitWhenIdle closes Done once there has been nothing to watch for idle_exit.
	ExitWhenIdle bool
	// Cluster and Listen override config.toml, in the fields that are set.
	Cluster config.Cluster
	Listen  config.Listen
	Log     *slog.Logger
}

// Broker is the one running broker of a repository on this machine.
type Broker struct {
	// builtIn lists the built-in launchers, once they have been asked for.
	builtIn  atomic.Pointer[[]proto.ClientKind]
	options  Options
	log      *slog.Logger
	folder   *folder
	settings *settings
	gate     *gate
	routes   map[string]route
	// offline marks the stand-in of a LastKnown, which has no loop.
	offline bool

	store     journal.Options
	journal   atomic.Pointer[journal.Journal]
	ledger    *ledger
	jobs      chan *job
	listeners listeners
	effects   effects
	lookout   *lookout
	vigil     launch.Vigil

	awake    atomic.Pointer[time.Time]
	lastCall atomic.Int64

	ctx      context.Context
	cancel   context.CancelFunc
	workers  sync.WaitGroup
	done     chan struct{}
	doneOnce sync.Once
	closing  func() error
}

// Open starts the broker of a repository. It fails with proto.CodeRefused if one runs already.
func Open(ctx context.Context, options Options) (*Broker, error) {
	folder, err := openFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	b := &Broker{
		options: options, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), folder: folder,
		jobs: make(chan *job, maxBatchJobs), done: make(chan struct{}),
	}
	b.ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.closing = sync.OnceValue(b.shutDown)
	if err := b.start(ctx); err != nil {
		b.doneOnce.Do(func() { close(b.done) }) // The error says why, so the log need not.
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Broker) start(ctx context.Context) (err error) {
	if b.settings, err = loadSettings(b.folder.DataDir(), b.log); err != nil {
		return err
	}
	foldCase := make(chan bool, 1)
	b.workers.Go(func() { foldCase <- git.IgnoresCase(b.ctx, b.folder.CommonDir) })
	b.store = storeOptions(b.options, b.folder, b.settings.now())
	b.ledger = &ledger{heard: state.Heard{}}
	if err := b.openJournal(ctx); err != nil {
		return err
	}
	b.wake()
	b.lastCall.Store(time.Now().UnixNano())
	b.effects.init()
	b.lookout = newLookout(b.home())
	b.workers.Go(b.runLoop)
	if err := b.reconcile(ctx, <-foldCase); err != nil {
		return err
	}
	b.routes = b.allRoutes()
	if b.gate, err = openGate(b.folder, listenOptions(b.options, b.settings.now()), b.receive); err != nil {
		return err
	}
	if err := b.folder.publish(b.options); err != nil {
		return err
	}
	b.workers.Go(b.watch)
	b.workers.Go(b.notifyOperator)
	b.workers.Go(b.keepHistory)
	b.workers.Go(b.scanWorktrees)
	b.workers.Go(b.watchLandings)
	return nil
}

// Done is closed when the broker should stop: it was asked to, it is idle, or
// its repository is gone. The owner then calls Close.
func (b *Broker) Done() <-chan struct{} { return b.done }

func (b *Broker) finish(why string) {
	b.doneOnce.Do(func() {
		b.log.Info("stopping", "because", why)
		close(b.done)
	})
}

// Close stops the broker. Agents go on running, and the next broker adopts them.
func (b *Broker) Close() error { return b.closing() }

func (b *Broker) shutDown() error {
	b.finish("it was closed")
	if b.gate != nil {
		b.folder.unpublish()
		b.gate.stopAdmitting()
	}
	b.cancel()
	if b.gate != nil {
		b.gate.close()
	}
	b.workers.Wait()
	b.vigil.Close()
	var err error
	if store := b.journal.Load(); store != nil {
		if b.folder.exists() {
			b.snapshot()()
		}
		err = store.Close()
		b.ledger.known.close()
	}
	return errors.Join(err, b.folder.close())
}

func (b *Broker) wake() { b.awake.Store(new(time.Now().UTC())) }

func (b *Broker) status() proto.BrokerStatus {
	seq, stale := b.ledger.position()
	status := proto.BrokerStatus{PID: os.Getpid(), Version: b.options.Version, Host: b.folder.host, Seq: seq}
	if fault := b.settings.fault.Load(); fault != nil {
		status.Settings = *fault
	}
	if stale != nil {
		status.Stale = stale.Error()
	}
	return status
}
