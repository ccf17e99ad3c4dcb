package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// call notes what one program would write. Its input is a here-document.
func (s *shell) call(words []string, input string) {
	if len(words) == 0 {
		return
	}
	program, arguments := filepath.Base(words[0]), words[1:]
	switch program {
	case "pushd":
		s.pushed = append(s.pushed, s.dir)
		fallthrough
	case "cd":
		target := last(parseArguments(arguments, "").operands)
		if last(arguments) == "-" {
			target = s.variables["OLDPWD"]
		}
		s.enter(target)
	case "popd":
		s.enter(last(s.pushed))
		s.pushed = s.pushed[:max(len(s.pushed)-1, 0)]
	case "sudo", "env", "command", "exec", "nohup", "nice", "timeout":
		s.call(unwrap(arguments), input)
	case "sh", "bash", "zsh", "dash":
		if parsed := parseArguments(arguments, "o"); parsed.has("c") && len(parsed.operands) > 0 {
			s.subshell().script(parsed.operands[0])
		} else if len(parsed.operands) == 0 {
			s.subshell().script(input)
		}
	case "apply_patch", "applypatch":
		if s.dir != unknown {
			s.request.Changes = append(s.request.Changes, patchChanges(s.dir, input+last(arguments))...)
		}
	case "rm", "unlink", "tee":
		s.writes(parseArguments(arguments, "").operands...)
	case "touch", "truncate":
		s.writes(parseArguments(arguments, "drst", "date", "reference", "size").operands...)
	case "cp", "mv", "ln":
		s.transfer(arguments, program == "mv")
	case "sed", "gsed":
		s.inPlace(parseArguments(arguments, "efl", "expression", "file"))
	case "perl":
		s.inPlace(parseArguments(arguments, "eEIMm"))
	case "dd":
		for _, argument := range arguments {
			if file, ok := strings.CutPrefix(argument, "of="); ok {
				s.writes(file)
			}
		}
	case "git":
		s.subshell().git(arguments)
	}
}

func (s *shell) enter(dir string) {
	s.variables["OLDPWD"], s.dir = s.dir, s.path(dir)
}

// unwrap drops a wrapper's own options, variables and durations.
func unwrap(arguments []string) []string {
	for i, argument := range arguments {
		// These options take a word: a user, a variable or a signal.
		if i > 0 && slices.Contains([]string{"-u", "-s", "--user", "--unset", "--signal"}, arguments[i-1]) {
			continue
		}
		if argument == "-v" || argument == "-V" { // command -v only looks the program up
			return nil
		}
		if argument != "" && !strings.ContainsAny(argument[:1], "-0123456789") && !strings.Contains(argument, "=") {
			return arguments[i:]
		}
	}
	return nil
}

func (s *shell) transfer(arguments []string, moves bool) {
	parsed := parseArguments(arguments, "tS", "target-directory", "suffix")
	sources := parsed.operands
	target := parsed.options["t"] + parsed.options["target-directory"]
	intoFolder := target != ""
	if !intoFolder {
		if len(sources) < 2 {
			return
		}
		sources, target = sources[:len(sources)-1], last(sources)
		info, err := os.Stat(s.path(target))
		intoFolder = !parsed.has("T", "no-target-directory") &&
			(err == nil && info.IsDir() || len(sources) > 1 || strings.HasSuffix(target, "/"))
	}
	for _, source := range sources {
		if moves {
			s.writes(source)
		}
		if intoFolder {
			s.writes(target + "/" + filepath.Base(source))
		} else {
			s.writes(target)
		}
	}
}

func (s *shell) inPlace(parsed argumentList) {
	if !parsed.has("i", "in-place") {
		return
	}
	// Only a file that is there can be edited in place. That tells the files from
	// the script, and from the backup suffix that BSD sed takes as a word of its own.
	for _, operand := range parsed.operands {
		if info, err := os.Stat(s.path(operand)); err == nil && !info.IsDir() {
			s.writes(operand)
		}
	}
}

func (s *shell) git(arguments []string) {
	for len(arguments) > 1 && strings.HasPrefix(arguments[0], "-") {
		option := arguments[0]
		arguments = arguments[1:]
		if tree, ok := strings.CutPrefix(option, "--work-tree="); ok {
			s.dir = s.path(tree)
		}
		switch option {
		case "-C", "--work-tree":
			s.dir = s.path(arguments[0])
			fallthrough
		case "-c", "--git-dir":
			arguments = arguments[1:]
		}
	}
	if len(arguments) == 0 || s.dir == unknown {
		return
	}
	verb, parsed := arguments[0], parseArguments(arguments[1:], "mF", "message")
	if !changesTree(verb, parsed) {
		return
	}
	if !slices.Contains(s.request.Trees, s.dir) {
		s.request.Trees = append(s.request.Trees, s.dir)
	}
	switch {
	case verb == "mv":
		s.transfer(arguments[1:], true)
	case verb == "rm" && !parsed.has("cached"):
		s.writes(parsed.operands...)
	}
}

func changesTree(verb string, parsed argumentList) bool {
	if parsed.has("help", "h", "dry-run") {
		return false
	}
	switch verb {
	case "checkout", "switch", "restore", "reset", "commit", "merge", "rebase", "pull", "cherry-pick", "revert", "am":
		return true
	case "add", "stage", "clean", "rm", "mv":
		return !parsed.has("n")
	case "apply":
		return parsed.has("apply") || !parsed.has("check", "stat", "numstat", "summary")
	case "stash":
		return len(parsed.operands) == 0 || parsed.operands[0] != "list" && parsed.operands[0] != "show"
	}
	return false
}

// argumentList is a command line in the usual Unix form.
type argumentList struct {
	options  map[string]string
	operands []string
}

func (a argumentList) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := a.options[name]
		return given
	})
}

// parseArguments is told the letters and the long options that take a value.
func parseArguments(arguments []string, valuedLetters string, valuedNames ...string) argumentList {
	parsed := argumentList{options: map[string]string{}}
	next := func() (value string) {
		if len(arguments) > 0 {
			value, arguments = arguments[0], arguments[1:]
		}
		return value
	}
	for len(arguments) > 0 {
		switch argument := next(); {
		case argument == "--":
			parsed.operands = append(parsed.operands, arguments...)
			return parsed
		case strings.HasPrefix(argument, "--"):
			name, value, attached := strings.Cut(argument[2:], "=")
			if !attached && slices.Contains(valuedNames, name) {
				value = next()
			}
			parsed.options[name] = value
		case strings.HasPrefix(argument, "-"):
			for at := 1; at < len(argument); at++ {
				letter := argument[at : at+1]
				parsed.options[letter] = argument[at+1:]
				if strings.Contains(valuedLetters, letter) {
					if at+1 == len(argument) {
						parsed.options[letter] = next()
					}
					break
				}
			}
		default:
			parsed.operands = append(parsed.operands, argument)
		}
	}
	return parsed
}

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
