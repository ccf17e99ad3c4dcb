package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// transferTimeout bounds one try at moving a snapshot, which may be large.
const transferTimeout = time.Minute

func (c *cluster) bucket() string { return "baton-" + c.settings.Project }

// withBucket runs use on the object store that holds the project's snapshots,
// until it succeeds or ctx ends.
func (c *cluster) withBucket(ctx context.Context, create bool, use func(context.Context, jetstream.ObjectStore) error) error {
	return c.explain(c.stream.retry(ctx, func(try context.Context, nc *nats.Conn) error {
		js, err := jetstream.New(nc)
		if err != nil {
			return err
		}
		store, err := js.ObjectStore(try, c.bucket())
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			if !create {
				return nil
			}
			store, err = js.CreateObjectStore(try, jetstream.ObjectStoreConfig{Bucket: c.bucket(), Replicas: c.settings.Replicas})
		}
		if err != nil {
			return err
		}
		transfer, cancel := context.WithTimeout(ctx, transferTimeout)
		defer cancel()
		return use(transfer, store)
	}))
}

// sharedNames lists the snapshots of one life of the stream, newest first.
func sharedNames(ctx context.Context, store jetstream.ObjectStore, subject string) (names []string, _ error) {
	objects, err := store.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, err
	}
	for _, object := range objects {
		if strings.HasPrefix(object.Name, subject+".") {
			names = append(names, object.Name)
		}
	}
	slices.Sort(names)
	slices.Reverse(names)
	return names, nil
}

// share stores a snapshot for brokers that lack the records before it. The
// newest two are kept, so brokers that prune at once cannot undo each other.
func (c *cluster) share(ctx context.Context, subject string, s snapshot) error {
	return c.withBucket(ctx, true, func(ctx context.Context, store jetstream.ObjectStore) error {
		if _, err := store.PutBytes(ctx, fmt.Sprintf("%s.%020d", subject, s.at.Seq), s.frame); err != nil {
			return err
		}
		names, err := sharedNames(ctx, store, subject)
		for _, name := range names[min(2, len(names)):] {
			if err := store.Delete(ctx, name); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
				return err
			}
		}
		return err
	})
}

// sharedSnapshots returns the cluster's good snapshots, newest first.
func (c *cluster) sharedSnapshots(ctx context.Context, subject string) (good []snapshot, err error) {
	var frames [][]byte
	err = c.withBucket(ctx, false, func(ctx context.Context, store jetstream.ObjectStore) error {
		frames = nil
		names, err := sharedNames(ctx, store, subject)
		for _, name := range names {
			frame, err := store.GetBytes(ctx, name)
			if err != nil && !errors.Is(err, jetstream.ErrDigestMismatch) {
				return err
			}
			frames = append(frames, frame)
		}
		return err
	})
	for _, frame := range frames {
		if s, err := decodeSnapshot(frame); err == nil {
			good = append(good, s)
		} else if !errors.Is(err, errChecksum) {
			return nil, err
		}
	}
	return good, err
}
