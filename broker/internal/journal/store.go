package journal

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// store is where the stream lives: in the embedded server, or on a cluster.
type store interface {
	// changes is signalled when another broker may have appended.
	changes() <-chan struct{}
	// begin accepts the store as verified, and abandon leaves it as it was found.
	begin() error
	abandon() error
	shut(*mark)

	// beforeAppend may refuse a record. afterAppend is told the outcome of one that it let through.
	beforeAppend(context.Context, storedRecord) error
	afterAppend(e storedRecord, err error)
	// caughtUp is told the head, and whether records of others moved it.
	caughtUp(head uint64, moved bool)
	// restartIfStuck returns the cause if a write has failed, and sync then makes sure of what is there.
	restartIfStuck() error
	sync() error

	// prune drops the records before keep, which the newest snapshot covers.
	prune(ctx context.Context, keep uint64, newest snapshot, known *mark) error
	// sharedSnapshots are those that other machines have stored.
	sharedSnapshots(ctx context.Context, subject string) ([]snapshot, error)
}

// hasHistory reports whether this machine has seen records of the journal in dir.
func (at location) hasHistory(dir string) bool {
	m, err := loadMark(dir, at.log)
	return err != nil || m.get().head.Seq > 0
}

// refuseLeavingCluster keeps a broker that was not told of the project's cluster
// from granting what the other machines cannot see.
func (at location) refuseLeavingCluster() error {
	if at.cluster != nil {
		return nil
	}
	entries, err := os.ReadDir(at.root)
	if err != nil {
		return diskError(at.root, err)
	}
	for _, entry := range entries {
		dir := filepath.Join(at.root, entry.Name())
		if project, ok := strings.CutPrefix(entry.Name(), "cluster-"); ok && at.hasHistory(dir) {
			return proto.Errorf(proto.CodeUnavailable, "this project's journal is on a NATS cluster, as %s, but no cluster is configured", project).
				WithHint("Add [cluster] to config.toml, or run:  baton serve --nats URL --project %s\nTo leave the cluster, delete %s", project, display.ShellWord(dir))
		}
	}
	return nil
}

// refuseStartingAfresh keeps an empty journal on a cluster from hiding the embedded one.
func (at location) refuseStartingAfresh(head Position) error {
	embedded := filepath.Join(at.root, "embedded")
	if at.cluster == nil || head.Seq > 0 || !at.hasHistory(embedded) {
		return nil
	}
	return proto.Errorf(proto.CodeFailed, "project %s is empty on the cluster, but this repository has a history of its own", at.cluster.Project).
		WithHint("Move it there:  baton backup FILE without [cluster] in config.toml, then baton shutdown, then baton restore FILE with it.\nTo start afresh, move %s away.",
			display.ShellWord(embedded))
}
