package saved

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// The last part of the ref of an automatic save begins with one of these.
const (
	automaticPrefix = "auto-"
	undonePrefix    = "undone-"
)

// maxUndone bounds the undone saves of a repository.
const maxUndone = 100

// Ref is the ref of one of an agent's saves.
func Ref(agent proto.Name, label string) string { return RefPrefix + string(agent) + "/" + label }

// AgentOf returns the agent whose save a ref is, or "".
func AgentOf(ref string) proto.Name {
	agent, _, _ := strings.Cut(path.Dir(strings.TrimPrefix(ref, RefPrefix)), ".")
	return proto.Name(agent)
}

// AutosaveRef is where an agent's work in a worktree is saved automatically. It outlasts a move of the repository.
func AutosaveRef(commonDir string, agent proto.Name, root string) string {
	place, _ := filepath.Rel(git.CheckoutOf(commonDir), root)
	return Ref(agent, automaticPrefix+shortHash(place)[:6])
}

// IsAutomatic reports whether Autosave made the ref.
func IsAutomatic(ref string) bool {
	return strings.HasPrefix(path.Base(ref), automaticPrefix) || IsUndone(ref)
}

// IsUndone reports whether the ref is an automatic save that was set aside.
func IsUndone(ref string) bool { return strings.HasPrefix(path.Base(ref), undonePrefix) }

// Autosave replaces the save at ref with a worktree's uncommitted work, and deletes
// it if there is none. If some of the earlier work was thrown away, rather than
// changed or committed, that save is first set aside as undone.
func Autosave(ctx context.Context, root, ref string, now time.Time) error {
	tree, s, err := git.StatusAt(ctx, root)
	if err != nil {
		return err
	}
	previous, err := saveAt(ctx, tree, ref)
	if err != nil {
		return err
	}
	d, err := readDraft(ctx, tree, s, true)
	if err != nil {
		return err
	}
	if copies := (copyFolder{tree, previous.copies}); d.digest == previous.digest {
		return copies.fill(d.files, copies)
	}
	if undone, err := setAsideIfUndone(ctx, d, ref, previous); err != nil {
		return err
	} else if undone {
		previous.work = ""
	}
	switch {
	case len(d.files) > 0:
		if _, err = d.store(ctx, ref, previous, now); err == nil && previous.work != "" {
			copyFolder{tree, previous.copies}.remove()
		}
	case previous.work != "":
		err = Drop(ctx, root, ref)
	}
	return err
}

// EndAutosave gives up the automatic save at ref, once the worktree's work has a save of its own.
func EndAutosave(ctx context.Context, root, ref string) error {
	tree, err := git.WorktreeAt(root)
	if err != nil {
		return err
	}
	previous, err := saveAt(ctx, tree, ref)
	if previous.work == "" || err != nil {
		return err
	}
	s, err := git.ReadStatus(ctx, root)
	if err != nil {
		return err
	}
	d, err := readDraft(ctx, tree, s, true)
	if err != nil {
		return err
	}
	if undone, err := setAsideIfUndone(ctx, d, ref, previous); undone || err != nil {
		return err
	}
	return Drop(ctx, root, ref)
}

func setAsideIfUndone(ctx context.Context, d *draft, ref string, previous saveCommit) (bool, error) {
	if previous.work == "" {
		return false, nil
	}
	if undone, err := d.undoes(ctx, previous); !undone || err != nil {
		return false, err
	}
	aside := fmt.Sprintf("%s/%s%s-%.6s", path.Dir(ref), undonePrefix, previous.at.Format("20060102-150405"), previous.work)
	if err := moveSaved(ctx, d.tree.Root, ref, aside); err != nil {
		return false, err
	}
	all, err := listRefs(ctx, d.tree.Root, RefPrefix+"*/"+undonePrefix+"*")
	return true, cmp.Or(err, deleteSaves(ctx, d.tree, all[:max(len(all)-maxUndone, 0)]))
}

// moveSaved gives a save another ref.
func moveSaved(ctx context.Context, dir, from, to string) error {
	id, err := git.Resolve(ctx, dir, from)
	if err != nil {
		return err
	} else if id == "" {
		return nothingSaved(from)
	}
	return git.NewCommand(dir, "update-ref", "--no-deref", "--stdin").
		WithLines([]string{fmt.Sprintf("update %s %s", to, id), fmt.Sprintf("delete %s %s", from, id)}).Run(ctx)
}

// undoes reports whether an earlier save has a change that neither the draft nor a commit carries on.
func (d *draft) undoes(ctx context.Context, earlier saveCommit) (bool, error) {
	work, staged, err := earlier.changes(ctx, d.tree.Root)
	if err != nil {
		return false, err
	}
	now := map[string]draftFile{}
	for _, file := range d.files {
		now[file.Path] = file
	}
	gone := slices.DeleteFunc(earlier.states(d.tree, work, staged), func(state fileState) bool {
		file, changed := now[state.path]
		return changed && file.LeftOut == "" && (file.Mode != "" || state.Absent() || file.Index == state.Version)
	})
	if len(gone) == 0 {
		return false, nil
	}
	committed, err := git.CommittedHere(ctx, d.tree.Root, earlier.head, earlier.at)
	return slices.ContainsFunc(gone, func(state fileState) bool {
		_, found := slices.BinarySearch(committed, state.path)
		return !found
	}), err
}
