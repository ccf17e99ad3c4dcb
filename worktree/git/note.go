package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

// noteFolders hold copies of notes. The last is made if no other exists.
var noteFolders = []string{".claude/handoffs/", ".cursor/handoffs/", ".agent/handoffs/"}

// datedNote matches the names that CopyNote gives.
const datedNote = "????-??-??-*.md"

func isDatedNote(path string) bool {
	matched, _ := filepath.Match(datedNote, filepath.Base(path))
	return matched
}

func isNoteCopy(path string) bool {
	return slices.ContainsFunc(noteFolders, func(folder string) bool { return strings.HasPrefix(path, folder) })
}

// CopyNote writes text to YYYY-MM-DD-slug.md in an existing .claude/handoffs or
// .cursor/handoffs, or else in .agent/handoffs, and returns the absolute path.
// The file appears whole and never replaces another. The folder's dated notes
// are hidden from git through info/exclude; share lifts that.
func CopyNote(root, slug string, text []byte, now time.Time, share bool) (path string, err error) {
	tree, err := WorktreeAt(root)
	if err != nil {
		return "", err
	}
	files, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer files.Close()
	var folder string
	for _, folder = range noteFolders {
		if info, err := files.Stat(folder); err == nil && info.IsDir() {
			break
		}
	}
	if err := setExcluded(tree.CommonDir, "/"+folder+datedNote, !share); err != nil {
		return "", err
	}
	name, err := writeNew(files, folder+now.Format(time.DateOnly)+"-"+fileSlug(slug), text)
	if err != nil {
		return "", proto.Errorf(proto.CodeFailed, "cannot copy the note to %s: %v", folder, err).
			WithHint("Make it a writable folder inside %s.", root)
	}
	return filepath.Join(root, name), nil
}

// writeNew links the finished file into place, which fails where a rename
// would overwrite.
func writeNew(files *os.Root, stem string, text []byte) (string, error) {
	draft, err := WriteBeside(files, stem, ModeFile, 0o666, bytes.NewReader(text))
	if err != nil {
		return "", err
	}
	defer func() { _ = files.Remove(draft) }()
	name := stem + ".md"
	for n := 2; ; n++ {
		if err := files.Link(draft, name); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		name = fmt.Sprintf("%s-%d.md", stem, n)
	}
}

func fileSlug(text string) string {
	const mostBytes = 100
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	}), "-")
	return cmp.Or(strings.ToValidUTF8(slug[:min(len(slug), mostBytes)], ""), "note")
}

// NoteRepository is what a note is checked against. Without evidence it checks nothing.
func NoteRepository(ctx context.Context, evidence *proto.Evidence) note.Repository {
	if evidence == nil {
		return note.Repository{}
	}
	return note.Repository{
		PathExists:   func(path string) bool { return Exists(filepath.Join(evidence.Worktree, path)) },
		CommitExists: func(id string) bool { return CommitExists(ctx, evidence.Worktree, id) },
		Changed:      evidence.Changed(),
	}
}
