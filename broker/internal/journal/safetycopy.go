package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	copyFolder = "before-start"
	// heldFile exists while the copy, not the store, is the store as it was.
	heldFile = "before-start.held"
)

// safetyCopy protects the embedded store from the server's own recovery,
// which cuts a block off at its first flaw.
type safetyCopy struct {
	dir  string
	held bool
}

func (c *safetyCopy) store() string  { return filepath.Join(c.dir, storeFolder) }
func (c *safetyCopy) folder() string { return filepath.Join(c.dir, copyFolder) }

// takeUnlessClean copies the store unless it is just as a clean stop left it.
func (c *safetyCopy) takeUnlessClean(stopped hash, always bool) error {
	c.held = exists(filepath.Join(c.dir, heldFile))
	if err := c.putBack(); err != nil || !exists(c.store()) {
		return err
	}
	if now, err := fingerprint(c.dir); err != nil || now == stopped && !always {
		return err
	}
	if err := mirror(c.store(), c.folder()); err != nil {
		return err
	}
	if err := writeAtomically(filepath.Join(c.dir, heldFile), nil); err != nil {
		return err
	}
	c.held = true
	return nil
}

// putBack undoes whatever the server did to the store since the copy was taken.
func (c *safetyCopy) putBack() error {
	if c.held && exists(c.folder()) {
		if err := mirror(c.folder(), c.store()); err != nil {
			return diskError(c.dir, err)
		}
	}
	return diskError(c.dir, c.release())
}

// release lets the store move on from the copy.
func (c *safetyCopy) release() error {
	if !c.held {
		return nil
	}
	if err := os.Remove(filepath.Join(c.dir, heldFile)); err != nil {
		return err
	}
	c.held = false
	return syncPath(c.dir)
}

// dropPruned removes the blocks that the store no longer has in full.
func (c *safetyCopy) dropPruned() error {
	live, err := blocks(c.store())
	if err != nil || len(live) == 0 {
		return err
	}
	oldest := slices.Min(slices.Collect(maps.Keys(live)))
	copied, err := blocks(c.folder())
	for number, path := range copied {
		if number <= oldest {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// listFiles describes the files under root, by relative path.
func listFiles(root string) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return unlessMissing(err)
		}
		info, err := entry.Info()
		if err == nil {
			files[path[len(root)+1:]] = info
		}
		return unlessMissing(err)
	})
	return files, err
}

func blockNumber(path string) (int, bool) {
	digits, isBlock := strings.CutSuffix(filepath.Base(path), ".blk")
	number, err := strconv.Atoi(digits)
	return number, isBlock && err == nil
}

// blocks gives the paths of the block files under root, by their numbers.
func blocks(root string) (map[int]string, error) {
	files, err := listFiles(root)
	paths := map[int]string{}
	for name := range files {
		if number, ok := blockNumber(name); ok {
			paths[number] = filepath.Join(root, name)
		}
	}
	return paths, err
}

// sealedIn returns a test for the blocks among files that get no more records.
func sealedIn(files map[string]fs.FileInfo) func(name string) bool {
	newest := 0
	for name := range files {
		if number, ok := blockNumber(name); ok {
			newest = max(newest, number)
		}
	}
	return func(name string) bool {
		number, ok := blockNumber(name)
		return ok && number < newest
	}
}

// fingerprint changes when the store in dir does. Sealed blocks count by size
// and time alone, so that it costs little however long history is.
func fingerprint(dir string) (hash, error) {
	root := filepath.Join(dir, storeFolder)
	files, err := listFiles(root)
	if err != nil {
		return hash{}, err
	}
	sum, sealed := sha256.New(), sealedIn(files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := crc32.NewIEEE()
		if !sealed(name) {
			if err := readInto(content, filepath.Join(root, name)); err != nil {
				return hash{}, err
			}
		}
		fmt.Fprintln(sum, name, files[name].Size(), files[name].ModTime().UnixNano(), content.Sum32())
	}
	return hash(sum.Sum(nil)), nil
}

func readInto(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// mirror makes the files under to equal those under from, on disk. It skips
// sealed blocks that have the same size and time in both.
func mirror(from, to string) error {
	wanted, err := listFiles(from)
	if err != nil {
		return err
	}
	present, err := listFiles(to)
	if err != nil {
		return err
	}
	for name := range present {
		if wanted[name] == nil {
			if err := os.Remove(filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	sealed := sealedIn(wanted)
	for name, info := range wanted {
		if old := present[name]; old != nil && sealed(name) && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
			continue
		}
		if err := copyFile(filepath.Join(from, name), filepath.Join(to, name), info.ModTime()); err != nil {
			return err
		}
	}
	return filepath.WalkDir(to, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = syncPath(path)
		}
		return unlessMissing(err)
	})
}

func copyFile(from, to string, modified time.Time) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if err := writeSynced(to, func(w io.Writer) error { return readInto(w, from) }); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, modified)
}
