// Package install edits other programs' settings files, in steps that can be
// undone and checked, and keeps every byte that is not Baton's. It names no client.
package install

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
	// Put and Take report whether there is anything to do, and do it unless dry.
	Put, Take func(dry bool) (changed bool, err error)
	// present changes nothing in a file that has every entry, whichever tools each is for.
	present Rewrite
}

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
