package journal

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/baton/baton/proto"
)

const (
	// salvageFile is a backup of what a cluster's repair continued from.
	salvageFile = "intact.backup"
	// remainsFile is every readable record of the stream that it replaced.
	remainsFile = "readable.records"
)

// Repair makes a damaged journal continue from its last intact record. No
// Journal may be open on the data folder.
func Repair(ctx context.Context, opts Options) (_ proto.Loss, err error) {
	at, err := lockLocation(opts)
	if err != nil {
		return proto.Loss{}, err
	}
	defer func() { err = joinErrors(err, unlessMissing(os.Remove(at.spool())), at.lock.Unlock()) }()
	files := new(Journal)
	if err := files.loadFiles(at); err != nil {
		return proto.Loss{}, err
	}
	local, _, err := files.snapshots.read(allSnapshots)
	if err != nil {
		return proto.Loss{}, err
	}
	if at.cluster != nil {
		return at.repairCluster(ctx, files.mark.get(), local)
	}
	return at.repairEmbedded(ctx, files.mark.get(), local)
}

// examine does all that Open and Verify do, and leaves the store as it was.
func (at location) examine(ctx context.Context) (proto.JournalHealth, error) {
	j, err := attach(ctx, at, true)
	if err != nil {
		return proto.JournalHealth{}, err
	}
	var health proto.JournalHealth
	err = j.replay(ctx, Fold{Restore: func([]byte) error { return nil }, Apply: func(Record) error { return nil }})
	if err == nil {
		health, err = j.Verify(ctx)
	}
	return health, joinErrors(err, j.store.abandon())
}

func (at location) repairEmbedded(ctx context.Context, known markValues, local []snapshot) (proto.Loss, error) {
	// This comes first because examining renews the safety copy, which may
	// hold records that the store no longer does.
	loss, err := salvage(at.spool(), survivorsInBlocks(ctx, at.dir), local, known.floor, known.head.Seq)
	if err != nil {
		return proto.Loss{}, diskError(at.dir, err)
	}
	if health, err := at.examine(ctx); !proto.HasCode(err, proto.CodeDamaged) {
		return proto.Loss{Intact: health.Last}, err
	}
	backup, err := verifyBackup(at.spool())
	if err != nil {
		return proto.Loss{}, diskError(at.root, err)
	}
	loss.Kept, err = at.rebuildEmbedded(ctx, backup)
	return loss, err
}

// repairCluster tries the remedies from the gentlest on, since other brokers
// depend on the stream: another replica, dropping this machine's files, and
// only then a rebuild.
func (at location) repairCluster(ctx context.Context, known markValues, local []snapshot) (proto.Loss, error) {
	if health, err := at.examine(ctx); !proto.HasCode(err, proto.CodeDamaged) {
		return proto.Loss{Intact: health.Last}, err
	}
	c, err := dial(*at.cluster, at.log)
	if err != nil {
		return proto.Loss{}, err
	}
	defer c.close()
	info, err := c.describe(ctx)
	if errors.Is(err, errNoStream) {
		return at.rebuildCluster(ctx, c, extent{first: 1}, local, known.head.Seq)
	} else if err != nil {
		return proto.Loss{}, err
	}
	if health, found, err := at.electIntactReplica(ctx, c, info); found || err != nil {
		return proto.Loss{Damaged: true, Intact: health.Last}, err
	}
	same := known.subject == digest(c.stream.subject)
	stranger := at
	stranger.dir += partialSuffix
	if health, err := stranger.examine(ctx); err == nil && (!same || health.Last >= known.head.Seq) {
		loss := proto.Loss{Damaged: true, Intact: health.Last}
		if !same {
			loss.Lost = known.head.Seq
		}
		loss.Kept, err = at.setAside()
		return loss, diskError(at.root, err)
	} else if err != nil && !proto.HasCode(err, proto.CodeDamaged) {
		return proto.Loss{}, err
	}
	if !same {
		local, known = nil, markValues{}
	}
	span, err := c.stream.extent(ctx)
	if err != nil {
		return proto.Loss{}, err
	}
	return at.rebuildCluster(ctx, c, span, local, max(known.head.Seq, span.last))
}

// electIntactReplica gives each other replica the lead, until one is intact.
func (at location) electIntactReplica(ctx context.Context, c *cluster, info jetstream.StreamInfo) (_ proto.JournalHealth, found bool, _ error) {
	if info.Cluster == nil {
		return proto.JournalHealth{}, false, nil
	}
	for _, peer := range info.Cluster.Replicas {
		if peer.Offline {
			return proto.JournalHealth{}, false, proto.Errorf(proto.CodeUnavailable, "server %s is offline, and its replica may be intact", peer.Name).
				WithHint("Start it, or remove it from the cluster, and repair again.")
		}
		if err := c.elect(ctx, peer.Name); err != nil {
			return proto.JournalHealth{}, false, c.explain(err)
		}
		health, err := at.examine(ctx)
		if err == nil {
			at.log.Warn("a replica of the journal is damaged and should be replaced", "server", info.Cluster.Leader, "intact", peer.Name)
		}
		if !proto.HasCode(err, proto.CodeDamaged) {
			return health, err == nil, err
		}
	}
	return proto.JournalHealth{}, false, nil
}

func (c *cluster) elect(ctx context.Context, server string) error {
	for {
		info, err := c.stream.info(ctx)
		if err != nil || info.Cluster.Leader == server {
			return err
		}
		if err := c.stream.preferLeader(ctx, server); err != nil {
			// The first request may have taken effect since the question.
			if now, again := c.stream.info(ctx); again != nil || now.Cluster.Leader != server {
				return err
			}
		}
		if !pause(ctx) {
			return c.stream.unavailable(ctx.Err())
		}
	}
}

func (at location) rebuildCluster(ctx context.Context, c *cluster, span extent, local []snapshot, reached uint64) (proto.Loss, error) {
	shared, err := c.sharedSnapshots(ctx, c.stream.subject)
	if err != nil {
		return proto.Loss{}, err
	}
	candidates := slices.Concat(local, shared)
	slices.SortStableFunc(candidates, func(a, b snapshot) int { return cmp.Compare(b.at.Seq, a.at.Seq) })
	aside, err := at.newAside()
	if err != nil {
		return proto.Loss{}, diskError(at.root, err)
	}
	records, intact := survivorsInStream(ctx, c.stream, span), filepath.Join(aside, salvageFile)
	loss, err := salvage(intact, records, candidates, span.first, reached)
	if err == nil {
		err = records.save(filepath.Join(aside, remainsFile))
	}
	if err = cmp.Or(err, syncPath(aside), syncPath(at.root)); err != nil {
		return proto.Loss{}, diskError(aside, err)
	}
	backup, err := verifyBackup(intact)
	if err != nil {
		return proto.Loss{}, diskError(aside, err)
	}
	loss.Kept = aside
	return loss, c.explain(c.rebuild(ctx, backup))
}
