package saved

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// Restored is what Restore did.
type Restored struct {
	// Files are the paths that it had to change.
	Files []string
	// Replaced is the ref that holds what was uncommitted before a forced restore, if anything was.
	Replaced string
}

// Restore writes back the work that was saved at ref, byte for byte, with its
// deletions and staged state. The commit id of an earlier save also serves as
// ref. A file that was in conflict comes back without its index stages.
//
// It refuses, and changes nothing, where it would overwrite other uncommitted
// content or a file that later commits changed. With force it goes ahead, after
// saving the present state under refs/baton/saved/before-restore-*. It always
// refuses where a symlink, or a folder with other files, is in the way.
func Restore(ctx context.Context, root, ref string, force bool) (Restored, error) {
	tree, err := git.WorktreeAt(root)
	if err != nil {
		return Restored{}, err
	}
	saved, err := findSave(ctx, root, ref)
	if err != nil {
		return Restored{}, err
	}
	now, err := git.ReadStatus(ctx, root)
	if err != nil {
		return Restored{}, err
	}
	steps, err := planRestore(ctx, tree, saved, now, force)
	if err != nil || len(steps) == 0 {
		return Restored{}, err
	}
	if blocked := steps.blocked(root); len(blocked) > 0 {
		return Restored{}, proto.Errorf(proto.CodeRefused, "in the way of the saved files: %s", git.Pathspecs(blocked)).
			WithHint("Move that away, or restore in a new worktree.")
	}
	restored := Restored{Files: steps.paths(func(restoreStep) bool { return true })}
	if force {
		restored.Replaced, err = steps.savePresent(ctx, tree, now)
	} else {
		err = steps.refusal()
	}
	if err != nil {
		return Restored{}, err
	}
	// Once begun, stopping halfway would be worse than finishing late.
	if err := steps.apply(context.WithoutCancel(ctx), root, string(saved.work)); err != nil {
		return Restored{}, err
	}
	return restored, nil
}

// restoreStep is what restoring does to one path.
type restoreStep struct {
	path string
	// work and index are the saved versions; write and stage say which to apply.
	work, index  git.Version
	write, stage bool
	// content is the working file, where the save's commit does not hold it as it is.
	content []byte
	// indexUnchanged means that only a copy tells of the path, so that index says nothing.
	indexUnchanged bool
	// present is the file on disk, and tracked its entry in the index.
	present git.DiskFile
	tracked git.Version
	// overwrites means losing uncommitted content, and reverts undoing a later commit.
	overwrites, reverts bool
}

type restoreSteps []restoreStep

func (steps restoreSteps) paths(keep func(restoreStep) bool) []string {
	var paths []string
	for _, step := range steps {
		if keep(step) {
			paths = append(paths, step.path)
		}
	}
	return paths
}

