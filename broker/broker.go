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
	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/record"
	"github.com/baton/baton/broker/internal/server"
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
	// ReadTranscript reads one line of a client's transcript. Without it no limits or tokens are seen.
	ReadTranscript func(proto.ClientKind, []byte) proto.Sign
}

// Broker is the one running broker of a repository on this machine.
type Broker struct {
	*services
	server  *server.Server
	routes  map[string]route
	cancel  context.CancelFunc
	closing func() error
}

// Open starts the broker of a repository. It fails with proto.CodeRefused if one runs already.
func Open(ctx context.Context, options Options) (*Broker, error) {
	folder, err := openFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	b := &Broker{services: &services{options: options, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), folder: folder, done: make(chan struct{})}}
	b.records.Dir, b.startedAt = folder.RecordsDir(), time.Now()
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
	b.loop, err = commit.Open(ctx, b.ctx, commit.Options{
		Journal: storeOptions(b.options, b.folder, b.settings.now()), Host: b.folder.host, Rules: func() state.Rules { return b.settings.now().Rules },
		KnownFile: b.folder.path(knownFile), LogFile: b.folder.path("broker.log"), Log: b.log, Committed: b.committed, Stop: b.requestStop,
	})
	if err != nil {
		return err
	}
	b.lastCall.Store(time.Now().UnixNano())
	b.effects.init()
	b.radar = &radarState{Watcher: radar.NewWatcher(b.home())}
	b.workers.Go(b.loop.Run)
	if err := b.reconcile(ctx, <-foldCase); err != nil {
		return err
	}
	b.routes = b.allRoutes()
	if b.server, err = server.Open(b.folder.tokens, listenOptions(b.options, b.settings.now()), b.receive); err != nil {
		return err
	}
	if err := b.listen(); err != nil {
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

// Close stops the broker. Agents go on running, and the next broker adopts them.
func (b *Broker) Close() error { return b.closing() }

func (b *Broker) shutDown() error {
	b.requestStop("it was closed")
	if b.server != nil {
		b.folder.unpublish()
		b.server.StopAdmitting()
	}
	b.cancel()
	if b.server != nil {
		b.server.Close()
	}
	b.workers.Wait()
	b.processes.Close()
	var err error
	if b.loop != nil {
		err = b.loop.Close(b.folder.exists())
	}
	return errors.Join(err, b.folder.close())
}

// listen opens the socket, in place of any earlier one.
func (b *Broker) listen() error {
	socket, err := b.folder.socketPath()
	if err != nil {
		return err
	}
	return b.server.Listen(socket)
}

// services are what handlers and background work share. They do not include the
// server, the routes or the means to close the broker.
type services struct {
	ctx       context.Context
	options   Options
	log       *slog.Logger
	folder    *folder
	settings  *settings
	loop      *commit.Loop
	effects   effects
	radar     *radarState
	processes launch.ProcessWatcher
	records   record.Store
	startedAt time.Time
	// measures holds the last measure of each worktree that has a live writer.
	measures syncMap[string, measured]
	// missing holds those of them that are gone, once that has been told.
	missing syncMap[string, state.MissingTree]
	// followers holds a follower for each session that has a transcript.
	followers syncMap[proto.SessionID, *follower]
	// builtIn lists the built-in launchers, once they have been asked for.
	builtIn  atomic.Pointer[[]proto.ClientKind]
	lastCall atomic.Int64
	// offline marks those of a LastKnown, whose loop can only be read.
	offline bool

	workers  sync.WaitGroup
	done     chan struct{}
	doneOnce sync.Once
}

func (s *services) read(look func(state.View)) { s.loop.Read(look) }

func query[T any](s *services, look func(state.View) (T, error)) (result T, err error) {
	s.read(func(v state.View) { result, err = look(v) })
	return result, err
}

func (s *services) requestStop(why string) {
	s.doneOnce.Do(func() {
		s.log.Info("stopping", "because", why)
		close(s.done)
	})
}

func (s *services) status() proto.BrokerStatus {
	seq, stale := s.loop.Position()
	status := proto.BrokerStatus{PID: os.Getpid(), Version: s.options.Version, Host: s.folder.host, Seq: seq}
	if fault := s.settings.fault.Load(); fault != nil {
		status.Settings = *fault
	}
	if stale != nil {
		status.Stale = stale.Error()
	}
	return status
}

// reconcile brings the state up to date with what happened while no broker ran.
func (b *Broker) reconcile(ctx context.Context, foldCase bool) error {
	repaired, moved := b.folder.journalReplaced(), b.folder.formerly != ""
	from, to := checkoutOf(b.folder.formerly), checkoutOf(b.folder.CommonDir)
	if moved {
		if err := git.Relink(b.folder.CommonDir, from, to); err != nil {
			return err
		}
	}
	b.tidyRecords()
	b.takeUndelivered()
	gone := b.goneProcesses()
	err := b.loop.Change(ctx, func(tx *state.Tx) {
		tx.Opened(foldCase)
		if moved {
			tx.Moved(from, to)
		}
		if repaired {
			tx.RetireAll()
		}
		tx.Tick(gone)
	})
	hidden := false
	for _, tree := range git.Linked(b.folder.CommonDir) {
		if b.lockTree(tree.Root); !hidden && b.madeAs(tree.Root) != "" {
			hidden = b.excludeFromGit(tree.Root) == nil
		}
	}
	b.followMoves()
	if !repaired && !moved {
		// A full disk must not keep the broker from answering; the next tick tries again.
		return nil
	}
	if err == nil && moved {
		err = b.folder.recordPlace()
	}
	if err == nil && repaired {
		err = b.folder.markJournalReplaced(false)
	}
	return err
}

// shutdown stops the broker once the caller has hung up, or after a moment. A NATS
// client may drop a reply that arrives together with the end of its connection.
func (c *call) shutdown(proto.None) (proto.BrokerStatus, error) {
	if err := c.operatorOnly("shut the broker down"); err != nil {
		return proto.BrokerStatus{}, err
	}
	c.workers.Go(func() {
		for deadline := time.Now().Add(2 * time.Second); c.ctx.Err() == nil && c.present() && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		c.requestStop("the operator asked")
	})
	return c.status(), nil
}
