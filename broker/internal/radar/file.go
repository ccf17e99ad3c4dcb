package radar

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const (
	// mostOutlines bounds the files that one scan of a tree parses. The next scan goes on.
	mostOutlines = 200
	// mostRead is the size above which a file is known by its size and date alone.
	mostRead = 1 << 20
	// mostReadInAll bounds what one scan of a tree reads. The other files are known like large ones.
	mostReadInAll = 32 << 20
	// clockGrain is how coarse a file's date may be. A file that was written so
	// shortly before a scan could be written again and keep its date.
	clockGrain = 2 * time.Second
)

// File is a file that differs from the merge base.
type File struct {
	Path        string
	Uncommitted bool
	// At is when it got its present content.
	At time.Time
	// Outlined means that Symbols lists all that changed. Otherwise any may have.
	Outlined bool
	Symbols  []Symbol
	// Postponed means that this scan had no time left to outline it.
	Postponed bool

	stamp  stamp
	digest digest
}

// Symbol is a symbol that differs from the merge base.
type Symbol struct {
	Name string
	// At is when it got its present text.
	At time.Time

	digest digest
}

type digest [sha256.Size]byte

// stamp is zero for a file that is gone.
type stamp struct {
	size, modified int64
	mode           fs.FileMode
}

// fileReader reads a tree's changed files, and takes what it can from the last scan.
type fileReader struct {
	root         string
	mergeBase    proto.CommitID
	last         *Tree
	outlinesLeft int
	bytesLeft    int64
}

func (r *fileReader) read(ctx context.Context, path string) File {
	full := filepath.Join(r.root, path)
	file := File{Path: path}
	file.stamp, file.At = stampOf(full)
	before, known := r.last.File(path)
	reusable := known && !before.Postponed && r.last.Survey.MergeBase == r.mergeBase
	if reusable && before.stamp == file.stamp && file.At.Before(r.last.At.Add(-clockGrain)) {
		return before
	}
	var content []byte
	readable := r.bytesLeft > 0
	if readable {
		content, readable = contentOf(full, file.stamp)
		r.bytesLeft -= int64(len(content))
	}
	if readable {
		file.digest = sha256.Sum256(fmt.Append(content, file.stamp.mode))
	} else {
		file.digest = sha256.Sum256(fmt.Append(nil, file.stamp))
	}
	switch {
	case known && before.digest == file.digest:
		file.At = before.At
		if reusable {
			file.Outlined, file.Symbols = before.Outlined, before.Symbols
			return file
		}
	case file.At.Before(r.last.At):
		// A file that is moved into place brings an old date with it.
		file.At = r.last.At
	}
	if readable {
		r.outline(ctx, &file, content, before)
	}
	return file
}

// stampOf dates a file that is gone by the folder that lost it.
func stampOf(path string) (stamp, time.Time) {
	if info, err := os.Lstat(path); err == nil {
		return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}, info.ModTime()
	}
	if filepath.Dir(path) == path {
		return stamp{}, time.Time{}
	}
	_, at := stampOf(filepath.Dir(path))
	return stamp{}, at
}

// contentOf gives nil for a file that is gone.
func contentOf(path string, s stamp) (content []byte, readable bool) {
	if s == (stamp{}) {
		return nil, true
	}
	if !s.mode.IsRegular() || s.size > mostRead {
		return nil, false
	}
	content, err := os.ReadFile(path)
	return content, err == nil
}

func (r *fileReader) outline(ctx context.Context, file *File, content []byte, before File) {
	// Empty content is refused only for its language, and costs no git.
	if _, err := symbols.Outline(file.Path, nil); err != nil {
		return
	}
	if file.Postponed = r.outlinesLeft == 0; file.Postponed {
		return
	}
	r.outlinesLeft--
	var original []byte
	if r.mergeBase != "" {
		var err error
		if original, err = git.Show(ctx, r.root, string(r.mergeBase), file.Path); err != nil {
			return
		}
	}
	names, err := symbols.Changed(file.Path, original, content)
	if err != nil {
		return
	}
	texts := map[string][]byte{}
	outline, _ := symbols.Outline(file.Path, content)
	for _, symbol := range outline {
		texts[symbol.Name] = append(texts[symbol.Name], content[symbol.Start:symbol.End]...)
	}
	earlier := map[string]Symbol{}
	for _, symbol := range before.Symbols {
		earlier[symbol.Name] = symbol
	}
	file.Outlined = true
	for _, name := range names {
		symbol := Symbol{Name: name, At: file.At, digest: sha256.Sum256(texts[name])}
		if earlier[name].digest == symbol.digest {
			symbol = earlier[name]
		}
		file.Symbols = append(file.Symbols, symbol)
	}
}
