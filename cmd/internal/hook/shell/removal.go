package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxRemovals bounds the paths listed for one program. Past it, its whole folder counts.
const maxRemovals = 20_000

// removes notes what is deleted or moved away with all that it holds.
func (s *shell) removes(words ...string) {
	for _, word := range words {
		path := s.path(word)
		if namesTarget(word) {
			path, _ = filepath.EvalSymlinks(path)
		}
		if _, err := os.Lstat(path); err == nil {
			s.request.Removals = append(s.request.Removals, path)
		}
	}
}

// deletesFolders reports whether a program deletes its operands with all that they hold.
func deletesFolders(program string, parsed argumentList) bool {
	return program == "rm" && parsed.has("r", "R", "recursive") || slices.Contains([]string{"trash", "trash-put", "rimraf"}, program)
}

// folderCopy is the copy of a folder's content into another folder.
type folderCopy struct {
	from, to string
	// mirror deletes what only the target has.
	mirror bool
	// excludes are rsync's patterns for what is neither copied nor deleted.
	excludes []string
}

// copiesOver notes what a copy overwrites or deletes in its target.
func (s *shell) copiesOver(c folderCopy) {
	if c.to == unknown {
		return
	}
	var lost []string
	var compare func(folder string) (finished bool)
	compare = func(folder string) bool {
		entries, _ := os.ReadDir(filepath.Join(c.to, folder))
		for _, entry := range entries {
			name := filepath.Join(folder, entry.Name())
			switch source, err := os.Lstat(filepath.Join(c.from, name)); {
			case len(lost) > maxRemovals || s.ctx.Err() != nil:
				return false
			case c.excluded(name), err != nil && !c.mirror:
			case err != nil || !source.IsDir() || !entry.IsDir():
				lost = append(lost, filepath.Join(c.to, name))
			case !compare(name):
				return false
			}
		}
		return true
	}
	if !compare(".") {
		lost = []string{c.to + "/"}
	}
	s.removes(lost...)
}

func (c folderCopy) excluded(name string) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(c.excludes, func(pattern string) bool {
		pattern, anchored := strings.CutPrefix(strings.TrimRight(strings.TrimSuffix(pattern, "/***"), "/"), "/")
		tail := name
		if !anchored {
			tail = strings.Join(parts[max(len(parts)-1-strings.Count(pattern, "/"), 0):], "/")
		}
		matched, _ := filepath.Match(pattern, tail)
		return matched
	})
}

func (s *shell) rsync(arguments []string) {
	parsed := parseArguments(arguments, "efBT", "exclude", "include", "exclude-from", "include-from", "filter", "files-from", "rsh")
	if len(parsed.operands) < 2 || parsed.has("n", "dry-run", "list-only") {
		return
	}
	s.ranOther = true
	c := folderCopy{}
	for option := range parsed.options {
		c.mirror = c.mirror || option == "del" || strings.HasPrefix(option, "delete")
	}
	if !parsed.has("delete-excluded") {
		c.excludes = parsed.all("exclude")
	}
	sources, target := parsed.operands[:len(parsed.operands)-1], last(parsed.operands)
	for _, source := range sources {
		if parsed.has("remove-source-files") {
			s.removes(source)
		}
		destination := target
		if !namesTarget(source) {
			destination += "/" + filepath.Base(source)
		}
		if info, err := os.Stat(s.path(source)); err == nil && !info.IsDir() {
			s.transfer("cp", []string{"--", source, target})
			continue
		}
		s.writesTree(s.path(source), s.path(destination), c)
		c.from, c.to = s.path(source), s.path(destination)
		s.copiesOver(c)
	}
}

// writesTree notes the files that a copy of a folder writes.
func (s *shell) writesTree(from, to string, c folderCopy) {
	count := 0
	_ = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(from, path)
		switch count++; {
		case count > maxRemovals:
			s.writes(to)
			return fs.SkipAll
		case err == nil && c.excluded(rel) && entry.IsDir():
			return fs.SkipDir
		case err == nil && !c.excluded(rel) && !entry.IsDir():
			s.writes(to + "/" + rel)
		}
		return nil
	})
}
