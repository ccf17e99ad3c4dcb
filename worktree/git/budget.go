package git

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// The budget for reading one worktree's uncommitted files.
const (
	MaxFileBytes = 50 << 20
	MaxSaveBytes = 64 << 20
	maxNewFiles  = 10_000
	// diskReserve is left free, so that the journal can still be written.
	diskReserve = 8 << 20
	// blockBytes is what even the smallest object takes on disk.
	blockBytes = 4 << 10
)

// ChangedFile is an uncommitted path with what lies there.
type ChangedFile struct {
	Change
	DiskFile
	// LeftOut says why its content is not to be read.
	LeftOut string
}

// WithinBudget looks at each change, and spends a number of bytes on the files
// that the head has, and then on the new ones, each from the smallest up.
func WithinBudget(root string, changes []Change, bytes int64) []ChangedFile {
	files := make([]ChangedFile, len(changes))
	var known, added []*ChangedFile
	for i, c := range changes {
		file, err := ReadDiskFile(root, c.Path)
		files[i] = ChangedFile{Change: c, DiskFile: file}
		switch {
		case err != nil:
			files[i].LeftOut = err.Error()
		case file.Mode == "" || file.Mode == ModeRepository:
		case file.size > MaxFileBytes:
			files[i].LeftOut = "larger than 50 MiB"
		case c.Head.Absent():
			added = append(added, &files[i])
		default:
			known = append(known, &files[i])
		}
	}
	over := "over the 64 MiB and 10,000 new files that one save may take"
	if bytes < MaxSaveBytes {
		over = "there is too little free disk space"
	}
	bySize := func(a, b *ChangedFile) int { return cmp.Compare(a.size, b.size) }
	slices.SortStableFunc(known, bySize)
	slices.SortStableFunc(added, bySize)
	for i, file := range slices.Concat(known, added) {
		if cost := max(file.size, blockBytes); cost > bytes || i >= len(known)+maxNewFiles {
			file.LeftOut = over
		} else {
			bytes -= cost
		}
	}
	return files
}

// RoomForSaving is the budget that the repository's disk allows. Git may hold an
// object twice while it unpacks it.
func RoomForSaving(tree project.Tree) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(filepath.Join(tree.CommonDir, "objects"), &disk) != nil {
		return MaxSaveBytes
	}
	free := int64(disk.Bavail * uint64(disk.Bsize))
	return min(MaxSaveBytes, max(free-diskReserve, free/4)/2)
}

// ByFolder shortens a long list, by naming a top folder for all its files that share a reason.
func ByFolder(skipped []proto.Skipped) []proto.Skipped {
	const short = 20
	if len(skipped) <= short {
		return skipped
	}
	groupOf := func(file proto.Skipped) proto.Skipped {
		if folder, _, nested := strings.Cut(file.Path, "/"); nested {
			file.Path = folder + "/"
		}
		return file
	}
	sizes := map[proto.Skipped]int{}
	for _, file := range skipped {
		sizes[groupOf(file)]++
	}
	var list []proto.Skipped
	for _, file := range skipped {
		switch group := groupOf(file); {
		case sizes[group] == 1:
			list = append(list, file)
		case sizes[group] > 1:
			list = append(list, proto.Skipped{Path: group.Path, Reason: fmt.Sprintf("%d of its files, %s", sizes[group], group.Reason)})
			sizes[group] = 0
		}
	}
	return list
}
