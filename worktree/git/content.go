package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

func (x scratchIndex) git(args ...string) command {
	return git(x.root, args...).withEnv("GIT_INDEX_FILE="+x.file()).
		withSettings("core.splitIndex=false", "core.fsmonitor=false", "index.skipHash=true")
}

// purpose says what a content tree is for.
type purpose int

const (
	// forMerging gives the tree that git add -A would.
	forMerging purpose = iota
	// forFingerprint also drops tracked copies of notes, and lets edits inside
	// a nested repository show in its entry.
	forFingerprint
)

// contentTree writes the working files to an unreferenced tree, through git's
// filters, so that committing them gives the same tree. A huge file is
// represented by its checksum.
func contentTree(ctx context.Context, tree project.Tree, changes []change, use purpose) (string, error) {
	index, err := copyIndex(tree)
	if err != nil {
		return "", err
	}
	defer index.discard()
	var plain, dropped, stated []string
	if use == forFingerprint {
		if dropped, err = index.git(append([]string{"ls-files", "-z", "--"}, noteFolders...)...).records(ctx); err != nil {
			return "", err
		}
	}
	for _, c := range changes {
		if !c.unstaged && !c.untracked && !c.conflicted {
			continue
		}
		file, err := lookAt(tree.Root, c.path)
		if err != nil {
			return "", err
		}
		var entry version
		switch {
		case file.mode == modeRepository:
			entry, err = nestedVersion(ctx, file.name, use)
		case file.mode == "" && (exists(file.name) || obstacle(tree.Root, c.path) != ""):
			dropped = append(dropped, c.path)
		case file.size > maxFileBytes:
			entry, err = standIn(ctx, tree.Root, c.path, file.mode)
		default:
			plain = append(plain, c.path)
		}
		if err != nil {
			return "", err
		}
		if !entry.absent() {
			stated = append(stated, entry.indexRecord(c.path, entry.id))
		}
	}
	for _, step := range []struct{ records, options []string }{
		{dropped, []string{"--force-remove", "--stdin"}},
		{plain, []string{"--add", "--remove", "--replace", "--stdin"}},
		{stated, []string{"--index-info"}},
	} {
		if len(step.records) == 0 {
			continue
		}
		if err := index.git(append([]string{"update-index", "-z"}, step.options...)...).withRecords(step.records).run(ctx); err != nil {
			return "", err
		}
	}
	return index.git("write-tree").line(ctx)
}

// nestedVersion is the entry for a repository inside a worktree, if it has one.
func nestedVersion(ctx context.Context, root string, use purpose) (version, error) {
	inner, err := worktreeAt(root)
	if err != nil {
		return version{}, nil
	}
	id := string(Head(inner))
	if use == forFingerprint {
		s, err := readStatus(ctx, root)
		if err == nil && len(s.changes) > 0 {
			id, err = contentTree(ctx, inner, s.changes, use)
		}
		if err != nil {
			return version{}, err
		}
	}
	if id == "" {
		return version{}, nil
	}
	// The two repositories need not use the same hash.
	sample, err := git(filepath.Dir(root), "hash-object", "--stdin").line(ctx)
	return version{modeRepository, (id + id)[:len(sample)]}, err
}

// standIn stores a small binary file that differs whenever the huge one does.
func standIn(ctx context.Context, root, rel string, kind mode) (version, error) {
	sum, err := checksum(root, rel)
	if err != nil {
		return version{}, err
	}
	store := git(root, "hash-object", "-w", "--stdin")
	store.stdin = strings.NewReader("\x00" + sum)
	id, err := store.line(ctx)
	return version{kind, id}, err
}
