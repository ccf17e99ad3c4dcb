// Package saved keeps copies of uncommitted work under refs/baton/saved, restores
// them, and prunes those that commits have made needless. It knows nothing of
// sessions, claims or the journal. Only Restore changes a worktree's index.
package saved

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// Work is uncommitted work that is kept under refs/baton/saved/.
type Work struct {
	Ref    string
	Commit proto.CommitID
	At     time.Time
	// Files are the paths that were uncommitted at the latest save.
	Files []string
	// Safe means that every state that it holds, in the index and in earlier saves
	// to this ref too, is in a commit that a branch, tag or remote reaches.
	Safe bool

	chain []saveCommit
	// uncommitted are the states that make it unsafe.
	uncommitted []fileState
}

// fileState is a path with its mode and content, or its deletion. Nothing is lost
// as long as each state can be had from a commit or a save.
type fileState struct {
	path string
	git.Version
}

// List returns the saved work, oldest first. It runs git five times, however much there is.
func List(ctx context.Context, dir string) ([]Work, error) {
	tree, err := project.Locate(dir)
	if err != nil {
		return nil, err
	}
	list, err := listRefs(ctx, dir, RefPrefix)
	if len(list) == 0 || err != nil {
		return nil, err
	}
	graph, err := readGraph(ctx, dir, list)
	if err != nil {
		return nil, err
	}
	var pairs []git.TreePair
	var bases []string
	for i := range list {
		for link, ok := parseSave(graph.commits[list[i].Commit]); ok; link, ok = parseSave(graph.commits[link.previous]) {
			list[i].chain = append(list[i].chain, link)
			// If the head's branch is gone, the save also holds what was committed there.
			kept := graph.keptAncestor(link.head)
			pairs = append(pairs, graph.pair(link.head, link.work), graph.pair(link.head, link.index), graph.pair(kept, link.work), graph.pair(kept, link.index))
			bases = append(bases, string(kept))
		}
	}
	diffs, err := git.DiffPairs(ctx, dir, pairs)
	if err != nil {
		return nil, err
	}
	unseen := map[fileState]bool{}
	for i := range list {
		for depth, link := range list[i].chain {
			since := func(from proto.CommitID) []fileState {
				return link.states(tree, diffs[graph.pair(from, link.work)], diffs[graph.pair(from, link.index)])
			}
			if depth == 0 {
				list[i].Files = link.files(diffs[graph.pair(link.head, link.work)], diffs[graph.pair(link.head, link.index)])
			}
			list[i].uncommitted = append(list[i].uncommitted, since(graph.keptAncestor(link.head))...)
		}
		for _, state := range list[i].uncommitted {
			unseen[state] = true
		}
	}
	if err := strikeCommitted(ctx, dir, unseen, git.Union(bases)); err != nil {
		return nil, err
	}
	for i := range list {
		list[i].uncommitted = slices.DeleteFunc(list[i].uncommitted, func(state fileState) bool { return !unseen[state] })
		list[i].Safe = len(list[i].chain) > 0 && len(list[i].uncommitted) == 0
	}
	return list, nil
}

// Show is List for reading only. The longer ago work was saved, the more commits
// that has to read, so its answer is kept for as long as no ref has moved.
func Show(ctx context.Context, tree project.Tree) ([]Work, error) {
	refs, err := git.NewCommand(git.FolderOf(tree), "for-each-ref", "--format=%(refname) %(objectname)", RefPrefix, git.BranchPrefix, "refs/tags/", "refs/remotes/").Line(ctx)
	if !strings.Contains(refs, RefPrefix) || err != nil {
		return nil, err
	}
	var known struct {
		Refs  string
		Saves []Work
	}
	file := filepath.Join(tree.DataDir(), "saved.json")
	if content, _ := os.ReadFile(file); json.Unmarshal(content, &known) == nil && known.Refs == shortHash(refs) {
		return known.Saves, nil
	}
	known.Refs = shortHash(refs)
	if known.Saves, err = List(ctx, git.FolderOf(tree)); err == nil {
		content, _ := json.Marshal(known)      // These are plain values.
		_ = os.WriteFile(file, content, 0o600) // One that is missing or cut short is only passed over.
	}
	return known.Saves, err
}

