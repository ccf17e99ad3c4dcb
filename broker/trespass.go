package broker

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const (
	// A look after a command keeps to so many zones, and gives up in time for the hook. The radar has the rest.
	zonesLookedAt = 200
	lookWithin    = time.Second
)

// afterCommand says what the caller's last command has changed in others' hard zones,
// whatever program did it. It starts no process if there are none.
func (c *call) afterCommand(session proto.Session) ([]string, error) {
	since, now := c.radar.LookedAt(session), time.Now()
	var zones []string
	c.read(func(v state.View) {
		for _, claim := range v.OthersHardClaims(session.Agent, zonesLookedAt) {
			zones = append(zones, fixedPart(claim.Zone))
		}
	})
	if len(zones) == 0 || !session.Live() || !git.Intact(session.Worktree) || !c.mayHaveWritten(session, session.Worktree) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, lookWithin)
	defer cancel()
	dirty, _ := git.DirtyUnder(ctx, session.Worktree, zones)
	fresh := func(path string) bool { return git.ChangedAt(filepath.Join(session.Worktree, path)).After(since) }
	if !slices.ContainsFunc(dirty, func(path string) (covered bool) {
		c.read(func(v state.View) { covered = len(v.Covering(state.Touch{Path: path})) > 0 })
		return covered && fresh(path)
	}) {
		return nil, nil
	}
	findings, err := c.radar.Scan(ctx, func(root string) bool { return root == session.Worktree })
	tree := findings.Tree(session.Worktree)
	if err != nil || tree == nil || tree.At.Before(now) {
		return nil, nil
	}
	found := slices.DeleteFunc(c.trespassesIn(ctx, tree, findings), func(t proto.Trespass) bool { return t.Claim.Agent == session.Agent || !fresh(t.Path) })
	return decide(c, func(tx *state.Tx) ([]string, error) { return tx.ReportTrespasses(session.Agent, found), nil })
}

// fixedPart is the file or folder in which all of a zone lies.
func fixedPart(zone proto.Zone) string {
	path, symbol, _ := claims.Split(zone)
	if symbol != "" {
		return path
	}
	if at := strings.IndexAny(string(zone), `*?{\`); at >= 0 {
		return cmp.Or(string(zone[:strings.LastIndexByte(string(zone[:at]), '/')+1]), ".")
	}
	return string(zone)
}

// trespassesIn asks git whose work a change is only where a claim covers it.
func (s *services) trespassesIn(ctx context.Context, tree *radar.Tree, findings radar.Findings) []proto.Trespass {
	var suspected []proto.Trespass
	onBase := s.committedOnBase(ctx, tree, findings.Base)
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
		holders := slices.DeleteFunc(slices.Clone(findings.Trees), func(t *radar.Tree) bool { return s.withWriter(t).Writer != trespass.Claim.Agent })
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
