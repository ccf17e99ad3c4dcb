// Package install edits other programs' settings files, in steps that can be
// undone and checked, and keeps every byte that is not Baton's. It names no client.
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

// Step is one thing that init puts in place. Installing, removing, a dry run
// and the doctor's check all use the same step, so they cannot disagree.
type Step struct {
	What, File string
	// Shared means that the user's other projects may rely on it too.
	Shared bool
	// Local means that it is in a file of the checkout that only this repository's clients read.
	Local bool
	// Optional means that Baton works without it, so its absence breaks nothing.
	Optional bool
	// Reviewed means that the client stops to ask about each new entry, so only init may add one.
	Reviewed bool
	// Put and take report whether there is anything to do, and do it unless dry.
	Put, Take func(dry bool) (changed bool, err error)
	// present changes nothing in a file that has every entry, whichever tools each is for.
	present Rewrite
}

// Rewrite gives a file's new content. Empty content stands for no file.
type Rewrite func(content []byte) ([]byte, error)

// FileStep edits a file, which is made with mode if it is new.
func FileStep(what, file string, mode fs.FileMode, put, take Rewrite) Step {
	return Step{What: what, File: file,
		Put:  func(dry bool) (bool, error) { return RewriteFile(file, mode, put, dry) },
		Take: func(dry bool) (bool, error) { return RewriteFile(file, mode, take, dry) },
	}
}

// SharedIf marks a step that the user's other projects rely on too.
func (s Step) SharedIf(shared bool) Step {
	s.Shared = shared
	return s
}

// RemovingEmptyFolder also removes the file's folder, once nothing is left in it.
func (s Step) RemovingEmptyFolder() Step {
	take := s.Take
	s.Take = func(dry bool) (bool, error) {
		changed, err := take(dry)
		if changed && !dry && IsFolder(filepath.Dir(s.File)) {
			_ = os.Remove(filepath.Dir(s.File))
		}
		return changed, err
	}
	return s
}

// IsFolder is false for a link to one.
func IsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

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

// ExcludeStep hides a file of init's from git. The comment tells the line from
// one that the user wrote.
func (e Environment) ExcludeStep(pattern string) Step {
	lines := "# baton init\n" + pattern + "\n"
	put := func(content []byte) ([]byte, error) {
		_, text, lineEnd := SplitText(content)
		for line := range strings.Lines(string(text)) {
			if strings.TrimSpace(line) == pattern {
				return content, nil
			}
		}
		return []byte(AppendLines(string(content), lines, lineEnd)), nil
	}
	take := func(content []byte) ([]byte, error) {
		return []byte(strings.NewReplacer(lines, "", strings.ReplaceAll(lines, "\n", "\r\n"), "").Replace(string(content))), nil
	}
	rule := FileStep("ignore rule", filepath.Join(e.CommonDir, "info", "exclude"), 0o644, put, take)
	rule.Optional = true
	return rule
}

// Verify fails unless the step is in place. The remedy is a command.
func (s Step) Verify(remedy string) error {
	missing, err := s.Put(true)
	if err != nil {
		cause := proto.AsError(err)
		return &proto.Error{Code: cause.Code, Message: s.File + ": " + cause.Message, Hint: cause.Hint}
	}
	if missing {
		return proto.Errorf(proto.CodeRefused, "%s: missing or out of date in %s", s.What, s.File).WithHint("Put that right:  %s", remedy)
	}
	return nil
}

// Present reports whether all the step's hooks are there, if perhaps for other tools, as after an upgrade.
func (s Step) Present() bool {
	if s.present == nil {
		return false
	}
	differs, err := RewriteFile(s.File, 0, s.present, true)
	return !differs && err == nil
}

// OwnFileStep keeps a file that is wholly Baton's. One that lacks the mark is the user's, and is left alone.
func OwnFileStep(what, file, text, mark string) Step {
	foreign := func(content []byte) bool { return len(content) > 0 && !bytes.Contains(content, []byte(mark)) }
	put := func(content []byte) ([]byte, error) {
		if foreign(content) {
			return nil, proto.Errorf(proto.CodeInvalid, "it is a file of your own").WithHint("Move it away, then run this again.")
		}
		return []byte(text), nil
	}
	take := func(content []byte) ([]byte, error) {
		if foreign(content) {
			return content, nil
		}
		return nil, nil
	}
	step := FileStep(what, file, 0o644, put, take).RemovingEmptyFolder().SharedIf(true)
	step.present = func(content []byte) ([]byte, error) {
		if len(content) > 0 && !foreign(content) {
			return content, nil
		}
		return put(content)
	}
	return step
}

// PluginStep keeps a client's plugin, whose text begins with this mark.
func PluginStep(kind proto.ClientKind, file, text string) Step {
	return OwnFileStep(string(kind)+" plugin", file, text, "// baton init keeps this file")
}
