// Package worktree is the table of writers: at most one agent for each working
// tree. It is pure, and knows nothing of git, sessions or claims.
package worktree

import (
	"cmp"
	"maps"
	"slices"

	"github.com/baton/baton/proto"
)

// Table records the writer of each worktree that has one.
type Table struct {
	trees map[place]proto.Worktree
}

// place tells trees apart: two machines may use the same path.
type place struct {
	host proto.Host
	path string
}

// NewTable returns a table in which every tree is free.
func NewTable() *Table { return &Table{trees: map[place]proto.Worktree{}} }

// Writer returns the tree's entry, if it has a writer.
func (t *Table) Writer(host proto.Host, path string) (proto.Worktree, bool) {
	tree, ok := t.trees[place{host, path}]
	return tree, ok
}

// Admit refuses an agent that would be a tree's second writer.
func (t *Table) Admit(host proto.Host, path string, agent proto.Name) error {
	tree, held := t.Writer(host, path)
	if !held || tree.Writer == agent {
		return nil
	}
	if tree.Writer == proto.Baton {
		return proto.Errorf(proto.CodeNotWriter, "%s is being removed", path).WithHint("Work in another worktree:  baton worktree list")
	}
	return proto.Errorf(proto.CodeNotWriter, "%s is the writer of %s, and a worktree has only one", tree.Writer, path).
		WithHint("Get your own, then work in the folder that it prints:  baton worktree new %s", agent)
}

// Take makes tree.Writer the writer, in place of any other.
func (t *Table) Take(tree proto.Worktree) { t.trees[place{tree.Host, tree.Path}] = tree }

// Release frees a tree.
func (t *Table) Release(host proto.Host, path string) { delete(t.trees, place{host, path}) }

// Of lists the trees that an agent writes.
func (t *Table) Of(agent proto.Name) []proto.Worktree {
	var trees []proto.Worktree
	for _, tree := range t.trees {
		if tree.Writer == agent {
			trees = append(trees, tree)
		}
	}
	slices.SortFunc(trees, byPlace)
	return trees
}

// All lists the trees that have a writer.
func (t *Table) All() []proto.Worktree { return slices.SortedFunc(maps.Values(t.trees), byPlace) }

func byPlace(a, b proto.Worktree) int {
	return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Path, b.Path))
}
