package journal

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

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
