package journal

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/baton/baton/proto"
)

// Restore replaces the journal with a backup, once all of it is verified. An
// embedded store is moved aside; a cluster's stream must be empty. No Journal
// may be open on the data folder.
func Restore(ctx context.Context, opts Options, r io.Reader) (err error) {
	at, err := lockLocation(opts)
	if err != nil {
		return err
	}
	defer func() { err = joinErrors(err, unlessMissing(os.Remove(at.spool())), at.lock.Unlock()) }()
	if err := new(Journal).loadFiles(at); err != nil {
		return err
	}
	// It is verified as it is copied, so that what is no backup is refused at its first wrong byte.
	var backup backupFile
	var input error
	err = writeSynced(at.spool(), func(w io.Writer) (err error) {
		backup, err = verifyContent(at.spool(), io.TeeReader(readerFunc(func(p []byte) (n int, _ error) {
			n, input = r.Read(p)
			return n, input
		}), w))
		return err
	})
	if input != nil && !errors.Is(input, io.EOF) {
		return badBackup("%v", input)
	} else if err != nil {
		return diskError(at.root, err)
	}
	if at.cluster == nil {
		_, err := at.rebuildEmbedded(ctx, backup)
		return err
	}
	c, err := dial(*at.cluster, at.log)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.claimEmpty(ctx); err != nil {
		return c.explain(err)
	}
	return c.explain(c.rebuild(ctx, backup))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// spool is where a backup waits to be verified and loaded.
func (at location) spool() string { return filepath.Join(at.root, "backup"+partialSuffix) }

// rebuildEmbedded builds a new store beside the old one and swaps the two.
func (at location) rebuildEmbedded(ctx context.Context, backup backupFile) (aside string, _ error) {
	building := at.dir + partialSuffix
	err := os.RemoveAll(building)
	if err == nil {
		err = buildEmbedded(ctx, building, backup)
	}
	if err == nil {
		err = os.Rename(building, at.ready())
	}
	if err != nil {
		return "", diskError(at.root, joinErrors(err, os.RemoveAll(building)))
	}
	aside, err = at.swap()
	return aside, diskError(at.root, err)
}

func buildEmbedded(ctx context.Context, dir string, backup backupFile) error {
	store := newEmbedded(dir)
	store.unsynced = true
	err := store.stream().configure(ctx, jetstream.JetStream.CreateStream, embeddedConfig(backup.first))
	if err == nil {
		err = store.stream().fill(ctx, backup)
	}
	if err != nil {
		if cause := store.restartIfStuck(); cause != nil {
			err = cause
		}
	}
	store.close()
	if err != nil {
		return err
	}
	files := &snapshots{dir: dir}
	for _, s := range slices.Backward(backup.snapshots) {
		if err := files.save(s.at.Seq, s.frame); err != nil {
			return err
		}
	}
	stopped, err := fingerprint(dir)
	if err != nil {
		return err
	}
	known := markValues{head: backup.head, floor: backup.first, subject: digest(embeddedSubject), stopped: stopped}
	if err := writeAtomically(filepath.Join(dir, markFile), known.encode()); err != nil {
		return err
	}
	return syncTree(dir)
}

// claimEmpty makes sure that the stream holds nothing and will get nothing.
func (c *cluster) claimEmpty(ctx context.Context) error {
	info, err := c.describe(ctx)
	if errors.Is(err, errNoStream) || err == nil && originOf(info) == filling {
		return nil
	}
	if err == nil && info.State.LastSeq == 0 {
		// A running broker could append between the check and the rebuild, so
		// its subject is taken away and the check made again.
		open, fenced := info.Config, info.Config
		fenced.Subjects, fenced.RePublish = c.config(1, filling).Subjects, nil
		if err := c.stream.configure(ctx, jetstream.JetStream.UpdateStream, fenced); err != nil {
			return err
		}
		if info, err = c.stream.info(ctx); err != nil || info.State.LastSeq > 0 {
			undo := c.stream.configure(ctx, jetstream.JetStream.UpdateStream, open)
			err = joinErrors(err, undo)
		}
	}
	if err == nil && info.State.LastSeq > 0 {
		return proto.Errorf(proto.CodeRefused, "project %s already has records on the cluster", c.settings.Project).
			WithHint("Restore under another project name. Nothing was changed.")
	}
	return err
}

// rebuild replaces the stream with one that holds the backup.
func (c *cluster) rebuild(ctx context.Context, backup backupFile) error {
	config := c.config(backup.first, filling)
	c.stream.subject = config.Subjects[0]
	for _, s := range backup.snapshots {
		if err := c.share(ctx, c.stream.subject, s); err != nil {
			return err
		}
	}
	if err := c.stream.delete(ctx); err != nil && !refusedWith(err, jetstream.JSErrCodeStreamNotFound) {
		return err
	}
	if err := c.create(ctx, config); err != nil {
		return err
	}
	if err := c.stream.fill(ctx, backup); err != nil {
		return err
	}
	config.Metadata[originKey] = string(rebuilt)
	err := c.stream.configure(ctx, jetstream.JetStream.UpdateStream, config)
	return err
}
