package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/baton/baton/proto/project"
)

// objectStore is a folder that takes the objects which git writes, in place of
// the repository's own. Git still reads both.
type objectStore struct{ folder, repository string }

type objectStoreKey struct{}

func (s objectStore) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, objectStoreKey{}, s)
}

func (s objectStore) env() []string {
	return []string{"GIT_OBJECT_DIRECTORY=" + s.folder, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + QuotePath(s.repository)}
}

func (s objectStore) Discard() { _ = os.RemoveAll(s.folder) }

// WithScratch returns a context under which this package's calls leave no object
// in the repository at dir. What they make is gone after discard.
func WithScratch(ctx context.Context, dir string) (_ context.Context, discard func(), err error) {
	tree, err := project.Locate(dir)
	if err != nil {
		return nil, nil, err
	}
	store := objectStore{repository: filepath.Join(tree.CommonDir, "objects")}
	if store.folder, err = os.MkdirTemp("", "baton-objects-"); err != nil {
		return nil, nil, err
	}
	return store.In(ctx), store.Discard, nil
}

// NewQuarantine holds objects until Admit. Git's own pruning knows the folder's
// name, and clears one that a kill left behind.
func NewQuarantine(tree project.Tree) (store objectStore, err error) {
	store.repository = filepath.Join(tree.CommonDir, "objects")
	store.folder, err = os.MkdirTemp(store.repository, "tmp_objdir-baton-")
	return store, err
}

// Admit moves the objects into the repository.
func (s objectStore) Admit() error {
	files, _ := fs.Glob(os.DirFS(s.folder), "*/*")
	// A pack must be there before its index.
	for _, name := range slices.Backward(files) {
		target := filepath.Join(s.repository, name)
		if Exists(target) {
			continue
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o777), os.Rename(filepath.Join(s.folder, name), target)); err != nil {
			return err
		}
	}
	return nil
}

// fingerprintStore keeps the trees of fingerprints, which have no blobs.
func fingerprintStore(tree project.Tree) (objectStore, error) {
	store := objectStore{folder: filepath.Join(tree.DataDir(), "fingerprints"), repository: filepath.Join(tree.CommonDir, "objects")}
	return store, os.MkdirAll(store.folder, 0o700)
}

// PruneFingerprints deletes those last made before a time. Drift is then told from the saved work.
func PruneFingerprints(tree project.Tree, before time.Time) error {
	store, err := fingerprintStore(tree)
	files, _ := fs.Glob(os.DirFS(store.folder), "*/*")
	for _, name := range files {
		file := filepath.Join(store.folder, name)
		if info, statErr := os.Stat(file); statErr == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return err
}
