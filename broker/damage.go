package broker

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// damage gathers what a command does to other worktrees, refs and the stash. It
// calls enter with each worktree in which files are removed.
func (c *call) damage(request proto.EditRequest, enter func(project.Tree)) (damage state.Damage) {
	if len(request.Removals) > 0 {
		damage = c.removals(request.Removals, enter)
	}
	for _, change := range request.Refs {
		if tree, err := project.Locate(change.Dir); err == nil && project.SameFile(tree.CommonDir, c.folder.CommonDir) {
			damage.Refs = append(damage.Refs, change.Ref)
		}
	}
	listed := false
	for _, use := range request.Stashes {
		tree, err := project.Locate(use.Dir)
		if err != nil || !project.SameFile(tree.CommonDir, c.folder.CommonDir) || tree.Root == "" {
			continue
		}
		if damage.Stashes = append(damage.Stashes, use); use.Action != proto.StashPush && !listed {
			entries, _ := git.Stashes(c.ctx, tree) // Then git stash fails too.
			for _, entry := range entries {
				damage.Stash = append(damage.Stash, state.StashEntry(entry))
			}
			listed = true
		}
	}
	return damage
}

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func (c *call) removals(paths []string, enter func(project.Tree)) (damage state.Damage) {
	common, linked := c.folder.CommonDir, git.Linked(c.folder.CommonDir)
	var victims []git.LinkedTree
	folders := map[string]string{}
	for _, path := range paths {
		// A symlink stands for itself, so only the folder around it is resolved.
		folder, name := filepath.Split(filepath.Clean(path))
		if _, seen := folders[folder]; !seen {
			folders[folder], _ = project.Resolve(folder)
			if tree, ok := c.treeAround(folder); ok {
				folders[folder] = canonicalTree(tree, common).Root + strings.TrimPrefix(folders[folder], tree.Root)
			}
		}
		path = filepath.Join(folders[folder], name)
		for _, vital := range []string{"HEAD", "objects", "refs/heads", "refs/baton", "packed-refs", "baton"} {
			if vital = filepath.Join(common, vital); within(vital, path) || within(path, vital) && !strings.HasSuffix(path, ".lock") && !strings.HasSuffix(path, ".toml") {
				damage.Repository = path
			}
		}
		whole := false
		linked = slices.DeleteFunc(linked, func(tree git.LinkedTree) bool {
			hit := within(filepath.Join(tree.Root, ".git"), path) || within(tree.GitDir, path) || within(path, tree.GitDir) && !strings.HasSuffix(path, ".lock")
			if hit {
				victims, whole = append(victims, tree), true
			}
			return hit
		})
		if _, entered := folders[folder+"/"]; !whole && !entered && !within(path, common) {
			if tree, ok := c.treeOf(folders[folder]); ok {
				enter(tree)
			}
			folders[folder+"/"] = ""
		}
	}
	// What git cannot vouch for in time counts as work.
	ctx, cancel := context.WithTimeout(c.ctx, time.Second)
	defer cancel()
	for _, victim := range victims {
		place := state.TreeFacts{Root: victim.Root, Clean: victim.Missing()}
		var free bool
		if c.read(func(v state.View) { free = v.Writer(victim.Root).Writer == "" }); free && !place.Clean {
			lost, err := git.FileBlockers(ctx, victim.Root, c.settings.now().Disposable)
			place.Clean = err == nil && len(lost) == 0
		}
		damage.Removed = append(damage.Removed, place)
	}
	return damage
}

// checkHome refuses a change in a session's worktree once git takes that for something
// else. Claims would not apply there, and its git commands could reach the main checkout.
func (c *call) checkHome(session proto.Session, request proto.EditRequest) error {
	home := session.Worktree
	atHome := func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.dir(), path)
		}
		resolved, _ := project.Resolve(path)
		return within(resolved, home)
	}
	if home == "" || !session.Live() || server.IsRemote(c.caller) ||
		!slices.ContainsFunc(request.Trees, atHome) && !slices.ContainsFunc(request.Changes, func(change proto.Change) bool { return atHome(change.Path) }) {
		return nil
	}
	return git.Fault(c.ctx, c.folder.CommonDir, home)
}