// listRefs lists the refs that match, oldest first.
func listRefs(ctx context.Context, dir, pattern string) ([]Work, error) {
	out, err := git.NewCommand(dir, "for-each-ref", "--sort=committerdate", "--format=%(refname) %(objectname) 0%(committerdate:unix)", pattern).Line(ctx)
	var list []Work
	for f := strings.Fields(out); len(f) >= 3; f = f[3:] {
		seconds, _ := strconv.ParseInt(f[2], 10, 64)
		list = append(list, Work{Ref: f[0], Commit: proto.CommitID(f[1]), At: time.Unix(seconds, 0).UTC()})
	}
	return list, err
}

// saveGraph holds the commits that only saves reach, and the kept ones on which those rest.
type saveGraph struct {
	commits map[proto.CommitID]commitRecord
	kept    map[proto.CommitID]bool
}

func readGraph(ctx context.Context, dir string, saves []Work) (saveGraph, error) {
	graph := saveGraph{map[proto.CommitID]commitRecord{}, map[proto.CommitID]bool{}}
	var tips []string
	for _, saved := range saves {
		tips = append(tips, string(saved.Commit))
	}
	records, err := git.NewCommand(dir, "log", "-z", "--no-notes", "--boundary", strings.Replace(commitFormat, "=", "=tformat:%m", 1),
		"--stdin", "--not", "--branches", "--tags", "--remotes", "--").WithLines(tips).Records(ctx)
	for _, record := range records {
		commit := parseCommit(record[1:])
		graph.commits[commit.id], graph.kept[commit.id] = commit, record[0] == '-'
	}
	return graph, err
}

// keptAncestor returns id, or else an ancestor of it, that a branch, tag or
// remote reaches. It returns "" if there is none.
func (g saveGraph) keptAncestor(id proto.CommitID) proto.CommitID {
	for id != "" && !g.kept[id] {
		parents := g.commits[id].parents
		if id = ""; len(parents) > 0 {
			id = parents[0]
		}
	}
	return id
}

func (g saveGraph) pair(from, to proto.CommitID) git.TreePair {
	return git.TreePair{From: git.OrEmptyTree(g.commits[from].tree, string(to)), To: git.OrEmptyTree(g.commits[to].tree, string(to))}
}

// strikeCommitted deletes the states that a commit of a branch, tag or remote has
// brought about, since the commits on which the work began.
func strikeCommitted(ctx context.Context, dir string, states map[fileState]bool, bases []string) error {
	if len(states) == 0 {
		return nil
	}
	args := []string{"log", "-z", "--format=", "--raw", "--no-abbrev", "--root", "--no-renames", "--diff-merges=first-parent",
		"--ignore-submodules=none", "--no-relative", "--branches", "--tags", "--remotes"}
	shared := bases[0]
	if len(bases) > 1 && shared != "" {
		// If they share none, all of history is read.
		shared, _ = git.NewCommand(dir, append([]string{"merge-base", "--octopus"}, bases...)...).Line(ctx)
	}
	if shared != "" {
		args = append(args, "^"+shared)
	}
	args = append(args, "--")
	return git.NewCommand(dir, args...).Stream(ctx, func(out *bufio.Reader) error {
		for len(states) > 0 {
			about, _ := out.ReadString(0)
			if f := strings.Fields(strings.TrimLeft(about, "\n:")); len(f) == 5 {
				path, _ := out.ReadString(0)
				delete(states, fileState{strings.TrimSuffix(path, "\x00"), git.VersionOf(f[1], f[3])})
			} else if about == "" {
				break
			}
		}
		return nil
	})
}

func nothingSaved(ref string) error {
	return proto.Errorf(proto.CodeNotFound, "nothing is saved as %q", ref).
		WithHint("List the saved work:  baton saved list")
}
