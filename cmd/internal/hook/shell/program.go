package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// call notes what one program would write. Its input is a here-document.
func (s *shell) call(words []string, input string) {
	if len(words) == 0 {
		return
	}
	program, arguments := filepath.Base(words[0]), words[1:]
	if IsWrapper(program) {
		s.subshell().wrapped(arguments, input)
		return
	}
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
	case "shopt":
		if slices.Contains(arguments, "dotglob") {
			s.dotGlob = slices.Contains(arguments, "-s")
		}
	case "command", "builtin":
		s.call(unwrap(arguments), input)
	case "eval":
		if text := strings.Join(arguments, " "); !strings.Contains(text, unknown) {
			s.subshell().script(text)
		}
	case "sh", "bash", "zsh", "dash":
		if parsed := parseArguments(arguments, "o"); parsed.has("c") && len(parsed.operands) > 0 {
			s.subshell().script(parsed.operands[0])
		} else if len(parsed.operands) == 0 {
			s.subshell().script(input)
		}
	case "apply_patch", "applypatch":
		if s.dir != unknown {
			s.request.Changes = append(s.request.Changes, Patch(s.dir, input+last(arguments))...)
		}
	case "rm", "unlink", "trash", "trash-put", "rimraf":
		parsed := parseArguments(arguments, "")
		s.replaces(parsed.operands...)
		if deletesFolders(program, parsed) {
			s.removes(parsed.operands...)
		}
	case "find":
		s.find(arguments)
	case "xargs":
		s.xargs(arguments, input)
	case "rsync":
		s.rsync(arguments)
	case "tee", "sponge", "shred", "dos2unix", "unix2dos":
		s.writes(parseArguments(arguments, "").operands...)
	case "touch", "truncate":
		s.writes(parseArguments(arguments, "drst", "date", "reference", "size").operands...)
	case "cp", "mv", "ln", "install":
		s.transfer(program, arguments)
	case "sed", "gsed":
		s.inPlace(parseArguments(arguments, "efl", "expression", "file"))
	case "perl", "ruby":
		s.inPlace(parseArguments(arguments, "eEIMm"))
	case "dd":
		for _, argument := range arguments {
			if file, ok := strings.CutPrefix(argument, "of="); ok {
				s.writes(file)
			}
		}
	case "git":
		s.subshell().git(arguments, input)
	case "baton":
		s.request.Act = cmp.Or(s.request.Act, actOf(parseArguments(arguments, "")))
	case "echo", "printf", "pwd", "ls", "cat", "set", "true":
	default:
		s.tool(program, arguments, input)
		s.ranOther = true
	}
}

// IsWrapper knows the programs that run the command in their arguments.
func IsWrapper(program string) bool {
	return slices.Contains([]string{"sudo", "env", "exec", "nohup", "nice", "timeout", "time", "stdbuf", "npx", "bunx", "uvx"}, filepath.Base(program))
}

// wrapped follows a program that runs another, with the variables and the folder that it sets.
func (s *shell) wrapped(arguments []string, input string) {
	command := unwrap(arguments)
	own := parseArguments(arguments[:len(arguments)-len(command)], "C", "chdir")
	for _, operand := range own.operands {
		if name, value, ok := strings.Cut(operand, "="); ok {
			s.variables[name] = value
		}
	}
	for _, dir := range own.all("C", "chdir") {
		s.enter(dir)
	}
	s.call(command, input)
}

func (s *shell) enter(dir string) {
	s.variables["OLDPWD"], s.dir = s.dir, s.path(dir)
}

// unwrap drops a wrapper's own options, variables and durations.
func unwrap(arguments []string) []string {
	for i, argument := range arguments {
		// These options take a word: a user, a variable, a signal or a folder.
		if i > 0 && slices.Contains([]string{"-u", "-s", "--user", "--unset", "--signal", "-C", "--chdir"}, arguments[i-1]) {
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

func (s *shell) transfer(program string, arguments []string) {
	valued := "tS"
	if program == "install" {
		valued += "mog"
	}
	parsed := parseArguments(arguments, valued, "target-directory", "suffix")
	sources := parsed.operands
	target := parsed.options["t"] + parsed.options["target-directory"]
	intoFolder := target != ""
	if !intoFolder {
		if len(sources) < 2 {
			return
		}
		sources, target = sources[:len(sources)-1], last(sources)
		info, err := os.Stat(s.path(target))
		if program == "ln" && parsed.has("n", "h", "no-dereference") && !namesTarget(target) {
			info, err = os.Lstat(s.path(target))
		}
		intoFolder = !parsed.has("T", "no-target-directory") &&
			(err == nil && info.IsDir() || len(sources) > 1 || strings.HasSuffix(target, "/"))
	}
	for _, source := range sources {
		if program == "mv" {
			s.replaces(source)
			s.removes(source)
		}
		destination := target
		if intoFolder {
			destination += "/" + filepath.Base(source)
		}
		if program != "cp" {
			s.replaces(destination)
			continue
		}
		s.writes(destination)
		if parsed.has("r", "R", "a", "recursive", "archive") && !parsed.has("n", "no-clobber") {
			s.copiesOver(folderCopy{from: s.path(source), to: s.path(destination)})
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

// actOf reads a baton command, which a subagent's shell runs with its agent's rights.
func actOf(parsed argumentList) proto.Act {
	if len(parsed.operands) == 0 || parsed.has("h", "help") {
		return ""
	} else if parsed.operands[0] == "send" && parsed.has("reply-to") {
		return proto.ActReply
	}
	return map[string]proto.Act{
		"inbox": proto.ActTakeMail, "ack": proto.ActTakeMail, "join": proto.ActRename, "accept": proto.ActAccept, "handover": proto.ActHandOver,
		"leave": proto.ActLeave, "drop": proto.ActDrop, "withdraw": proto.ActWithdraw, "stop": proto.ActStop,
	}[parsed.operands[0]]
}
