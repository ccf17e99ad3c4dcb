package note

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// The most questions put to a Repository. Each commit may cost a git process.
const (
	maxPathLookups   = 500
	maxCommitLookups = 32
)

func (c *checker) paths() {
	if c.repo.PathExists == nil {
		return
	}
	asked := map[string]bool{}
	// A changed file that is gone was deleted, which a note is right to mention.
	changed := map[string]bool{}
	for _, file := range c.repo.Changed {
		changed[file] = true
	}
	planned := c.plannedPaths()
	c.written(func(number int, row string) {
		if !strings.Contains(row, "/") || expectsAbsence(row) {
			return
		}
		for _, file := range pathsIn(strings.ReplaceAll(row, `\n`, " ")) {
			if asked[file] || changed[file] || planned[file] || len(asked) == maxPathLookups {
				continue
			}
			asked[file] = true
			if !c.repo.PathExists(file) {
				c.warn(ruleMissingPath, number, display.OneLine(file, 200)+" does not exist",
					"Correct the path, counting from the repository's root, or say that it is yet to be created.")
			}
		}
	})
}

// plannedPaths are those in the work ahead, which may be still to be made, unless the line takes them as there.
func (c *checker) plannedPaths() map[string]bool {
	planned := map[string]bool{}
	for _, meaning := range []proto.Meaning{proto.MeaningGoal, proto.MeaningNextStep, proto.MeaningOpenWork} {
		for row := range strings.SplitSeq(c.doc.Part(meaning), "\n") {
			words := " " + fold(row, "") + " "
			if containsAny(words, " fix ", " edit ", " open ", " read ", " see ", " update ", " finish ") && !containsAny(words, " add ", " write ", " make ", " new ") {
				continue
			}
			for _, file := range pathsIn(row) {
				planned[file] = true
			}
		}
	}
	return planned
}

func expectsAbsence(row string) bool {
	return containsAny(" "+fold(row, "")+" ", " create ", " to be created ", " to be written ", " not yet ", " will ", " new file ", " deleted ", " removed ", " renamed ", " not exist ", " doesn t exist ")
}

func (c *checker) commits() {
	if c.repo.CommitExists == nil {
		return
	}
	asked := map[string]bool{}
	c.written(func(number int, row string) {
		lower := strings.ToLower(row)
		if containsAny(lower, "sha256", "sha-256", "md5", "checksum", "digest") {
			return
		}
		named := strings.Contains(lower, "commit")
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(row, "..", " "), func(r rune) bool {
			return !isWordRune(r) && !strings.ContainsRune("-_/#.=", r)
		}) {
			id := strings.TrimSuffix(word, ".")
			if len(id) < 7 || len(id) > 12 && len(id) != 40 || strings.Trim(id, "0123456789abcdef") != "" || id == "ed25519" ||
				!mixed(id) && (!named || len(id) != 7 && !strings.Contains(lower[:min(len(lower), 1000)], "commit "+id)) ||
				asked[id] || len(asked) == maxCommitLookups {
				continue
			}
			asked[id] = true
			if !c.repo.CommitExists(id) {
				c.warn(ruleMissingCommit, number, "there is no commit "+id+" in this repository", "Take the id from `git log --oneline`, or say which repository has it.")
			}
		}
	})
}

// changedFiles counts a file as mentioned by its name or by a folder above it.
func (c *checker) changedFiles() {
	if len(c.repo.Changed) == 0 {
		return
	}
	names := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(c.doc.Text, `\n`, " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("`\"'|,;:*#，。、（）：", r)
	}) {
		word = strings.TrimPrefix(strings.Trim(strings.TrimRight(word, ".!?"), "()[]<>"), "./")
		names[word], names[path.Base(word)] = true, true
	}
	var missing []string
	searches := 0
	for _, file := range c.repo.Changed {
		mentioned := names[path.Base(file)]
		for dir := path.Dir(file); dir != "." && dir != "/" && !mentioned; dir = path.Dir(dir) {
			mentioned = names[dir+"/"] || strings.Contains(dir, "/") && names[dir]
		}
		// A name with spaces, or inside a sentence without any, is no word of its own.
		if searches++; !mentioned && searches <= maxPathLookups {
			mentioned = strings.ContainsAny(file, "./ ") && strings.Contains(c.doc.Text, file)
		}
		if !mentioned {
			missing = append(missing, file)
		}
	}
	number := c.sectionLine(proto.MeaningFiles, proto.MeaningInFlight)
	for i, file := range missing[:min(len(missing), maxPerRule)] {
		message := display.OneLine(file, 200) + " has changed, but the note never mentions it"
		if more := len(missing) - maxPerRule; i == maxPerRule-1 && more > 0 {
			message += fmt.Sprintf(", nor %d more", more)
		}
		c.warn(ruleUnmentionedFile, number, message, "Say what state each changed file or its folder is in.")
	}
}
