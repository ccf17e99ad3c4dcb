package broker

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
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

func (s *services) scanWorktrees() { s.radar.Run(s.background(), s.radarHooks()) }

func (s *services) radarHooks() radar.Hooks {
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
	findings, err := s.radar.Scan(ctx, due)
	if err != nil {
		return proto.Radar{}, err
	}
	s.saveScanned(findings)
	found := proto.Radar{Base: findings.Base, Worktrees: []proto.RadarTree{}, Pairs: []proto.RadarPair{}, Trespasses: []proto.Trespass{}}
	for _, tree := range findings.Trees {
		found.Worktrees = append(found.Worktrees, s.describeTree(tree))
		found.Trespasses = append(found.Trespasses, s.trespassesIn(ctx, tree, findings)...)
	}
	for _, pair := range s.radar.Pairs(ctx, findings, "") {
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
