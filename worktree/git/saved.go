package git

import (
	"bufio"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

const saveSubject = "Uncommitted work saved by Baton"

// saveCommit is one save. Its parents are the head (if there was one), the
// index, and the save that it replaced (if any).
type saveCommit struct {
	work, head, index, previous proto.CommitID
	digest                      string
	// Skipped paths have no saved working file, and conflicted ones no index entry.
	skipped, conflicted map[string]bool
}

// readSave fails with CodeInvalid on a commit that save did not make.
func readSave(ctx context.Context, dir, id string) (saveCommit, error) {
	out, err := git(dir, "cat-file", "commit", id).line(ctx)
	if err != nil {
		return saveCommit{}, err
	}
	headers, message, _ := strings.Cut(out, "\n\n")
	var parents []proto.CommitID
	for line := range strings.SplitSeq(headers, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, proto.CommitID(parent))
		}
	}
	c := saveCommit{work: proto.CommitID(id), skipped: map[string]bool{}, conflicted: map[string]bool{}}
	for line := range strings.SplitSeq(message, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		path, _ := strconv.Unquote(value)
		switch {
		case key == "Head" && value != "none" && len(parents) > 0:
			c.head, parents = parents[0], parents[1:]
		case key == "Digest":
			c.digest = value
		case key == "Skipped":
			c.skipped[path] = true
		case key == "Conflicted":
			c.conflicted[path] = true
		}
	}
	if !strings.HasPrefix(message, saveSubject+"\n") || len(parents) == 0 {
		return saveCommit{}, proto.Errorf(proto.CodeInvalid, "%.12s is not work that Baton saved", id).
			WithHint("List the saved work:  baton saved list")
	}
	c.index = parents[0]
	if len(parents) > 1 {
		c.previous = parents[1]
	}
	return c, nil
}

// since compares the saved working files and the saved index with a commit.
func (c saveCommit) since(ctx context.Context, dir string, from proto.CommitID) (work, staged []difference, err error) {
	if work, err = diffTrees(ctx, dir, from, c.work); err == nil {
		staged, err = diffTrees(ctx, dir, from, c.index)
	}
	return work, staged, err
}

// Saved is uncommitted work that is kept under refs/baton/saved/.
type Saved struct {
	Ref    string
	Commit proto.CommitID
	At     time.Time
	// Files are the paths that were uncommitted at the latest save.
	Files []string
	// Safe means that every saved version of every file, in the index and in
	// earlier saves to this ref too, is in a commit that a branch, tag or remote
	// reaches.
	Safe bool
}

// ListSaved returns the saved work, oldest first.
func ListSaved(ctx context.Context, dir string) ([]Saved, error) {
	out, err := git(dir, "for-each-ref", "--sort=committerdate", "--format=%(refname) %(objectname) 0%(committerdate:unix)", savedRefs).line(ctx)
	if err != nil {
		return nil, err
	}
	var list []Saved
	var blobs [][]string
	unseen := map[string]bool{}
	for line := range strings.Lines(out) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		seconds, _ := strconv.ParseInt(f[2], 10, 64)
		saved := Saved{Ref: f[0], Commit: proto.CommitID(f[1]), At: time.Unix(seconds, 0).UTC()}
		var held []string
		if seconds > 0 {
			saved.Files, held, err = savedContent(ctx, dir, saved.Commit)
			if err != nil && !proto.HasCode(err, proto.CodeInvalid) {
				return nil, err
			}
			saved.Safe = err == nil
		}
		for _, id := range held {
			unseen[id] = true
		}
		list, blobs = append(list, saved), append(blobs, held)
	}
	if err := strikeCommitted(ctx, dir, unseen); err != nil {
		return nil, err
	}
	for i := range list {
		list[i].Safe = list[i].Safe && !slices.ContainsFunc(blobs[i], func(id string) bool { return unseen[id] })
	}
	return list, nil
}

