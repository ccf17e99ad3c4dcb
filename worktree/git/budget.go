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
	maxFileBytes = 50 << 20
	maxSaveBytes = 64 << 20
	maxNewFiles  = 10_000
	// diskReserve is left free, so that the journal can still be written.
	diskReserve = 8 << 20
	// blockBytes is what even the smallest object takes on disk.
	blockBytes = 4 << 10
)

// changedFile is an uncommitted path with what lies there.
type changedFile struct {
	change
	diskFile
	// leftOut says why its content is not to be read.
	leftOut string
}

// withinBudget looks at each change, and spends a number of bytes on the files
// that the head has, and then on the new ones, each from the smallest up.
func withinBudget(root string, changes []change, bytes int64) []changedFile {
	files := make([]changedFile, len(changes))
	var known, added []*changedFile
	for i, c := range changes {
		file, err := readDiskFile(root, c.path)
		files[i] = changedFile{change: c, diskFile: file}
		switch {
		case err != nil:
			files[i].leftOut = err.Error()
		case file.mode == "" || file.mode == modeRepository:
		case file.size > maxFileBytes:
			files[i].leftOut = "larger than 50 MiB"
		case c.head.absent():
			added = append(added, &files[i])
		default:
			known = append(known, &files[i])
		}
	}
	over := "over the 64 MiB and 10,000 new files that one save may take"
	if bytes < maxSaveBytes {
		over = "there is too little free disk space"
	}
	bySize := func(a, b *changedFile) int { return cmp.Compare(a.size, b.size) }
	slices.SortStableFunc(known, bySize)
	slices.SortStableFunc(added, bySize)
	for i, file := range slices.Concat(known, added) {
		if cost := max(file.size, blockBytes); cost > bytes || i >= len(known)+maxNewFiles {
			file.leftOut = over
		} else {
			bytes -= cost
		}
	}
	return files
}

// roomForSaving is the budget that the repository's disk allows. Git may hold an
// object twice while it unpacks it.
func roomForSaving(tree project.Tree) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(filepath.Join(tree.CommonDir, "objects"), &disk) != nil {
		return maxSaveBytes
	}
	free := int64(disk.Bavail * uint64(disk.Bsize))
	return min(maxSaveBytes, max(free-diskReserve, free/4)/2)
}

// byFolder shortens a long list, by naming a top folder for all its files that share a reason.
func byFolder(skipped []proto.Skipped) []proto.Skipped {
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
