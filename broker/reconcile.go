package broker

import (
	"context"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/worktree/git"
)

// reconcile brings the state up to date with what happened while no broker ran.
func (b *Broker) reconcile(ctx context.Context, foldCase bool) error {
	repaired, moved := b.folder.journalReplaced(), b.folder.formerly != ""
	from, to := checkoutOf(b.folder.formerly), checkoutOf(b.folder.CommonDir)
	if moved {
		if err := git.Relink(b.folder.CommonDir, from, to); err != nil {
			return err
		}
	}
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
