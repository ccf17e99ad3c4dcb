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

// pipe notes what find … | xargs rm deletes.
func (s *shell) pipe(pipe *syntax.BinaryCmd) {
	producer, plainProducer := pipe.X.Cmd.(*syntax.CallExpr)
	consumer, plainConsumer := pipe.Y.Cmd.(*syntax.CallExpr)
	runs := func(call *syntax.CallExpr, program string) bool {
		return len(call.Args) > 0 && filepath.Base(call.Args[0].Lit()) == program
	}
	if plainProducer && plainConsumer && runs(producer, "find") && runs(consumer, "xargs") && slices.Contains(s.words(consumer.Args...), "rm") {
		s.find(s.words(producer.Args[1:]...), true)
	}
}

// find notes what a search deletes; with piped, that is also what it prints. It runs
// the same search with nothing but its tests. If it cannot, the starting points count.
func (s *shell) find(arguments []string, piped bool) {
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
	expression, deletes, understood := dryFind(arguments[end:], piped)
	if !deletes {
		s.ranOther = true
		return
	}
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
		s.removes(found...)
	}
}

// dryFind rewrites an expression to print what it would delete, and to do nothing else.
func dryFind(words []string, piped bool) (expression []string, deletes, understood bool) {
	understood = true
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-delete":
			expression, deletes = append(expression, "-depth", "-print0"), true
		case word == "-exec" || word == "-execdir":
			action := "-true"
			if i+1 < len(words) && slices.Contains([]string{"rm", "unlink", "mv", "trash"}, filepath.Base(words[i+1])) {
				action, deletes = "-print0", true
			}
			for i < len(words) && words[i] != ";" && words[i] != "+" {
				i++
			}
			expression = append(expression, action)
		case (word == "-print" || word == "-print0") && piped:
			expression, deletes = append(expression, "-print0"), true
		case word == "-print" || word == "-print0" || word == "-ls":
			expression = append(expression, "-true")
		case slices.Contains(findFlags, word):
			expression = append(expression, word)
		case slices.Contains(findTests, word) && i+1 < len(words) && !isUnknown(words[i+1]):
			expression = append(expression, word, words[i+1])
			i++
		default:
			understood = false
		}
	}
	if piped && !deletes {
		expression, deletes = slices.Concat([]string{"(", "-true"}, expression, []string{")", "-print0"}), true
	}
	return expression, deletes, understood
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
