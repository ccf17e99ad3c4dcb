package shell

import (
	"os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/baton/baton/worktree/git"
)

// searchOptions are the long options with which a search only reads. Others may start a program.
var searchOptions = strings.Fields(`--files-with-matches --files --name-only --null --recursive --include --exclude --exclude-dir --glob
	--type --hidden --fixed-strings --ignore-case --word-regexp --cached --others --modified --exclude-standard --`)

// matches runs a search for file names, as only that tells what the next command is given.
func (s *shell) matches(words []string) (printed string, ok bool) {
	if len(words) < 2 || s.dir == unknown {
		return "", false
	}
	for _, word := range words {
		name, _, _ := strings.Cut(word, "=")
		if strings.Contains(word, unknown) || strings.HasPrefix(word, "--") && !slices.Contains(searchOptions, name) ||
			!strings.HasPrefix(word, "--") && strings.HasPrefix(word, "-") && strings.Contains(word, "O") {
			return "", false
		}
	}
	parsed := parseArguments(words[1:], "egt")
	namesOnly := parsed.has("l", "files-with-matches", "files", "name-only")
	switch program := words[0]; {
	case program == "git" && (words[1] == "ls-files" || namesOnly && (words[1] == "grep" || words[1] == "diff")):
		printed = git.Search(s.ctx, s.dir, words[1:]...)
	case namesOnly && (program == "grep" || program == "rg"):
		search := exec.CommandContext(s.ctx, program, words[1:]...)
		search.Dir = s.dir
		output, _ := search.Output() // It fails when nothing matches.
		printed = string(output)
	default:
		return "", false
	}
	return printed, s.ctx.Err() == nil
}

// searchedWords is words for a command that changes what a search in its arguments finds.
func (s *shell) searchedWords(words ...*syntax.Word) []string {
	s.searches = true
	defer func() { s.searches = false }()
	return s.words(words...)
}
