package broker

import (
	"cmp"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/broker/internal/server"
)

// settings follows the config files, so that a change needs no restart. While a
// file is faulty the last good settings hold, and the rules stay enforced.
type settings struct {
	dataDir string
	files   []string
	log     *slog.Logger
	current atomic.Pointer[config.Config]
	// fault is what is wrong with a file now, if anything is.
	fault  atomic.Pointer[string]
	looked atomic.Pointer[time.Time]

	mu     sync.Mutex
	stamps []stamp
}

type stamp struct{ size, modified int64 }

func loadSettings(dataDir string, log *slog.Logger) (*settings, error) {
	s := &settings{dataDir: dataDir, files: config.Files(dataDir), log: log}
	s.stamps = s.stamp()
	return s, s.load()
}

func (s *settings) load() error {
	loaded, fault := config.Keep(s.dataDir)
	s.fault.Store(nil)
	if fault != nil {
		var err error
		if loaded, _, err = config.Usable(s.dataDir); err != nil {
			return err
		}
		s.log.Warn("keeping the last good settings", "error", fault)
		s.fault.Store(new(fault.Error()))
	}
	s.current.Store(&loaded)
	return nil
}

func (s *settings) now() *config.Config { return s.current.Load() }

func (s *settings) stamp() []stamp {
	stamps := make([]stamp, len(s.files))
	for i, file := range s.files {
		if info, err := os.Stat(file); err == nil {
			stamps[i] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return stamps
}

func (s *settings) refresh() {
	// No command starts this soon after a file was saved, and a flood of requests looks only once.
	const lookEvery = time.Millisecond
	now := time.Now()
	if last := s.looked.Load(); last != nil && now.Sub(*last) < lookEvery {
		return
	}
	s.looked.Store(&now)
	stamps := s.stamp()
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Equal(stamps, s.stamps) {
		return
	}
	s.stamps = stamps
	if err := s.load(); err != nil {
		s.fault.Store(new(err.Error()))
	}
}

func storeOptions(options Options, folder *folder, settings *config.Config) journal.Options {
	given, stored := options.Cluster, settings.Cluster
	cluster := journal.Cluster{
		URL: cmp.Or(given.URL, stored.URL), Project: cmp.Or(given.Project, stored.Project), Replicas: cmp.Or(given.Replicas, stored.Replicas),
		Credentials: cmp.Or(given.Credentials, stored.Credentials), NKey: cmp.Or(given.NKey, stored.NKey), Token: cmp.Or(given.Token, stored.Token),
		User: cmp.Or(given.User, stored.User), Password: cmp.Or(given.Password, stored.Password),
		CA: cmp.Or(given.CA, stored.CA), Cert: cmp.Or(given.Cert, stored.Cert), Key: cmp.Or(given.Key, stored.Key),
	}
	store := journal.Options{Dir: folder.DataDir(), Log: options.Log}
	if cluster.URL != "" || cluster.Project != "" {
		store.Cluster = &cluster
	}
	return store
}

func listenOptions(options Options, settings *config.Config) server.TCP {
	given, stored := options.Listen, settings.Listen
	return server.TCP{Address: cmp.Or(given.Address, stored.Address), Cert: cmp.Or(given.Cert, stored.Cert), Key: cmp.Or(given.Key, stored.Key)}
}
