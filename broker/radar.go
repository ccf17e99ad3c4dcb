package broker

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const (
	// radarTopic wakes those who follow the radar. No agent can have this name.
	radarTopic proto.Name = "@radar"
	// radarListed bounds each list of the radar, and overlapsNoted those that a note keeps.
	radarListed   = 200
	overlapsNoted = 20
	// A hung git holds up a round of scans, or a handover, only for so long.
	scanWithin   = 2 * time.Minute
	impactWithin = 4 * time.Second
)

// lookout is what the broker keeps in memory for the radar.
type lookout struct {
	scanner *radar.Scanner
	// round keeps an older round from publishing its findings over a newer one's.
	round  sync.Mutex
	latest atomic.Pointer[proto.Radar]
	// saved belongs to the round.
	saved map[string]scanMark

	mu    sync.Mutex
	calls map[proto.SessionID]time.Time
	looks map[proto.SessionID]time.Time
	// owed are the worktrees whose session has ended since they were scanned.
	owed map[string]bool
	due  chan struct{}
}

func newLookout(dir string) *lookout {
	return &lookout{scanner: radar.NewScanner(dir), calls: map[proto.SessionID]time.Time{}, looks: map[proto.SessionID]time.Time{},
		owed: map[string]bool{}, due: make(chan struct{}, 1)}
}

func (c *call) radar(request proto.RadarRequest) (proto.Radar, error) {
	c.touch()
	if request.Wait.Duration == 0 || c.lookout.latest.Load() == nil {
		return c.sweep(func(string) bool { return true })
	}
	_, err := c.await(waiting{topic: radarTopic, limit: request.Wait.Duration, idle: true}, func(state.View) bool {
		return c.lookout.latest.Load().Revision != request.After
	})
	return *c.lookout.latest.Load(), err
}

// sweep scans the worktrees that are due, and tells those whom the findings concern.
func (b *Broker) sweep(due func(root string) bool) (proto.Radar, error) {
	b.lookout.round.Lock()
	defer b.lookout.round.Unlock()
	ctx, cancel := context.WithTimeout(b.ctx, scanWithin)
	defer cancel()
	picture, err := b.lookout.scanner.Scan(ctx, due)
	if err != nil {
		return proto.Radar{}, err
	}
	b.saveScanned(picture)
	found := proto.Radar{Base: picture.Base, Worktrees: []proto.RadarTree{}, Pairs: []proto.RadarPair{}, Trespasses: []proto.Trespass{}}
	for _, tree := range picture.Trees {
		found.Worktrees = append(found.Worktrees, b.describeTree(tree))
		found.Trespasses = append(found.Trespasses, b.trespassesIn(ctx, tree, picture)...)
	}
	for _, pair := range b.lookout.scanner.Pairs(ctx, picture, "") {
		found.Pairs = append(found.Pairs, proto.RadarPair{
			Worktrees: [2]proto.Worktree{b.withWriter(pair.A), b.withWriter(pair.B)},
			Files:     first(pair.Files, radarListed), Conflicts: first(pair.Conflicts, radarListed), Fault: faultOf(pair.Fault),
		})
	}
	if ctx.Err() != nil {
		return proto.Radar{}, proto.Errorf(proto.CodeFailed, "git did not finish reading the worktrees within %s", scanWithin).
			WithHint("Find the slow one by running this in each:  git status")
	}
	// A checksum, unlike a count, means the same to the next broker.
	encoded, _ := json.Marshal(found) // A Radar always encodes.
	found.Revision, found.At = uint64(crc32.ChecksumIEEE(encoded)), time.Now().UTC()
	b.lookout.latest.Store(&found)
	b.listeners.wake(radarTopic)
	if len(found.Pairs)+len(found.Trespasses) > 0 {
		b.warn("telling of the radar's findings", b.change(ctx, func(tx *state.Tx) { tx.TellRadar(found) }))
	}
	return found, nil
}

func (b *Broker) withWriter(tree *radar.Tree) (entry proto.Worktree) {
	b.read(func(v state.View) { entry = v.Writer(tree.Root) })
	entry.Branch, entry.Main = tree.Branch, tree.Main
	return entry
}

func (b *Broker) describeTree(tree *radar.Tree) proto.RadarTree {
	described := proto.RadarTree{
		Worktree: b.withWriter(tree), Ahead: tree.Survey.Ahead, Behind: tree.Survey.Behind,
		Files: []proto.ChangedFile{}, Omitted: max(len(tree.Files)-radarListed, 0), Fault: faultOf(tree.Fault),
	}
	for _, file := range first(tree.Files, radarListed) {
		changed := proto.ChangedFile{Path: file.Path, Uncommitted: file.Uncommitted}
		for _, symbol := range first(file.Symbols, radarListed) {
			changed.Symbols = append(changed.Symbols, symbol.Name)
		}
		described.Files = append(described.Files, changed)
	}
	return described
}

