package shell

import (
	"os"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// MaxContentBytes bounds the text sent with an edit. Past it, whole files count.
const MaxContentBytes = 1 << 20

// patchedFile is one file's part of a patch in the format of apply_patch.
type patchedFile struct {
	verb, path, movedTo string
	body                []string
}

// Patch lists every file that a patch adds, updates, moves or deletes,
// with its new content where that can be worked out.
func Patch(dir, patch string) []proto.Change {
	var changes []proto.Change
	for _, file := range splitPatch(patch) {
		change := proto.Change{Path: Within(dir, file.path)}
		switch {
		case file.movedTo != "":
			changes = append(changes, proto.Change{Path: Within(dir, file.movedTo)})
		case file.verb == "Add File":
			change.After = applyHunks("", file.body)
		case file.verb == "Update File":
			if info, err := os.Stat(change.Path); err == nil && info.Mode().IsRegular() && info.Size() <= MaxContentBytes {
				if before, err := os.ReadFile(change.Path); err == nil {
					change.After = applyHunks(string(before), file.body)
				}
			}
		}
		changes = append(changes, change)
	}
	return changes
}

func splitPatch(patch string) []patchedFile {
	var files []patchedFile
	for _, line := range linesOf(patch) {
		last := len(files) - 1
		header := line
		if last < 0 || files[last].verb != "Update File" { // there, a leading space marks context
			header = strings.TrimSpace(line)
		}
		header, isHeader := strings.CutPrefix(header, "*** ")
		verb, path, _ := strings.Cut(header, ":")
		path = strings.TrimSpace(path)
		switch {
		case isHeader && path != "" && (verb == "Add File" || verb == "Update File" || verb == "Delete File"):
			files = append(files, patchedFile{verb: verb, path: path})
		case last < 0:
		case isHeader && verb == "Move to":
			files[last].movedTo = path
		case isHeader && strings.TrimSpace(verb) == "End Patch":
			return files
		default:
			files[last].body = append(files[last].body, line)
		}
	}
	return files
}

// applyHunks returns nil if a hunk does not fit, so that the whole file counts.
func applyHunks(before string, body []string) *string {
	rest := linesOf(before)
	var done, hunk []string
	// advance keeps the lines before the next place where wanted stands.
	advance := func(wanted []string, atEnd bool) bool {
		at := seek(rest, wanted, atEnd)
		if at >= 0 {
			done, rest = append(done, rest[:at]...), rest[at:]
		}
		return at >= 0
	}
	flush := func(atEnd bool) bool {
		if len(hunk) == 0 {
			return true
		}
		var old []string
		for _, line := range hunk {
			if line[0] != '+' {
				old = append(old, line[1:])
			}
		}
		// A hunk with no context adds to the end of the file.
		if !advance(old, atEnd || len(old) == 0) {
			return false
		}
		for _, line := range hunk {
			switch line[0] {
			case '+':
				done = append(done, line[1:])
			case '-':
				rest = rest[1:]
			default:
				done, rest = append(done, rest[0]), rest[1:]
			}
		}
		hunk = nil
		return true
	}
	for _, line := range body {
		anchor, startsHunk := strings.CutPrefix(line, "@@")
		switch {
		case startsHunk:
			if !flush(false) || strings.TrimSpace(anchor) != "" && !advance([]string{anchor}, false) {
				return nil
			}
		case strings.HasPrefix(line, "*** End of File"):
			if !flush(true) {
				return nil
			}
		case line == "":
			hunk = append(hunk, " ")
		default:
			hunk = append(hunk, line)
		}
	}
	if !flush(false) {
		return nil
	}
	lineEnd := "\n"
	if strings.Contains(before, "\r\n") {
		lineEnd = "\r\n"
	}
	after := strings.Join(append(done, rest...), lineEnd) + lineEnd
	return &after
}

// seek finds wanted in lines as apply_patch does: exactly if it can, else whatever the indentation.
func seek(lines, wanted []string, atEnd bool) int {
	last := len(lines) - len(wanted)
	first := 0
	if atEnd {
		first = max(last, 0)
	}
	exact := func(a, b string) bool { return a == b }
	loose := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	for _, same := range []func(a, b string) bool{exact, loose} {
		for at := first; at <= last; at++ {
			if slices.EqualFunc(lines[at:at+len(wanted)], wanted, same) {
				return at
			}
		}
	}
	return -1
}

func linesOf(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
