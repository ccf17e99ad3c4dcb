package git

import (
	"cmp"
	"context"
	"slices"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Compare says how the worktree differs from the evidence. A head that has
// become detached shows as the branch "(detached)".
func Compare(ctx context.Context, root string, then proto.Evidence) proto.Drift {
	drift, err := compare(ctx, root, then)
	if err != nil {
		return proto.Drift{Unknown: err.Error()}
	}
	return drift
}

func compare(ctx context.Context, root string, then proto.Evidence) (drift proto.Drift, err error) {
	if then.Head == "" && then.Fingerprint == "" {
		return drift, proto.Errorf(proto.CodeNotFound, "there is no earlier state to compare with")
	}
	tree, err := WorktreeAt(root)
	if err != nil {
		return drift, err
	}
	s, err := ReadStatus(ctx, root)
	if err != nil {
		return drift, err
	}
	if then.Head != "" && then.Head != s.Head && !CommitExists(ctx, root, string(then.Head)) {
		return drift, proto.Errorf(proto.CodeNotFound, "commit %.12s is not in this repository", then.Head)
	}
	d, err := diverge(ctx, root, then.Head, s.Head)
	if err != nil {
		return drift, err
	}
	drift.Commits, drift.Rewritten = d.ahead, d.behind > 0
	if s.Branch != then.Branch {
		drift.Branch = cmp.Or(s.Branch, "(detached)")
	}
	changed, err := changedSince(ctx, tree, s, then)
	drift.Changed = Truncated(changed, new(int))
	return drift, err
}

// changedSince relies on the fingerprint being a tree. That tree is not kept
// for ever, and then the saved work stands in. Failing that too, every
// file that was uncommitted counts as changed.
func changedSince(ctx context.Context, tree project.Tree, s Status, then proto.Evidence) ([]string, error) {
	store, err := fingerprintStore(tree)
	if err != nil {
		return nil, err
	}
	ctx = store.In(ctx)
	now, err := contentTree(ctx, tree, s.Changes, forFingerprint)
	if err != nil {
		return nil, err
	}
	records := []string{then.Fingerprint}
	if then.Saved != nil {
		records = append(records, string(then.Saved.Commit))
	}
	for _, record := range slices.DeleteFunc(records, func(id string) bool { return !isObjectID(id) }) {
		if changes, err := DiffTrees(ctx, tree.Root, record, now); err == nil {
			return PathsOf(changes), nil
		}
	}
	changes, err := DiffTrees(ctx, tree.Root, string(then.Head), now)
	return Union(PathsOf(changes), then.Staged, then.Unstaged, then.Untracked, then.Conflicted), err
}
