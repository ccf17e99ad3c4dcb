package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/baton/baton/proto/project"
)

// scratchIndex is a private copy of a worktree's index.
type scratchIndex struct {
	root, folder string
}

func copyIndex(tree project.Tree) (scratchIndex, error) {
	folder, err := os.MkdirTemp("", "baton-index-")
	if err != nil {
		return scratchIndex{}, err
	}
	index := scratchIndex{tree.Root, folder}
	if err := index.fill(filepath.Join(tree.GitDir, "index")); err != nil {
		index.discard()
		return scratchIndex{}, err
	}
	return index, nil
}

func (x scratchIndex) file() string { return filepath.Join(x.folder, "index") }
func (x scratchIndex) discard()     { _ = os.RemoveAll(x.folder) }

func (x scratchIndex) fill(original string) error {
	source, err := os.Open(original)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.Create(x.file())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	// Git distrusts the cached size and time of a file as new as the index. A
	// newer copy would make it miss an edit made just after git add.
	return errors.Join(err, target.Close(), os.Chtimes(x.file(), info.ModTime(), info.ModTime()))
}

func (x scratchIndex) git(args ...string) Command {
	return NewCommand(x.root, args...).withEnv("GIT_INDEX_FILE="+x.file()).
		WithSettings("core.splitIndex=false", "core.fsmonitor=false", "index.skipHash=true")
}

// indexUse says what a content tree is for.
type indexUse int

const (
	// forMerging gives the tree that git add -A would.
	forMerging indexUse = iota
	// forFingerprint also drops tracked copies of notes, and lets edits inside
	// a nested repository show in its entry.
	forFingerprint
)

// contentTree writes the working files to an unreferenced tree, through git's
// filters, so that committing them gives the same tree. A file beyond the budget
// has a stand-in. The context must name an objectStore.
func contentTree(ctx context.Context, tree project.Tree, changes []Change, use indexUse) (string, error) {
	index, err := copyIndex(tree)
	if err != nil {
		return "", err
	}
	defer index.discard()
	var plain, dropped, stated []string
	var large []ChangedFile
	add := []string{"--add", "--remove", "--replace", "--stdin"}
	if use == forFingerprint {
		add = slices.Insert(add, 0, "--info-only")
		if dropped, err = index.git(append([]string{"ls-files", "-z", "--"}, noteFolders...)...).Records(ctx); err != nil {
			return "", err
		}
	}
	for _, file := range WithinBudget(tree.Root, changes, MaxSaveBytes) {
		switch {
		case !file.Unstaged && !file.Untracked && !file.Conflicted:
		case file.Mode == ModeRepository:
			entry, err := nestedVersion(ctx, file.Name, use)
			if err != nil {
				return "", err
			} else if !entry.Absent() {
				stated = append(stated, entry.IndexRecord(file.Path, entry.ID))
			}
		case file.Mode == "" && (Exists(file.Name) || BlockingParent(tree.Root, file.Path) != ""):
			dropped = append(dropped, file.Path)
		case file.Mode != "" && file.LeftOut != "":
			large = append(large, file)
		default:
			plain = append(plain, file.Path)
		}
	}
	standIns, err := storeStandIns(ctx, tree.Root, large, use)
	if err != nil {
		return "", err
	}
	for _, step := range []struct{ records, options []string }{
		{dropped, []string{"--force-remove", "--stdin"}},
		{plain, add},
		{append(stated, standIns...), []string{"--index-info"}},
	} {
		if len(step.records) == 0 {
			continue
		}
		update := index.git(append([]string{"update-index", "-z"}, step.options...)...).WithSettings("core.compression=0", "core.fsync=none")
		if err := update.WithRecords(step.records).Run(ctx); err != nil {
			return "", err
		}
	}
	return index.git("write-tree", "--missing-ok").Line(ctx)
}

// Fingerprint changes with the content of a worktree's files.
func Fingerprint(ctx context.Context, tree project.Tree, s Status) (string, error) {
	store, err := fingerprintStore(tree)
	if err != nil {
		return "", err
	}
	return contentTree(store.In(ctx), tree, s.Changes, forFingerprint)
}

// nestedVersion is the entry for a repository inside a worktree, if it has one.
func nestedVersion(ctx context.Context, root string, use indexUse) (Version, error) {
	inner, err := WorktreeAt(root)
	if err != nil {
		return Version{}, nil
	}
	id := string(Head(inner))
	if use == forFingerprint {
		within, discard, err := WithScratch(ctx, root)
		if err != nil {
			return Version{}, err
		}
		defer discard()
		s, err := ReadStatus(within, root)
		if err == nil && len(s.Changes) > 0 {
			id, err = contentTree(within, inner, s.Changes, use)
		}
		if err != nil {
			return Version{}, err
		}
	}
	if id == "" {
		return Version{}, nil
	}
	// The two repositories need not use the same hash.
	sample, err := sampleID(ctx, filepath.Dir(root))
	return Version{ModeRepository, (id + id)[:len(sample)]}, err
}

// sampleID is an id made with the repository's hash.
func sampleID(ctx context.Context, dir string) (string, error) {
	return NewCommand(dir, "hash-object", "--stdin").Line(ctx)
}

// storeStandIns returns index records of small binary files that differ whenever
// the real ones do: by their checksum while that is quick, and then by size and date.
func storeStandIns(ctx context.Context, root string, files []ChangedFile, use indexUse) (records []string, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	sample, err := sampleID(ctx, root)
	if err != nil {
		return nil, err
	}
	var blobs bytes.Buffer
	toRead := int64(4 * MaxSaveBytes)
	for _, file := range files {
		content := fmt.Sprint("\x00", file.size, file.modified.UnixNano())
		if toRead -= max(file.size, MaxSaveBytes/100); toRead >= 0 {
			sum, err := checksum(root, file.Path)
			if err != nil {
				return nil, err
			}
			content = "\x00" + sum
		}
		fmt.Fprintf(&blobs, "blob\ndata %d\n%s\n", len(content), content)
		records = append(records, Version{file.Mode, BlobID(sample, []byte(content))}.IndexRecord(file.Path, sample))
	}
	if use == forFingerprint {
		return records, nil
	}
	store := NewCommand(root, "fast-import", "--quiet")
	store.Stdin = &blobs
	return records, store.Run(ctx)
}
