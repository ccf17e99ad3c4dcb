package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Damage is what a command does beyond the files of its own worktree.
type Damage struct {
	// Removed are the worktrees that it deletes, or cuts off from the repository.
	Removed []TreeFacts
	// Repository is a path that it deletes, and that all the worktrees depend on.
	Repository string
	// Refs are those that it deletes, renames or forces.
	Refs []string
	// Stashes are its uses of git stash, and Stash the entries now, newest first.
	Stashes []proto.StashUse
	Stash   []StashEntry
}

// StashEntry is an entry of git's stash. Own means that it was made where the command runs.
type StashEntry struct {
	Commit proto.CommitID
	Branch string
	Own    bool
}

const askOperator = `If it has to be done, ask:  baton send operator --request "..."`

// checkNoDamage refuses what would destroy another's work.
func (v View) checkNoDamage(a *agent, damage Damage) error {
	if damage.Repository != "" {
		return proto.Errorf(proto.CodeRefused, "this would delete %s, which every agent's work depends on", damage.Repository).WithHint(askOperator)
	}
	for _, place := range damage.Removed {
		if err := v.mayDelete(a, place); err != nil {
			return err
		}
	}
	for _, ref := range damage.Refs {
		if owner := v.refOwner(a, ref); owner != "" {
			return proto.Errorf(proto.CodeRefused, "%s belongs to %s, so it is not yours to move or delete", display.OneLine(ref, 200), owner).WithHint(askOperator)
		}
	}
	return ownStashOnly(damage.Stashes, damage.Stash)
}

func (v View) mayDelete(a *agent, place TreeFacts) error {
	why := ""
	switch writer := v.Writer(place.Root).Writer; {
	case writer == a.Name:
	case v.Removable(place.Root) != nil && a.last().Worktree != place.Root:
		why = v.Removable(place.Root).Error()
	case !place.Clean:
		why = "it holds work that is not committed"
	}
	if why == "" {
		return nil
	}
	return proto.Errorf(proto.CodeNotWriter, "this would destroy the worktree %s: %s", place.Root, why).
		WithHint("Leave it out: name narrower paths, and give git clean only one -f.\nTo remove the worktrees that hold no work:  baton worktree prune")
}

func (v View) refOwner(a *agent, ref string) string {
	branch := strings.TrimPrefix(ref, "refs/heads/")
	name, isAgents := strings.CutPrefix(branch, BranchPrefix)
	switch other := v.agents[proto.Name(name)]; {
	case strings.HasPrefix(ref, "refs/baton/"):
		return "the work that Baton saved"
	case isAgents && other != nil && v.forwardedTo(other) != a && (!other.ended() || !other.workLanded()):
		return name
	case slices.ContainsFunc(v.tasks, func(t proto.Task) bool { return t.Plan != "" && t.Plan.PlanBranch() == branch && !finished(t) }):
		return "a crew"
	}
	return ""
}

// ownStashOnly plays the uses through. An entry that is named by its commit is meant.
func ownStashOnly(uses []proto.StashUse, stash []StashEntry) error {
	stash = slices.Clone(stash)
	for _, use := range uses {
		at, err := strconv.Atoi(cmp.Or(strings.TrimSuffix(use.Entry[strings.LastIndexByte(use.Entry, '{')+1:], "}"), "0"))
		if use.Entry == "stash" || use.Entry == "refs/stash" {
			at, err = 0, nil
		}
		switch {
		case use.Action == proto.StashPush:
			stash = slices.Insert(stash, 0, StashEntry{Own: true})
			continue
		case use.Action == proto.StashClear:
			at = slices.IndexFunc(stash, func(entry StashEntry) bool { return !entry.Own })
		case err != nil:
			continue
		}
		if at < 0 || at >= len(stash) {
			continue
		}
		if !stash[at].Own {
			return foreignStash(use.Action, at, stash)
		}
		if use.Action != proto.StashApply {
			stash = slices.Delete(stash, at, at+1)
		}
	}
	return nil
}

func foreignStash(action proto.StashAction, at int, stash []StashEntry) error {
	refusal := proto.Errorf(proto.CodeRefused, "stash@{%d} is work from another worktree (on %s): all worktrees share one stash", at, cmp.Or(stash[at].Branch, "a detached head"))
	own := slices.IndexFunc(stash, func(entry StashEntry) bool { return entry.Own })
	if own < 0 {
		return refusal.WithHint("No entry is yours. If you were asked to use that one:  git stash apply %s", stash[at].Commit)
	}
	switch action {
	case proto.StashClear:
		action = proto.StashDrop
	case proto.StashBranch:
		action += " NAME"
	}
	return refusal.WithHint("Your newest entry is stash@{%d}:  git stash %s 'stash@{%[1]d}'", own, action)
}
