package journal

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

const partialSuffix = ".partial"

// writeAtomically leaves either the old file or the whole new one, on disk.
func writeAtomically(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return syncPath(dir)
}

// writeSynced writes a file to disk, or removes it again.
func writeSynced(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = joinErrors(err, file.Close()); err != nil {
		return joinErrors(err, os.Remove(path))
	}
	return nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return joinErrors(file.Sync(), file.Close())
}

func syncTree(root string) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			err = syncPath(path)
		}
		return unlessMissing(err)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// newAside makes a folder for files that must be kept but no longer used.
func (at location) newAside() (string, error) {
	return os.MkdirTemp(at.root, "aside-"+time.Now().UTC().Format("20060102-150405")+"-")
}

// setAside moves this journal's files, if it has any, and says where to.
func (at location) setAside() (string, error) {
	if !exists(at.dir) {
		return "", nil
	}
	aside, err := at.newAside()
	if err != nil {
		return "", err
	}
	if err := os.Rename(at.dir, filepath.Join(aside, filepath.Base(at.dir))); err != nil {
		return "", err
	}
	at.log.Info("moved the journal's files aside", "to", aside)
	return aside, errors.Join(syncPath(aside), syncPath(at.root))
}

// ready is where a rebuilt store waits to replace the old one.
func (at location) ready() string { return at.dir + ".ready" }

// swap replaces this journal's files with the ready ones.
func (at location) swap() (aside string, err error) {
	if aside, err = at.setAside(); err != nil {
		return "", err
	}
	if err := os.Rename(at.ready(), at.dir); err != nil {
		return "", err
	}
	return aside, syncPath(at.root)
}

// finishSwap completes a swap that a crash interrupted.
func (at location) finishSwap() error {
	if !exists(at.ready()) {
		return nil
	}
	_, err := at.swap()
	return err
}
