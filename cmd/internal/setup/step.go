package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/baton/baton/proto"
)

// step is one thing that init puts in place. Installing, removing, a dry run
// and the doctor's check all use the same step, so they cannot disagree.
type step struct {
	what, file string
	// shared means that the user's other projects may rely on it too.
	shared bool
	// local means that it is in a file of the checkout that only this repository's clients read.
	local bool
	// optional means that Baton works without it, so its absence breaks nothing.
	optional bool
	// put and take report whether there is anything to do, and do it unless dry.
	put, take func(dry bool) (changed bool, err error)
}

// rewrite gives a file's new content. Empty content stands for no file.
type rewrite func(content []byte) ([]byte, error)

func fileStep(what, file string, mode fs.FileMode, put, take rewrite) step {
	return step{what: what, file: file,
		put:  func(dry bool) (bool, error) { return rewriteFile(file, mode, put, dry) },
		take: func(dry bool) (bool, error) { return rewriteFile(file, mode, take, dry) },
	}
}

func (s step) sharedIf(shared bool) step {
	s.shared = shared
	return s
}

// tidying also removes the file's folder, once nothing is left in it.
func (s step) tidying() step {
	take := s.take
	s.take = func(dry bool) (bool, error) {
		changed, err := take(dry)
		if changed && !dry && isFolder(filepath.Dir(s.file)) {
			_ = os.Remove(filepath.Dir(s.file))
		}
		return changed, err
	}
	return s
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func become(text string) rewrite {
	return func([]byte) ([]byte, error) { return []byte(text), nil }
}

func readIfPresent(file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func rewriteFile(file string, mode fs.FileMode, change rewrite, dry bool) (bool, error) {
	// A running client rewrites its own settings, so the file may change meanwhile.
	const attempts = 5
	for range attempts {
		before, err := readIfPresent(file)
		if err != nil {
			return false, err
		}
		after, err := change(before)
		if err != nil || bytes.Equal(before, after) {
			return false, err
		}
		if dry {
			return true, nil
		}
		if now, _ := readIfPresent(file); bytes.Equal(before, now) {
			return true, replaceFile(file, after, mode)
		}
	}
	return false, proto.Errorf(proto.CodeFailed, "another program keeps changing it").
		WithHint("Close your coding clients, then run this again.")
}

// replaceFile writes a file whole or not at all. An existing file keeps its
// mode, and a symlink, as from a folder of dotfiles, stays one.
func replaceFile(file string, content []byte, mode fs.FileMode) error {
	if target, err := os.Readlink(file); err == nil {
		if file, err = filepath.EvalSymlinks(file); err != nil {
			return proto.Errorf(proto.CodeInvalid, "it is a link to %s, which cannot be followed", target).
				WithHint("Mend or remove the link, then run this again.")
		}
		if len(content) == 0 && filepath.Ext(file) == ".json" {
			content = []byte("{}\n")
		}
	} else if len(content) == 0 {
		return os.Remove(file)
	}
	if info, err := os.Stat(file); err == nil {
		if mode = info.Mode().Perm(); mode&0o200 == 0 {
			return proto.Errorf(proto.CodeInvalid, "it is read-only").WithHint("Make it writable, then run this again.")
		}
	}
	return writeWhole(file, content, mode)
}

func writeWhole(file string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".baton-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}

const byteOrderMark = "\ufeff"

// splitText separates a file's byte order mark, and finds its line end.
func splitText(content []byte) (mark string, text []byte, lineEnd string) {
	text, marked := bytes.CutPrefix(content, []byte(byteOrderMark))
	if marked {
		mark = byteOrderMark
	}
	if bytes.Contains(text, []byte("\r\n")) {
		return mark, text, "\r\n"
	}
	return mark, text, "\n"
}

func unreadable(format string, args ...any) error {
	return proto.Errorf(proto.CodeInvalid, format, args...).WithHint("Correct the file, then run this again.")
}
