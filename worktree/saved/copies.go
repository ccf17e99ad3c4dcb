package saved

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// copyFolder holds the files of one save that are kept out of git. It lies in the
// data folder, so no push takes it along.
type copyFolder struct {
	tree project.Tree
	name string
}

func copiesDir(tree project.Tree) string { return filepath.Join(tree.DataDir(), "saved") }

// The name comes from a commit message, so it is never used as a path.
func (f copyFolder) dir() string { return filepath.Join(copiesDir(f.tree), shortHash(f.name)) }

func (f copyFolder) path(rel string) string { return filepath.Join(f.dir(), shortHash(rel)) }

func (f copyFolder) remove() { _ = os.RemoveAll(f.dir()) }

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// fill writes the copied files, sharing those that an earlier folder has unchanged.
func (f copyFolder) fill(files []draftFile, earlier copyFolder) error {
	for _, file := range files {
		if !file.copied {
			continue
		}
		if err := os.MkdirAll(f.dir(), 0o700); err != nil {
			return err
		}
		old, err := os.ReadFile(earlier.path(file.Path))
		if err == nil && bytes.Equal(old, file.content) && (f == earlier || os.Link(earlier.path(file.Path), f.path(file.Path)) == nil) {
			continue
		}
		if err := renameio.WriteFile(f.path(file.Path), file.content, 0o600, renameio.WithTempDir(f.dir())); err != nil {
			return err
		}
	}
	return nil
}

// pruneCopies removes the folders that no save names. A young one may belong to a save under way.
func pruneCopies(tree project.Tree, saves []Work) {
	used := map[string]bool{}
	for _, saved := range saves {
		for _, link := range saved.chain {
			used[copyFolder{tree, link.copies}.dir()] = true
		}
	}
	for _, dir := range git.Subfolders(copiesDir(tree)) {
		if info, err := os.Stat(dir); err == nil && !used[dir] && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(dir)
		}
	}
}
