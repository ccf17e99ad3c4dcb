package git

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// diskFile is what lies at a path of a worktree. Its mode is empty if that is
// nothing git could track, such as a plain directory.
type diskFile struct {
	name string
	mode mode
	size int64
	perm fs.FileMode

	modified time.Time
}

// readDiskFile follows no symlink: as for git, nothing lies beyond one.
func readDiskFile(root, rel string) (diskFile, error) {
	file := diskFile{name: filepath.Join(root, rel)}
	if blockingParent(root, rel) != "" {
		return file, nil
	}
	info, err := os.Lstat(file.name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	file.size, file.perm, file.modified = info.Size(), info.Mode().Perm(), info.ModTime()
	switch kind := info.Mode(); {
	case kind.IsRegular() && kind&0o100 != 0:
		file.mode = modeExecutable
	case kind.IsRegular():
		file.mode = modeFile
	case kind&fs.ModeSymlink != 0:
		file.mode = modeSymlink
	case kind.IsDir() && exists(filepath.Join(file.name, ".git")):
		file.mode = modeRepository
	}
	return file, nil
}

// blockingParent returns the parent of rel that is a symlink or a file, if one is.
func blockingParent(root, rel string) string {
	for i := range len(rel) {
		if rel[i] != '/' {
			continue
		}
		info, err := os.Lstat(filepath.Join(root, rel[:i]))
		if err != nil {
			return ""
		} else if !info.IsDir() {
			return rel[:i]
		}
	}
	return ""
}

// open reads a file's bytes, or a symlink's target.
func (f diskFile) open() (io.ReadCloser, error) {
	if f.mode == modeSymlink {
		target, err := os.Readlink(f.name)
		return io.NopCloser(strings.NewReader(target)), err
	}
	return os.OpenFile(f.name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// version names the raw bytes as the repository that sample comes from would.
func (f diskFile) version(sample string) (version, error) {
	if f.mode == "" || f.mode == modeRepository {
		return version{mode: f.mode}, nil
	}
	content, err := f.open()
	if err != nil {
		return version{}, err
	}
	defer content.Close()
	sum := objectHash(sample, "blob", f.size)
	_, err = io.Copy(sum, content)
	return version{f.mode, hex.EncodeToString(sum.Sum(nil))}, err
}

// writeBeside puts content in a new file or symlink in rel's folder, and
// returns its name for the caller to move into place.
func writeBeside(root *os.Root, rel string, kind mode, perm fs.FileMode, content io.Reader) (string, error) {
	if err := root.MkdirAll(path.Dir(rel), 0o777); err != nil {
		return "", err
	}
	name := path.Join(path.Dir(rel), ".baton-"+rand.Text())
	if kind == modeSymlink {
		target, err := io.ReadAll(content)
		if err != nil {
			return "", err
		}
		return name, root.Symlink(string(target), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = root.Remove(name)
	}
	return name, err
}
