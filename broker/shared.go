package broker

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const (
	// One event compares so many files, and gives up in time for the hook. The radar has the rest.
	filesCompared = 50
	compareWithin = time.Second
)

// writtenFile is a file that a tool call is about to change, or has.
type writtenFile struct {
	resolvedPath
	change proto.Change
}

// compareWritten finds the other worktrees that have changed these files. A file whose
// new content the call does not tell is compared once the call has ended.
func (c *call) compareWritten(files []writtenFile) (shared []state.SharedFile) {
	if len(files) == 0 || c.who.Session == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, compareWithin)
	defer cancel()
	var later []resolvedPath
	for _, file := range files[:min(len(files), filesCompared)] {
		others := c.radar.Files.Others(ctx, file.tree, file.path)
		if len(others) == 0 {
			continue
		}
		if _, after, known := contents(file.resolvedPath, file.change); known {
			shared = append(shared, c.compareFile(ctx, file.resolvedPath, []byte(after), others)...)
		} else {
			later = append(later, file.resolvedPath)
		}
	}
	if len(later) > 0 {
		f := c.followerOf(c.who.Session)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.uncompared = first(append(later, f.uncompared...), filesCompared)
	}
	return shared
}

func (s *services) compareFile(ctx context.Context, file resolvedPath, content []byte, others []radar.Other) (shared []state.SharedFile) {
	for _, other := range others {
		if hunks, err := other.Conflicts(ctx, content); err == nil {
			shared = append(shared, state.SharedFile{Path: file.path, EditedIn: file.tree.Root, Root: other.Root, Branch: other.Branch, Committed: other.Committed, Deleted: other.Content == nil, Hunks: hunks})
		}
	}
	return shared
}

// compareAfterTool compares what a tool call has left on disk.
func (c *call) compareAfterTool(session proto.Session) ([]string, error) {
	f := c.followerOf(session.ID)
	f.mu.Lock()
	files := f.uncompared
	f.uncompared = nil
	f.mu.Unlock()
	ctx, cancel := context.WithTimeout(c.ctx, compareWithin)
	defer cancel()
	var shared []state.SharedFile
	for _, file := range files {
		if content, readable := radar.ReadText(file.absolute()); readable {
			shared = append(shared, c.compareFile(ctx, file, content, c.radar.Files.Others(ctx, file.tree, file.path))...)
		}
	}
	var warnings []string
	if len(shared) == 0 {
		return nil, nil
	}
	err := c.loop.Change(c.ctx, func(tx *state.Tx) { warnings = tx.TellShared(session.Agent, shared) })
	return warnings, err
}

// staleWarnings say where others have unlanded changes inside zones that the caller has just claimed hard.
func (c *call) staleWarnings(held []proto.Claim) (warnings []string) {
	root := c.session().Worktree
	held = slices.DeleteFunc(slices.Clone(held), func(claim proto.Claim) bool { return claim.Mode != proto.Hard })
	if len(held) == 0 || !git.Intact(root) || len(git.Linked(c.folder.CommonDir)) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, impactWithin)
	defer cancel()
	findings, err := c.radar.Scan(ctx, func(string) bool { return true })
	own := findings.Tree(root)
	if err != nil || own == nil {
		return nil
	}
	for _, tree := range findings.Trees {
		files := slices.DeleteFunc(tree.MissingFrom(c.ctx, own, findings.Base), func(file radar.File) (outside bool) {
			touch := state.Touch{Path: file.Path, BySymbol: file.Outlined}
			for _, symbol := range file.Symbols {
				touch.Symbols = append(touch.Symbols, symbol.Name)
			}
			c.read(func(v state.View) {
				outside = !slices.ContainsFunc(v.Covering(touch), func(conflict proto.Conflict) bool { return slices.Contains(held, conflict.Claim) })
			})
			return outside
		})
		if len(files) == 0 {
			continue
		}
		work := state.SharedFile{Root: tree.Root, Branch: tree.Branch, Committed: !slices.ContainsFunc(files, func(file radar.File) bool { return file.Uncommitted })}
		var paths []string
		for _, file := range files {
			paths = append(paths, file.Path)
		}
		c.read(func(v state.View) { warnings = append(warnings, v.DescribeStale(work, paths)) })
	}
	return first(warnings, overlapsNoted)
}