// trespassesIn asks git whose work a change is only where a claim covers it.
func (b *Broker) trespassesIn(ctx context.Context, tree *radar.Tree, picture radar.Picture) []proto.Trespass {
	var suspected []proto.Trespass
	onBase := b.committedOnBase(ctx, tree, picture.Base)
	for _, file := range slices.Concat(tree.Files, onBase) {
		sighting := state.Sighting{Root: tree.Root, Path: file.Path, At: file.At}
		if file.Outlined || file.Postponed {
			sighting.Symbols = map[string]time.Time{}
		}
		for _, symbol := range file.Symbols {
			sighting.Symbols[symbol.Name] = symbol.At
		}
		b.read(func(v state.View) { suspected = append(suspected, v.Trespasses(sighting)...) })
	}
	var found []proto.Trespass
	for _, trespass := range suspected {
		holders := slices.DeleteFunc(slices.Clone(picture.Trees), func(t *radar.Tree) bool { return b.withWriter(t).Writer != trespass.Claim.Agent })
		_, changed := tree.File(trespass.Path)
		if len(found) < radarListed && (!changed || tree.Wrote(ctx, trespass.Path, trespass.Claim.Since, holders)) {
			trespass.Worktree.Branch, trespass.Worktree.Main = tree.Branch, tree.Main
			found = append(found, trespass)
		}
	}
	return found
}

// committedOnBase lists what a live writer has committed on the base branch itself,
// where no comparison with that branch can show it.
func (b *Broker) committedOnBase(ctx context.Context, tree *radar.Tree, base string) (files []radar.File) {
	var writer proto.Session
	var since time.Time
	b.read(func(v state.View) { writer, since = v.LiveWriters()[tree.Root], v.Writer(tree.Root).Since })
	if tree.Branch != base || writer.Worktree != tree.Root || writer.Head == tree.Survey.Head {
		return nil
	}
	paths, _ := git.CommittedHere(ctx, tree.Root, writer.Head, writer.StartedAt)
	for _, path := range paths {
		if _, listed := tree.File(path); !listed {
			// The commit is its own, however old the file is.
			files = append(files, radar.File{Path: path, At: later(since, git.ChangedAt(filepath.Join(tree.Root, path)))})
		}
	}
	return files
}

// impact is the radar's part of the evidence for one worktree. Of the others it
// scans only those that are due anyway, to keep a handover quick.
func (b *Broker) impact(ctx context.Context, root string) (part proto.Evidence) {
	ctx, cancel := context.WithTimeout(ctx, impactWithin)
	defer cancel()
	scanner, schedule, calledAt := b.lookout.scanner, b.scanSchedule(), b.writersCalls()
	withoutWriter := 0
	picture, err := scanner.Scan(ctx, func(other string) bool {
		called, live := calledAt[other]
		due := schedule.Due(scanner.Last(other), called, time.Now())
		if due && !live {
			withoutWriter++
		}
		return other == root || due && (live || withoutWriter <= overlapsNoted)
	})
	own := picture.Tree(root)
	if own != nil {
		for _, file := range own.Files {
			for _, symbol := range first(file.Symbols, radarListed-len(part.Symbols)) {
				part.Symbols = append(part.Symbols, claims.Symbol(file.Path, symbol.Name))
			}
		}
		for _, pair := range first(scanner.Pairs(ctx, picture, root), overlapsNoted) {
			other := pair.A
			if other == own {
				other = pair.B
			}
			part.Overlaps = append(part.Overlaps, proto.Overlap{
				Worktree: other.Root, Agent: b.withWriter(other).Writer,
				Files: first(pair.Files, overlapsNoted), Conflicts: first(pair.Conflicts, overlapsNoted),
			})
		}
	}
	if err != nil || ctx.Err() != nil {
		part.Warnings = []string{"The symbols and the overlaps with other worktrees may be incomplete. See them:  baton radar"}
	}
	return part
}

// first is a copy of the start of a list, and never nil.
func first[Item any](items []Item, most int) []Item {
	return append([]Item{}, items[:min(len(items), most)]...)
}

func faultOf(err error) string {
	if err == nil {
		return ""
	}
	return proto.OneLine(err.Error(), proto.MaxLineBytes)
}
