package broker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// Repair continues a damaged journal from its last intact record. No broker may
// be running; the next one retires all sessions.
func Repair(ctx context.Context, options Options) (loss proto.Loss, err error) {
	err = replaceJournal(options, func(store journal.Options) (changed bool, err error) {
		loss, err = journal.Repair(ctx, store)
		return loss.Damaged, err
	})
	return loss, err
}

// Restore replaces the journal with a backup, keeping the old store aside. No
// broker may be running; the next one retires all sessions.
func Restore(ctx context.Context, options Options, file string) error {
	backup, err := os.Open(file)
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "cannot read the backup: %v", err).WithHint("Name a file that baton backup wrote.")
	}
	defer backup.Close()
	return replaceJournal(options, func(store journal.Options) (bool, error) {
		err := journal.Restore(ctx, store, backup)
		return err == nil, err
	})
}

func replaceJournal(options Options, replace func(journal.Options) (changed bool, err error)) error {
	folder, err := openFolder(options.Dir)
	if err != nil {
		return err
	}
	defer folder.close()
	settings, _, err := config.Usable(folder.DataDir())
	if err != nil {
		return err
	}
	// The mark comes first, so that a kill cannot leave old sessions alive in a changed journal.
	marked := folder.journalReplaced()
	if err := folder.markJournalReplaced(true); err != nil {
		return err
	}
	changed, err := replace(storeOptions(options, folder, &settings))
	if !changed && !marked {
		err = errors.Join(err, folder.markJournalReplaced(false))
	}
	return err
}

func (c *call) verify(proto.None) (proto.JournalHealth, error) {
	if err := c.operatorOnly("verify the journal"); err != nil {
		return proto.JournalHealth{}, err
	}
	return c.loop.Journal().Verify(c.ctx)
}

func (c *call) backup(request proto.BackupRequest) (proto.JournalHealth, error) {
	if err := c.operatorOnly("back up the journal"); err != nil {
		return proto.JournalHealth{}, err
	}
	health, err := c.verify(proto.None{})
	if err != nil {
		return health, err
	}
	path := request.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir(), path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return health, proto.Errorf(proto.CodeInvalid, "cannot write the backup: %v", err).WithHint("Name a new file in a folder that exists.")
	}
	if err = errors.Join(c.loop.Journal().Backup(c.ctx, file), file.Sync(), file.Close()); err != nil {
		os.Remove(path)
	}
	return health, err
}

// keepFingerprints is as long as git keeps an object that nothing names.
const keepFingerprints = 14 * 24 * time.Hour

// keepHistory prunes soon after a start, as a broker seldom runs for days, and then daily.
func (s *services) keepHistory() {
	for wait := time.Minute; ; wait = 24 * time.Hour {
		if !s.sleep(min(wait, s.settings.now().KeepHistory.Duration)) {
			return
		}
		before := time.Now().UTC().Add(-s.settings.now().KeepHistory.Duration)
		s.loop.SnapshotSoon()
		err := s.loop.Change(s.ctx, func(tx *state.Tx) { tx.Prune(before) })
		if err == nil {
			_, err = s.loop.Journal().Prune(s.ctx, before)
		}
		s.logFailure("pruning the history", errors.Join(err, git.PruneFingerprints(s.folder.Tree, time.Now().Add(-keepFingerprints))))
	}
}