// savedVersions returns a step for each path that was uncommitted.
func savedVersions(ctx context.Context, tree project.Tree, saved saveCommit) (restoreSteps, error) {
	work, staged, err := saved.changes(ctx, tree.Root)
	if err != nil {
		return nil, err
	}
	byPath := map[string]restoreStep{}
	for _, d := range work {
		byPath[d.Path] = restoreStep{path: d.Path, work: d.To, index: d.From}
	}
	for _, d := range staged {
		step, edited := byPath[d.Path]
		if !edited {
			step = restoreStep{path: d.Path, work: d.From}
		}
		step.index = d.To
		byPath[d.Path] = step
	}
	var steps restoreSteps
	for _, rel := range saved.files(work, staged) {
		if !filepath.IsLocal(rel) || path.Clean(rel) != rel || slices.Contains(strings.Split(strings.ToLower(rel), "/"), ".git") {
			return nil, proto.Errorf(proto.CodeInvalid, "the saved work names %q, which is no file of a worktree", rel).
				WithHint("Look at it:  git show --stat %s", saved.work)
		}
		step, inCommit := byPath[rel]
		step.path, step.indexUnchanged = rel, !inCommit
		if err := step.loadContent(ctx, tree, saved); err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// loadContent finds the bytes of a file that was copied or filtered.
func (step *restoreStep) loadContent(ctx context.Context, tree project.Tree, saved saveCommit) error {
	kind, copied := saved.copied[step.path]
	if !copied && !saved.filtered[step.path] {
		return nil
	}
	content, err := os.ReadFile(copyFolder{tree, saved.copies}.path(step.path))
	if err != nil && saved.filtered[step.path] && !step.work.Absent() {
		content, err = smudge(ctx, tree.Root, step.work.ID, step.path)
	}
	if err != nil {
		return proto.Errorf(proto.CodeFailed, "the saved content of %s cannot be had here: %v", git.Pathspecs([]string{step.path}), err).
			WithHint("Restore it on the machine that saved it, or set up the file's git filter here.")
	}
	step.content, step.work = append([]byte{}, content...), git.Version{Mode: cmp.Or(kind, step.work.Mode), ID: git.BlobID(string(saved.work), content)}
	return nil
}

// planRestore keeps the steps that change something, and judges each.
func planRestore(ctx context.Context, tree project.Tree, saved saveCommit, now git.Status, force bool) (restoreSteps, error) {
	root := tree.Root
	wanted, err := savedVersions(ctx, tree, saved)
	if err != nil {
		return nil, err
	}
	index, err := git.ReadIndex(ctx, root)
	if err != nil {
		return nil, err
	}
	later, err := git.DiffTrees(ctx, root, saved.head, now.Head)
	if err != nil {
		return nil, err
	}
	committed, changes := map[string]bool{}, map[string]git.Change{}
	for _, d := range later {
		committed[d.Path] = true
	}
	for _, c := range now.Changes {
		changes[c.Path] = c
	}
	var steps restoreSteps
	for _, step := range wanted {
		if step.present, err = git.ReadDiskFile(root, step.path); err != nil {
			return nil, err
		}
		c, entry := changes[step.path], index[step.path]
		if step.tracked = entry.Version; step.indexUnchanged {
			step.index = step.tracked
		}
		if !saved.skipped[step.path] && step.work.Mode != git.ModeRepository {
			onDisk, err := step.present.Version(string(saved.work))
			if err != nil {
				return nil, err
			}
			step.write = onDisk != step.work && (!step.work.Absent() || onDisk.Mode != git.ModeRepository)
			// Git status is silent about ignored and unwatched files.
			uncommitted := c.Path != "" || entry.Absent() || entry.Unwatched && onDisk.ID != entry.ID
			step.overwrites = step.write && uncommitted && !onDisk.Absent() && onDisk != step.index
		}
		// Work that has been committed since needs no staging.
		landed := committed[step.path] && !step.write && !force
		step.stage = !landed && !saved.conflicted[step.path] && (c.Conflicted || step.tracked != step.index)
		if step.stage && (c.Conflicted || c.Staged && !step.tracked.Absent() && step.tracked != step.work) {
			step.overwrites = true
		}
		step.reverts = committed[step.path]
		if step.write || step.stage {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// blocked lists what stands where a saved file or its folder belongs, and is
// not itself among the saved deletions.
func (steps restoreSteps) blocked(root string) []string {
	deleted := map[string]bool{}
	for _, step := range steps {
		deleted[step.path] = step.write && step.work.Absent()
	}
	var blocked []string
	for _, step := range steps {
		if !step.write || step.work.Absent() {
			continue
		}
		if parent := git.BlockingParent(root, step.path); parent != "" {
			if !deleted[parent] {
				blocked = append(blocked, parent)
			}
		} else if step.present.Mode == git.ModeRepository {
			blocked = append(blocked, step.path)
		} else if step.present.Mode == "" && git.Exists(step.present.Name) {
			_ = filepath.WalkDir(step.present.Name, func(name string, entry fs.DirEntry, err error) error {
				if rel, _ := filepath.Rel(root, name); err != nil || !entry.IsDir() && !deleted[rel] {
					blocked = append(blocked, rel)
				}
				return nil
			})
		}
	}
	return git.Union(blocked)
}

func (steps restoreSteps) refusal() error {
	var r git.Blockers
	r.Add("uncommitted changes", steps.paths(func(s restoreStep) bool { return s.overwrites }))
	r.Add("files that later commits changed", steps.paths(func(s restoreStep) bool { return s.reverts && !s.overwrites }))
	if len(r) == 0 {
		return nil
	}
	return proto.Errorf(proto.CodeRefused, "restoring would overwrite %s", strings.Join(r, "; and ")).
		WithHint("Repeat with --force, which first saves the present state to another ref.")
}

// savePresent saves the uncommitted work, with any ignored file that is about
// to be overwritten. It returns the ref, or "" if there was no such work.
func (steps restoreSteps) savePresent(ctx context.Context, tree project.Tree, now git.Status) (string, error) {
	shown := now.AllPaths()
	for _, step := range steps {
		if _, found := slices.BinarySearch(shown, step.path); step.overwrites && !found {
			now.Changes = append(now.Changes, git.Change{Path: step.path, Head: step.tracked, Index: step.tracked, Unstaged: true})
		}
	}
	if len(now.Changes) == 0 {
		return "", nil
	}
	at := time.Now().UTC()
	saved, err := save(ctx, tree, now, RefPrefix+"before-restore-"+at.Format("20060102-150405.000000"), at)
	if err != nil {
		return "", err
	}
	unsaved := steps.paths(func(step restoreStep) bool {
		return step.write && slices.ContainsFunc(saved.Skipped, func(s proto.Skipped) bool { return s.Covers(step.path) })
	})
	if len(unsaved) == 0 {
		return saved.Ref, nil
	}
	_ = Drop(ctx, tree.Root, saved.Ref)
	return "", proto.Errorf(proto.CodeRefused, "restoring would overwrite what cannot be saved first: %s", git.Pathspecs(unsaved)).
		WithHint("Move that away, or restore in a new worktree.")
}

// apply changes the index first: if that is locked, nothing has changed yet.
func (steps restoreSteps) apply(ctx context.Context, root, sample string) error {
	files, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer files.Close()
	var unstaged, staged, blobs []string
	var writes restoreSteps
	for _, step := range steps {
		if step.stage && step.index.Absent() {
			unstaged = append(unstaged, step.index.IndexRecord(step.path, sample))
		} else if step.stage {
			staged = append(staged, step.index.IndexRecord(step.path, sample))
		}
		if step.write && !step.work.Absent() {
			if writes = append(writes, step); step.content == nil {
				blobs = append(blobs, step.work.ID)
			}
		}
	}
	if records := slices.Concat(unstaged, staged); len(records) > 0 {
		if err := git.NewCommand(root, "update-index", "-z", "--index-info").WithRecords(records).Run(ctx); err != nil {
			return err
		}
	}
	for _, rel := range steps.paths(func(s restoreStep) bool { return s.write && s.work.Absent() }) {
		if err := files.Remove(rel); err != nil {
			return unfinished(rel, err)
		}
		// Like git, take away the folders that this leaves empty.
		for dir := path.Dir(rel); dir != "." && files.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	write := func(out *bufio.Reader) error {
		for _, step := range writes {
			if err := step.writeFile(files, out); err != nil {
				return unfinished(step.path, err)
			}
		}
		return nil
	}
	if len(blobs) == 0 {
		return write(nil)
	}
	return git.NewCommand(root, "cat-file", "--batch", "-z").WithRecords(blobs).Stream(ctx, write)
}

func unfinished(rel string, err error) error {
	return proto.Errorf(proto.CodeFailed, "restoring stopped at %s: %v", git.Pathspecs([]string{rel}), err).
		WithHint("The saved work is intact. Remove the cause and restore again.")
}

// writeFile takes the next blob from git cat-file --batch, unless it has its content.
func (step restoreStep) writeFile(files *os.Root, blobs *bufio.Reader) error {
	content := step.content
	if content == nil {
		header, _ := blobs.ReadString('\n')
		size, ok := git.BlobSize(header)
		if !ok {
			return fmt.Errorf("git has no blob %s", step.work.ID)
		}
		// A newline follows the content.
		content = make([]byte, size+1)
		if _, err := io.ReadFull(blobs, content); err != nil {
			return err
		}
		content = content[:size]
	}
	// Where letter case is ignored, an earlier step may have made this symlink.
	if parent := git.BlockingParent(files.Name(), step.path); parent != "" {
		return fmt.Errorf("%s is not a folder", parent)
	}
	draft, err := git.WriteBeside(files, step.path, step.work.Mode, step.permissions(), bytes.NewReader(content))
	if err != nil {
		return err
	}
	removeEmptyFolders(files, step.path)
	if err = files.Rename(draft, step.path); err != nil {
		_ = files.Remove(draft)
	}
	return err
}

// permissions keeps a private file private. Git itself records only whether a
// file is executable.
func (step restoreStep) permissions() fs.FileMode {
	perm := fs.FileMode(0o666)
	if step.present.Mode == git.ModeFile || step.present.Mode == git.ModeExecutable {
		perm &= step.present.Perm
	}
	if step.work.Mode == git.ModeExecutable {
		perm |= 0o100 | perm&0o044>>2
	}
	return perm
}

func removeEmptyFolders(files *os.Root, rel string) {
	if info, err := files.Lstat(rel); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(files.Name(), rel))
	for _, entry := range entries {
		removeEmptyFolders(files, path.Join(rel, entry.Name()))
	}
	_ = files.Remove(rel)
}
