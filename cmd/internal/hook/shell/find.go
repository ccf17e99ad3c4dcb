package shell

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The parts of find's expression that only look, without a value and with one.
var (
	findFlags = strings.Fields(`( ) ! -not -a -and -o -or -true -false -empty -prune -depth -xdev -mount
		-readable -writable -executable -nouser -nogroup -daystart`)
	findTests = strings.Fields(`-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -type -xtype
		-maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -perm -user -group -links`)
)

// printed knows what the usual commands before xargs, patch or git apply print.
func (s *shell) printed(pipe *syntax.BinaryCmd) string {
	producer, plainProducer := pipe.X.Cmd.(*syntax.CallExpr)
	consumer, plainConsumer := pipe.Y.Cmd.(*syntax.CallExpr)
	if !plainProducer || !plainConsumer || len(producer.Args) == 0 || len(consumer.Args) == 0 {
		return ""
	}
	program, words := filepath.Base(consumer.Args[0].Lit()), s.words(producer.Args...)
	if len(words) == 0 || !slices.Contains([]string{"xargs", "patch", "git", "sh", "bash"}, program) {
		return ""
	}
	operands := parseArguments(words[1:], "").operands
	switch filepath.Base(words[0]) {
	case "cat":
		return s.content(last(operands)) + heredoc(pipe.X)
	case "echo":
		return strings.Join(operands, " ")
	case "ls":
		return strings.Join(operands, "\x00")
	}
	if program != "xargs" || !s.changesFiles(unwrapXargs(s.words(consumer.Args[1:]...))) {
		return ""
	} else if filepath.Base(words[0]) == "find" {
		return strings.Join(s.found(words[1:], nil), "\x00") + "\x00"
	}
	printed, _ := s.matches(words)
	return printed
}

// changesFiles reports whether a program is one that changes the files that it is given.
func (s *shell) changesFiles(command []string) bool {
	if len(command) == 0 {
		return false
	}
	switch program := filepath.Base(command[0]); program {
	case "sed", "gsed", "perl", "ruby":
		return parseArguments(command[1:], "eEfIMm").has("i", "in-place")
	case "rm", "unlink", "mv", "cp", "trash", "touch", "truncate", "chmod", "shred":
		return true
	default:
		_, formats := formatters[program]
		return formats
	}
}

// xargs runs a command on the words of its input.
func (s *shell) xargs(arguments []string, input string) {
	files := strings.Fields(input)
	if strings.Contains(input, "\x00") {
		files = strings.FieldsFunc(input, func(r rune) bool { return r == 0 })
	}
	s.runOn(unwrapXargs(arguments), files)
}

func unwrapXargs(arguments []string) []string {
	for len(arguments) > 0 && strings.HasPrefix(arguments[0], "-") {
		if slices.Contains([]string{"-I", "-n", "-P", "-d", "-L"}, arguments[0]) && len(arguments) > 1 {
			arguments = arguments[1:]
		}
		arguments = arguments[1:]
	}
	return arguments
}

// runOn follows a command with files in the place of {}, or else at its end.
func (s *shell) runOn(command, files []string) {
	if len(files) == 0 || !s.changesFiles(command) {
		s.ranOther = true
		return
	}
	if at := slices.Index(command, "{}"); at >= 0 {
		s.call(slices.Concat(command[:at], files, command[at+1:]), "")
		return
	}
	s.call(slices.Concat(command, files), "")
}

// find follows what a search deletes, or runs a command on.
func (s *shell) find(arguments []string) {
	acted := false
	for i, word := range arguments {
		command := arguments[i+1:]
		if end := slices.IndexFunc(command, func(word string) bool { return word == ";" || word == "+" }); end >= 0 {
			command = command[:end]
		}
		if word == "-delete" {
			command = []string{"rm", "-r"}
		} else if word != "-exec" && word != "-execdir" || !s.changesFiles(command) {
			continue
		}
		s.runOn(command, s.found(arguments, &arguments[i]))
		acted = true
	}
	s.ranOther = s.ranOther || !acted
}

// found lists what reaches one of a search's actions, or with none what it prints. It runs
// the same search with nothing but its tests. If it cannot, the starting points count.
func (s *shell) found(arguments []string, action *string) (all []string) {
	var options []string
	for len(arguments) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E"}, arguments[0]) {
		options, arguments = append(options, arguments[0]), arguments[1:]
	}
	end := slices.IndexFunc(arguments, func(word string) bool { return strings.HasPrefix(word, "-") || word == "(" || word == "!" })
	if end < 0 {
		end = len(arguments)
	}
	starts := arguments[:end]
	if end == 0 {
		starts = []string{"."}
	}
	expression, understood := dryFind(arguments[end:], action)
	for _, start := range starts {
		if s.path(start) == unknown {
			continue
		}
		found, finished := []string(nil), false
		if understood {
			found, finished = s.search(slices.Concat(options, []string{start}, expression))
		}
		if !finished {
			found = []string{start}
		}
		all = append(all, found...)
	}
	return all
}

// dryFind rewrites an expression to print what reaches an action, and to do nothing else.
func dryFind(words []string, action *string) (expression []string, understood bool) {
	understood, prints := true, false
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case slices.Contains([]string{"-delete", "-exec", "-execdir", "-print", "-print0", "-ls"}, word):
			stand := "-true"
			if &words[i] == action || action == nil && strings.HasPrefix(word, "-print") {
				stand, prints = "-print0", true
			}
			for strings.HasPrefix(word, "-exec") && i < len(words) && words[i] != ";" && words[i] != "+" {
				i++
			}
			expression = append(expression, stand)
		case slices.Contains(findFlags, word):
			expression = append(expression, word)
		case slices.Contains(findTests, word) && i+1 < len(words) && !isUnknown(words[i+1]):
			expression = append(expression, word, words[i+1])
			i++
		default:
			understood = false
		}
	}
	if !prints {
		expression = slices.Concat([]string{"(", "-true"}, expression, []string{")", "-print0"})
	}
	return expression, understood
}

func (s *shell) search(arguments []string) (found []string, finished bool) {
	find := exec.CommandContext(s.ctx, "find", arguments...)
	if s.dir != unknown {
		find.Dir = s.dir
	}
	stdout, err := find.StdoutPipe()
	if err != nil || find.Start() != nil {
		return nil, false
	}
	for out := bufio.NewReader(stdout); len(found) <= maxRemovals; {
		path, err := out.ReadString(0)
		if err != nil {
			break
		}
		found = append(found, strings.TrimSuffix(path, "\x00"))
	}
	// What find cannot read it cannot delete either, so its status does not matter.
	_ = find.Process.Kill()
	_ = find.Wait()
	return found, len(found) <= maxRemovals && s.ctx.Err() == nil
}
