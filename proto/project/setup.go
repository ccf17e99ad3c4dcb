package project

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func (t Tree) checkedFile() string { return filepath.Join(t.DataDir(), "checked") }

// FaultsFile lists, as JSON errors, what is wrong with the set-up and could not be put right.
func (t Tree) FaultsFile() string { return filepath.Join(t.DataDir(), "set-up-faults.json") }

// stampOf stands for the content of the files that match a pattern.
func stampOf(pattern string) string {
	sum := crc32.NewIEEE()
	files := []string{pattern}
	if folder, name, many := strings.Cut(pattern, "/*/"); many {
		files = nil
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			files = append(files, filepath.Join(folder, entry.Name(), name))
		}
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprint(sum, file, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return strconv.FormatUint(uint64(sum.Sum32()), 16)
}

// SetUpChecked records how the files of the hooks and the guard stand, now that they
// have been looked at. A path may have * for one folder.
func (t Tree) SetUpChecked(files []string) error {
	var record strings.Builder
	for _, file := range files {
		fmt.Fprintf(&record, "%s %s\x00", stampOf(file), file)
	}
	return os.WriteFile(t.checkedFile(), []byte(record.String()), 0o600)
}

// SetUpChanged reports whether baton init has set the project up, and one of those files has changed since.
func (t Tree) SetUpChanged() bool {
	record, err := os.ReadFile(t.checkedFile())
	changed := err != nil
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(record), "\x00"), "\x00") {
		stamp, file, ok := strings.Cut(entry, " ")
		changed = changed || ok && stampOf(file) != stamp
	}
	if !changed {
		return false
	}
	enabled, err := os.Stat(t.EnabledFile())
	return err == nil && enabled.Size() > 0
}
