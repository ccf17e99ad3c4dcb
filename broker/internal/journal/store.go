package journal

import "context"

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
