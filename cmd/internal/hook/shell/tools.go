package shell

import (
	"archive/zip"
	"cmp"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/worktree/git"
)

// formatter is a program that rewrites source files. Each field is a list of words.
type formatter struct {
	// One of needs must be among the arguments, if there are any, and none of reads.
	needs, reads string
	// valued are the options that take a word, and verbs the words before the files.
	valued, verbs string
	// extensions are those that it looks for in a folder.
	extensions string
	// here means that with no file it takes the current folder.
	here bool
}

const webFiles = ".js .jsx .mjs .cjs .ts .tsx .json .css .scss .html .vue .md .yaml .yml"

var formatters = map[string]formatter{
	"gofmt":        {needs: "-w", valued: "-r", extensions: ".go"},
	"gofumpt":      {needs: "-w", extensions: ".go"},
	"goimports":    {needs: "-w", valued: "-local", extensions: ".go"},
	"go":           {needs: "fmt fix", reads: "-n -diff", verbs: "fmt fix", extensions: ".go", here: true},
	"rustfmt":      {reads: "--check", valued: "--edition --config --config-path", extensions: ".rs"},
	"cargo":        {needs: "fmt fix", reads: "--check", valued: "-p --package", verbs: "fmt fix", extensions: ".rs", here: true},
	"black":        {reads: "--check --diff", valued: "-l --line-length --config -t", extensions: ".py"},
	"isort":        {reads: "--check --check-only -c --diff", valued: "--profile", extensions: ".py"},
	"ruff":         {needs: "format --fix", reads: "--check --diff", valued: "--config --select --ignore --line-length", verbs: "format check", extensions: ".py", here: true},
	"autopep8":     {needs: "-i --in-place", extensions: ".py"},
	"yapf":         {needs: "-i --in-place", valued: "--style", extensions: ".py"},
	"prettier":     {needs: "-w --write", valued: "--config --parser --ignore-path", extensions: webFiles},
	"eslint":       {needs: "--fix", valued: "-c --config --ext", extensions: ".js .jsx .mjs .cjs .ts .tsx .vue", here: true},
	"biome":        {needs: "--write --fix", verbs: "format check lint", extensions: webFiles, here: true},
	"clang-format": {needs: "-i", reads: "-n --dry-run", valued: "--style", extensions: ".c .h .cc .cpp .hpp"},
	"rubocop":      {needs: "-a -A --autocorrect --autocorrect-all", valued: "-c", extensions: ".rb", here: true},
	"shfmt":        {needs: "-w", valued: "-i -ln", extensions: ".sh"},
	"terraform":    {needs: "fmt", reads: "-check", verbs: "fmt", extensions: ".tf", here: true},
}

// tool notes what the usual programs that format, patch, unpack and download write.
func (s *shell) tool(program string, arguments []string, input string) {
	if f, ok := formatters[program]; ok {
		s.format(f, arguments)
		return
	}
	switch program {
	case "python", "python3", "uv", "poetry", "pnpm", "yarn", "bundle":
		if len(arguments) > 1 && slices.Contains([]string{"-m", "run", "exec"}, arguments[0]) {
			s.call(arguments[1:], input)
		}
	case "patch":
		s.patch(parseArguments(arguments, "pidorBFz", "strip", "input", "directory", "output"), input)
	case "awk", "gawk":
		if parsed := parseArguments(arguments, "ifvF", "include"); slices.Contains(parsed.all("i", "include"), "inplace") {
			s.inPlace(parsed)
		}
	case "ed", "ex":
		s.writes(parseArguments(arguments, "pc").operands...)
	case "chmod":
		if operands := parseArguments(arguments, "").operands; len(operands) > 0 {
			s.writes(operands[min(1, len(operands)-1):]...)
		}
	case "gzip", "gunzip", "xz", "bzip2":
		if parsed := parseArguments(arguments, "S"); !parsed.has("c", "stdout", "t", "test", "l", "list", "k", "keep") {
			s.writes(parsed.operands...)
		}
	case "sort":
		s.writes(parseArguments(arguments, "oktST", "output").all("o", "output")...)
	case "curl":
		s.writes(slices.DeleteFunc(parseArguments(arguments, "oHXduAem", "output").all("o", "output"), isDash)...)
	case "wget":
		s.writes(slices.DeleteFunc(parseArguments(arguments, "OoP", "output-document").all("O", "output-document"), isDash)...)
	case "tar":
		s.tar(arguments)
	case "unzip":
		s.unzip(parseArguments(arguments, "d"))
	}
}

func isDash(word string) bool { return word == "-" }