// savedContent returns the latest save's files, and the blobs that only this
// chain of saves may be keeping.
func savedContent(ctx context.Context, dir string, latest proto.CommitID) (files, blobs []string, err error) {
	for id := latest; id != ""; {
		c, err := readSave(ctx, dir, string(id))
		if err != nil {
			return files, nil, err
		}
		work, staged, err := c.since(ctx, dir, c.head)
		if err != nil {
			return nil, nil, err
		}
		if id == latest {
			files = union(pathsOf(work), pathsOf(staged))
		}
		// If the head's branch is gone, the save also holds what was committed there.
		kept, err := keptAncestor(ctx, dir, c.head)
		if err == nil && kept != c.head {
			work, staged, err = c.since(ctx, dir, kept)
		}
		if err != nil {
			return nil, nil, err
		}
		for _, d := range slices.Concat(work, staged) {
			if !d.to.absent() && d.to.mode != modeRepository {
				blobs = append(blobs, d.to.id)
			}
		}
		id = c.previous
	}
	return files, blobs, nil
}

// keptAncestor returns id, or else an ancestor of it, that a branch, tag or
// remote reaches. It returns "" if there is none.
func keptAncestor(ctx context.Context, dir string, id proto.CommitID) (proto.CommitID, error) {
	if id == "" {
		return "", nil
	}
	out, err := git(dir, "rev-list", "--boundary", string(id), "--not", "--branches", "--tags", "--remotes", "--").line(ctx)
	if out == "" {
		return id, err
	}
	_, boundary, _ := strings.Cut(out, "-")
	first, _, _ := strings.Cut(boundary, "\n")
	return proto.CommitID(first), err
}

// strikeCommitted deletes from blobs those that a branch, tag or remote reaches.
func strikeCommitted(ctx context.Context, dir string, blobs map[string]bool) error {
	if len(blobs) == 0 {
		return nil
	}
	return git(dir, "rev-list", "--objects", "--no-object-names", "--in-commit-order", "--missing=allow-any",
		"--branches", "--tags", "--remotes", "--").stream(ctx, func(out *bufio.Reader) error {
		ids := bufio.NewScanner(out)
		for len(blobs) > 0 && ids.Scan() {
			delete(blobs, ids.Text())
		}
		return ids.Err()
	})
}

// PruneSaved deletes the saved work whose loss would lose nothing, and says why
// the rest stays. Refs for which keep is true are passed over in silence; keep
// may be nil.
func PruneSaved(ctx context.Context, dir string, keep func(ref string) bool, dryRun bool) (proto.PruneReply, error) {
	reply := proto.PruneReply{Removed: []string{}, Kept: []proto.Skipped{}}
	all, err := ListSaved(ctx, dir)
	if err != nil {
		return reply, err
	}
	for _, saved := range all {
		switch {
		case keep != nil && keep(saved.Ref):
		case !saved.Safe:
			reply.Kept = append(reply.Kept, proto.Skipped{Path: saved.Ref, Reason: "it holds work that is in no commit"})
		default:
			if !dryRun {
				if err := git(dir, "update-ref", "--no-deref", "-d", saved.Ref, string(saved.Commit)).run(ctx); err != nil {
					return reply, err
				}
			}
			reply.Removed = append(reply.Removed, saved.Ref)
		}
	}
	return reply, nil
}

// DropSaved deletes a ref under refs/baton/, safe or not.
func DropSaved(ctx context.Context, dir, ref string) error {
	if err := checkOwnRef(ref); err != nil {
		return err
	}
	tree, err := project.Locate(dir)
	if err != nil {
		return err
	}
	id, err := refValue(ctx, tree, ref)
	if err != nil {
		return err
	} else if id == "" {
		return nothingSaved(ref)
	}
	return git(dir, "update-ref", "--no-deref", "-d", ref, string(id)).run(ctx)
}

func nothingSaved(ref string) error {
	return proto.Errorf(proto.CodeNotFound, "nothing is saved as %q", ref).
		WithHint("List the saved work:  baton saved list")
}
