package state

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// Moved records that a folder of this host, with all in it, has another path.
func (tx *Tx) Moved(from, to string) {
	tx.emit(proto.Event{Kind: proto.WorktreeMoved, Worktree: &proto.Worktree{Path: to, Host: tx.Host}, From: from})
}

// Roots lists the worktrees of this host that an agent writes, or may come back to.
func (v View) Roots() []string {
	var roots []string
	for _, tree := range v.trees.All() {
		if tree.Host == v.Host {
			roots = append(roots, tree.Path)
		}
	}
	for _, a := range v.agents {
		if last := a.last(); last.Host == v.Host && last.Worktree != "" && !a.workLanded() {
			roots = append(roots, last.Worktree)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

func (s *State) move(host proto.Host, from, to string) {
	moved := func(path string) string {
		if rest, ok := strings.CutPrefix(path, from); ok && (rest == "" || rest[0] == '/') {
			return to + rest
		}
		return path
	}
	for _, tree := range s.trees.All() {
		if tree.Host == host && moved(tree.Path) != tree.Path {
			s.trees.Release(host, tree.Path)
			tree.Path = moved(tree.Path)
			s.trees.Take(tree)
		}
	}
	// What the events point to is shared with other states, so it is copied before it changes.
	for _, a := range s.agents {
		if a.Runner != nil && a.Runner.Host == host {
			a.Runner = new(*a.Runner)
			a.Runner.Worktree = moved(a.Runner.Worktree)
		}
		elsewhere := map[int]bool{}
		for _, session := range a.Sessions {
			if elsewhere[session.Generation] = session.Host != host; session.Host == host {
				session.Worktree, session.Unsaved = moved(session.Worktree), slices.Clone(session.Unsaved)
				for i, root := range session.Unsaved {
					session.Unsaved[i] = moved(root)
				}
			}
		}
		for i, note := range a.Notes {
			if note.Evidence != nil && !elsewhere[note.Generation] {
				evidence := *note.Evidence
				evidence.Worktree, evidence.Others = moved(evidence.Worktree), slices.Clone(evidence.Others)
				for j, other := range evidence.Others {
					evidence.Others[j].Worktree = moved(other.Worktree)
				}
				a.Notes[i].Evidence = &evidence
			}
		}
	}
}