func (s *shell) format(f formatter, arguments []string) {
	among := func(list string) func(string) bool {
		return func(word string) bool { return slices.Contains(strings.Fields(list), word) }
	}
	if f.needs != "" && !slices.ContainsFunc(arguments, among(f.needs)) || slices.ContainsFunc(arguments, among(f.reads+" --help --version")) {
		return
	}
	var targets []string
	for i, word := range arguments {
		if !strings.HasPrefix(word, "-") && !among(f.verbs)(word) && (i == 0 || !among(f.valued)(arguments[i-1])) {
			targets = append(targets, strings.TrimSuffix(word, "/..."))
		}
	}
	if len(targets) == 0 && f.here {
		targets = []string{"."}
	}
	for _, target := range targets {
		switch info, err := os.Stat(s.path(target)); {
		case err == nil && !info.IsDir():
			s.writes(target)
		case s.dir != unknown && (err == nil || strings.Contains(target, "*")):
			// It expands a pattern in quotes by itself.
			files := git.Files(s.ctx, s.dir, strings.ReplaceAll(target, "**/", "*"))
			s.writes(slices.DeleteFunc(files, func(file string) bool { return !among(f.extensions)(filepath.Ext(file)) })...)
		}
	}
}

func (s *shell) patch(parsed argumentList, input string) {
	if parsed.has("dry-run", "check", "C") {
		return
	}
	in := s.subshell()
	for _, dir := range parsed.all("d", "directory") {
		in.enter(dir)
	}
	if named := slices.Concat(parsed.all("o", "output"), parsed.operands); len(named) > 0 {
		in.writes(named[0])
		return
	}
	strip, err := strconv.Atoi(last(parsed.all("p", "strip")))
	if err != nil {
		strip = math.MaxInt
	}
	in.writes(diffPaths(input+in.content(last(parsed.all("i", "input"))), strip)...)
}

// diffPaths lists the files of a unified diff, less so many leading folders.
func diffPaths(diff string, strip int) (paths []string) {
	previous := ""
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		names, folders := []string(nil), strip
		if old, ok := strings.CutPrefix(previous, "--- "); ok && strings.HasPrefix(line, "+++ ") {
			names = []string{old, line[len("+++ "):]}
		} else if words := strings.SplitN(line, " ", 3); len(words) == 3 && (words[0] == "rename" && words[1] == "from" || (words[0] == "rename" || words[0] == "copy") && words[1] == "to") {
			names, folders = words[2:], 0
		}
		for _, name := range names {
			name, _, _ = strings.Cut(name, "\t")
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			if parts := strings.Split(name, "/"); name != os.DevNull {
				paths = append(paths, strings.Join(parts[min(folders, len(parts)-1):], "/"))
			}
		}
		previous = line
	}
	return paths
}

// tar has the program itself list what it would unpack.
func (s *shell) tar(arguments []string) {
	if len(arguments) > 0 && !strings.HasPrefix(arguments[0], "-") {
		arguments = append([]string{"-" + strings.ReplaceAll(arguments[0], "f", "") + "f"}, arguments[1:]...)
	}
	parsed := parseArguments(arguments, "fC", "file", "directory", "strip-components")
	archive := s.path(last(parsed.all("f", "file")))
	if parsed.has("c", "create") {
		s.writes(slices.DeleteFunc(parsed.all("f", "file"), isDash)...)
	}
	if !parsed.has("x", "extract") || parsed.has("O", "to-stdout") || archive == unknown {
		return
	}
	strip, _ := strconv.Atoi(last(parsed.all("strip-components")))
	listing, _ := exec.CommandContext(s.ctx, "tar", append([]string{"-tf", archive, "--"}, parsed.operands...)...).Output()
	for _, name := range linesOf(string(listing)) {
		if parts := strings.Split(name, "/"); !strings.HasSuffix(name, "/") && len(parts) > strip {
			s.writes(cmp.Or(last(parsed.all("C", "directory")), ".") + "/" + strings.Join(parts[strip:], "/"))
		}
	}
}

func (s *shell) unzip(parsed argumentList) {
	if len(parsed.operands) == 0 || parsed.has("l", "t", "p", "c", "v", "Z") {
		return
	}
	archive, err := zip.OpenReader(s.path(parsed.operands[0]))
	if err != nil {
		return
	}
	defer archive.Close()
	for _, file := range archive.File {
		if !file.FileInfo().IsDir() && (len(parsed.operands) == 1 || slices.Contains(parsed.operands[1:], file.Name)) {
			s.writes(cmp.Or(last(parsed.all("d")), ".") + "/" + file.Name)
		}
	}
}
