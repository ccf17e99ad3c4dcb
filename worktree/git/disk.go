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

	"golang.org/x/sys/unix"
)

// DiskFile is what lies at a path of a worktree. Its mode is empty if that is
// nothing git could track, such as a plain directory.
type DiskFile struct {
	Name string
	Mode Mode
	size int64
	Perm fs.FileMode

	modified time.Time
}

// ReadDiskFile follows no symlink: as for git, nothing lies beyond one.
func ReadDiskFile(root, rel string) (DiskFile, error) {
	file := DiskFile{Name: filepath.Join(root, rel)}
	if BlockingParent(root, rel) != "" {
		return file, nil
	}
	info, err := os.Lstat(file.Name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	file.size, file.Perm, file.modified = info.Size(), info.Mode().Perm(), info.ModTime()
	switch kind := info.Mode(); {
	case kind.IsRegular() && kind&0o100 != 0:
		file.Mode = ModeExecutable
	case kind.IsRegular():
		file.Mode = ModeFile
	case kind&fs.ModeSymlink != 0:
		file.Mode = modeSymlink
	case kind.IsDir() && Exists(filepath.Join(file.Name, ".git")):
		file.Mode = ModeRepository
	}
	return file, nil
}

// BlockingParent returns the parent of rel that is a symlink or a file, if one is.
func BlockingParent(root, rel string) string {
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

// Open reads a file's bytes, or a symlink's target.
func (f DiskFile) Open() (io.ReadCloser, error) {
	if f.Mode == modeSymlink {
		target, err := os.Readlink(f.Name)
		return io.NopCloser(strings.NewReader(target)), err
	}
	return os.OpenFile(f.Name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// Version names the raw bytes as the repository that sample comes from would.
func (f DiskFile) Version(sample string) (Version, error) {
	if f.Mode == "" || f.Mode == ModeRepository {
		return Version{Mode: f.Mode}, nil
	}
	content, err := f.Open()
	if err != nil {
		return Version{}, err
	}
	defer content.Close()
	sum := objectHash(sample, "blob", f.size)
	_, err = io.Copy(sum, content)
	return Version{f.Mode, hex.EncodeToString(sum.Sum(nil))}, err
}

// WriteBeside puts content in a new file or symlink in rel's folder, and
// returns its name for the caller to move into place.
func WriteBeside(root *os.Root, rel string, kind Mode, perm fs.FileMode, content io.Reader) (string, error) {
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

// Exists reports whether anything has the path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Subfolders lists the folders in a folder.
func Subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// fileClockLag is how far the date that a file gets may be behind the clock.
const fileClockLag = 5 * time.Millisecond

// ChangedAt is the time of a file's last change, which a rename or a restored date cannot
// hide. A file that is gone is dated by the folder that lost it.
func ChangedAt(path string) time.Time {
	var info unix.Stat_t
	if unix.Lstat(path, &info) != nil && filepath.Dir(path) != path {
		return ChangedAt(filepath.Dir(path))
	}
	return time.Unix(info.Ctim.Unix())
}
