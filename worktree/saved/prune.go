package saved

import (
	"context"
	"fmt"
	"slices"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// Pruning says how Prune goes about it.
type Pruning struct {
	// Keep names the saves to pass over in silence. It may be nil.
	Keep func(Work) bool
	// Duplicates also takes a save whose every uncommitted state is in one that stays.
	Duplicates bool
	DryRun     bool
}

// Prune deletes the saved work whose loss would lose nothing, and says why the rest stays.
func Prune(ctx context.Context, tree project.Tree, how Pruning) (proto.PruneReply, error) {
	reply := proto.PruneReply{Removed: []string{}, Kept: []proto.Skipped{}}
	all, err := List(ctx, git.FolderOf(tree))
	if err != nil {
		return reply, err
	}
	var going []Work
	// Only a save of the same worktree stands in for another: a lost tree is rebuilt from its own.
	type placed struct {
		worktree string
		fileState
	}
	held := map[placed]bool{}
	for _, saved := range slices.Backward(all) {
		duplicate := how.Duplicates && len(saved.chain) > 0 && !slices.ContainsFunc(saved.uncommitted, func(state fileState) bool { return !held[placed{saved.chain[0].worktree, state}] })
		switch {
		case how.Keep != nil && how.Keep(saved):
		case saved.Safe || duplicate:
			going, reply.Removed = append(going, saved), append(reply.Removed, saved.Ref)
			continue
		default:
			reply.Kept = append(reply.Kept, proto.Skipped{Path: saved.Ref, Reason: "it holds work that is in no commit"})
		}
		for _, state := range saved.uncommitted {
			// An automatic save will be replaced, so it holds nothing for another.
			if len(saved.chain) > 0 && !IsAutomatic(saved.Ref) {
				held[placed{saved.chain[0].worktree, state}] = true
			}
		}
	}
	slices.Reverse(reply.Removed)
	slices.Reverse(reply.Kept)
	if how.DryRun {
		return reply, nil
	}
	pruneCopies(tree, all)
	return reply, deleteSaves(ctx, tree, going)
}

// deleteSaves deletes none if one of the refs has moved since it was listed.
func deleteSaves(ctx context.Context, tree project.Tree, saves []Work) error {
	if len(saves) == 0 {
		return nil
	}
	var deletions []string
	for _, saved := range saves {
		deletions = append(deletions, fmt.Sprintf("delete %s %s", saved.Ref, saved.Commit))
	}
	if err := git.NewCommand(git.FolderOf(tree), "update-ref", "--no-deref", "--stdin").WithLines(deletions).Run(ctx); err != nil {
		return err
	}
	for _, saved := range saves {
		for _, link := range saved.chain {
			copyFolder{tree, link.copies}.remove()
		}
	}
	return nil
}

// Drop deletes a ref under refs/baton/, safe or not.
func Drop(ctx context.Context, dir, ref string) error {
	tree, err := project.Locate(dir)
	if err != nil {
		return err
	}
	saved, err := saveAt(ctx, tree, ref)
	if err != nil {
		return err
	} else if saved.work == "" {
		return nothingSaved(ref)
	}
	return deleteSaves(ctx, tree, []Work{{Ref: ref, Commit: saved.work, chain: []saveCommit{saved}}})
}
