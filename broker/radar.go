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
	"github.com/baton/baton/proto/display"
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

// radarState is what the broker keeps in memory for the radar.
type radarState struct {
	*radar.Watcher
	// round keeps an older round from publishing its findings over a newer one's.
	round     sync.Mutex
	latest    atomic.Pointer[proto.Radar]
	conflicts atomic.Pointer[[]state.Conflict]
	Files     radar.Files
	// saved belongs to the round.
	saved map[string]lastAutosave
}

func (s *services) scanWorktrees() { s.radar.Run(s.background(), s.crew()) }

func (s *services) crew() radar.Hooks {
	return radar.Hooks{
		Schedule: func() radar.Schedule { return radar.Schedule{Every: s.settings.now().RadarEvery.Duration} },
		Writers:  s.liveWriters,
		Live: func(id proto.SessionID) bool {
			_, err := query(s, func(v state.View) (proto.Session, error) { return v.Session(state.Who{Session: id}) })
			return err == nil
		},
		Scan: func(due func(root string) bool) {
			_, err := s.scanRound(due)
			s.logFailure("scanning the worktrees", err)
		},
	}
}

func (c *call) readRadar(request proto.RadarRequest) (proto.Radar, error) {
	c.touch()
	if request.Wait.Duration == 0 || c.radar.latest.Load() == nil {
		return c.scanRound(func(string) bool { return true })
	}
	_, err := c.await(waitSpec{topic: radarTopic, limit: request.Wait.Duration, idle: true}, func(state.View) bool {
		return c.radar.latest.Load().Revision != request.After
	})
	return *c.radar.latest.Load(), err
}

// scanRound scans the worktrees that are due, and tells those whom the findings concern.
func (s *services) scanRound(due func(root string) bool) (proto.Radar, error) {
	s.radar.round.Lock()
	defer s.radar.round.Unlock()
	ctx, cancel := context.WithTimeout(s.ctx, scanWithin)
	defer cancel()
	picture, err := s.radar.Scan(ctx, due)
	if err != nil {
		return proto.Radar{}, err
	}
	s.saveScanned(picture)
	found := proto.Radar{Base: picture.Base, Worktrees: []proto.RadarTree{}, Pairs: []proto.RadarPair{}, Trespasses: []proto.Trespass{}}
	for _, tree := range picture.Trees {
		found.Worktrees = append(found.Worktrees, s.describeTree(tree))
		found.Trespasses = append(found.Trespasses, s.trespassesIn(ctx, tree, picture)...)
	}
	for _, pair := range s.radar.Pairs(ctx, picture, "") {
		found.Pairs = append(found.Pairs, proto.RadarPair{
			Worktrees: [2]proto.Worktree{s.withWriter(pair.A), s.withWriter(pair.B)},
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
	s.radar.latest.Store(&found)
	s.noteConflicts(found)
	s.loop.Wake(radarTopic)
	if len(found.Pairs)+len(found.Trespasses) > 0 {
		s.logFailure("telling of the radar's findings", s.loop.Change(ctx, func(tx *state.Tx) { tx.TellRadar(found) }))
	}
	return found, nil
}

func (s *services) withWriter(tree *radar.Tree) (entry proto.Worktree) {
	s.read(func(v state.View) { entry = v.Writer(tree.Root) })
	entry.Branch, entry.Main = tree.Branch, tree.Main
	return entry
}

func (s *services) describeTree(tree *radar.Tree) proto.RadarTree {
	described := proto.RadarTree{
		Worktree: s.withWriter(tree), Ahead: tree.Survey.Ahead, Behind: tree.Survey.Behind,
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
func (s *services) trespassesIn(ctx context.Context, tree *radar.Tree, picture radar.Findings) []proto.Trespass {
	var suspected []proto.Trespass
	onBase := s.committedOnBase(ctx, tree, picture.Base)
	for _, file := range slices.Concat(tree.Files, onBase) {
		observed := state.ObservedChange{Root: tree.Root, Path: file.Path, At: file.At}
		if file.Outlined || file.Postponed {
			observed.Symbols = map[string]time.Time{}
		}
		for _, symbol := range file.Symbols {
			observed.Symbols[symbol.Name] = symbol.At
		}
		s.read(func(v state.View) { suspected = append(suspected, v.Trespasses(observed)...) })
	}
	var found []proto.Trespass
	for _, trespass := range suspected {
		holders := slices.DeleteFunc(slices.Clone(picture.Trees), func(t *radar.Tree) bool { return s.withWriter(t).Writer != trespass.Claim.Agent })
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
func (s *services) committedOnBase(ctx context.Context, tree *radar.Tree, base string) (files []radar.File) {
	var writer proto.Session
	var since time.Time
	s.read(func(v state.View) { writer, since = v.LiveWriters()[tree.Root], v.Writer(tree.Root).Since })
	if tree.Branch != base || writer.Worktree != tree.Root || writer.Head == tree.Survey.Head {
		return nil
	}
	paths, _ := git.CommittedHere(ctx, tree.Root, writer.Head, writer.StartedAt)
	for _, path := range paths {
		if _, listed := tree.File(path); !listed {
			// The commit is its own, however old the file is.
			files = append(files, radar.File{Path: path, At: radar.Later(since, git.ChangedAt(filepath.Join(tree.Root, path)))})
		}
	}
	return files
}

// impact is the radar's part of the evidence for one worktree. Of the others it
// scans only those that are due anyway, to keep a handover quick.
func (s *services) impact(ctx context.Context, root string) (part proto.Evidence) {
	ctx, cancel := context.WithTimeout(ctx, impactWithin)
	defer cancel()
	crew := s.crew()
	scanner, schedule, calledAt := s.radar.Scanner, crew.Schedule(), s.radar.WritersCalls(crew)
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
				Worktree: other.Root, Agent: s.withWriter(other).Writer,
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
	return display.OneLine(err.Error(), proto.MaxLineBytes)
}
