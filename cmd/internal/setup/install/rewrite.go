package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/baton/baton/proto"
)

// Rewrite gives a file's new content. Empty content stands for no file.
type Rewrite func(content []byte) ([]byte, error)

// ReplaceWith ignores what the file holds.
func ReplaceWith(text string) Rewrite {
	return func([]byte) ([]byte, error) { return []byte(text), nil }
}

func readIfPresent(file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// RewriteFile reports whether the content changes, and writes it unless dry.
func RewriteFile(file string, mode fs.FileMode, change Rewrite, dry bool) (bool, error) {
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
				WithHint("Repair or remove the link, then run this again.")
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
	return WriteWhole(file, content, mode)
}

// WriteWhole replaces a file in one step, and makes its folder.
func WriteWhole(file string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, content, mode, renameio.WithTempDir(filepath.Dir(file)), renameio.WithStaticPermissions(mode))
}

const byteOrderMark = "\ufeff"

// SplitText separates a file's byte order mark, and finds its line end.
func SplitText(content []byte) (mark string, text []byte, lineEnd string) {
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

// AppendLines adds whole lines to the end of a text.
func AppendLines(text, lines, lineEnd string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += lineEnd
	}
	return text + strings.ReplaceAll(lines, "\n", lineEnd)
}
