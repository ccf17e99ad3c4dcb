package broker

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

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
