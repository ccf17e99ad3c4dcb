package broker

import (
	"context"

	"github.com/baton/baton/broker/internal/state"
)

// reconcile brings the state up to date with what happened while no broker ran.
func (b *Broker) reconcile(ctx context.Context, foldCase bool) error {
	mended := b.folder.mended()
	gone := b.goneProcesses()
	err := b.change(ctx, func(tx *state.Tx) {
		tx.Opened(foldCase)
		if mended {
			tx.RetireAll()
		}
		tx.Tick(gone)
	})
	switch {
	case !mended:
		// A full disk must not keep the broker from answering; the next tick tries again.
		return nil
	case err != nil:
		return err
	}
	return b.folder.markMended(false)
}
