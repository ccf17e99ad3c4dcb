package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// git notes what a git command does. It is called on a subshell, whose folder it changes.
func (s *shell) git(arguments []string, input string) {
	arguments, repository := s.gitOptions(arguments)
	if len(arguments) == 0 || s.dir == unknown || repository == unknown {
		return
	}
	verb, arguments := arguments[0], arguments[1:]
	parsed := parseArguments(arguments, "mF", "message")
	if parsed.has("help", "h", "dry-run") {
		return
	}
	switch verb {
	case "worktree":
		s.worktree(repository, parseArguments(arguments, "bB", "reason", "expire"))
	case "stash":
		s.stash(repository, parsed)
	case "clean":
		parsed = parseArguments(arguments, "e", "exclude")
		s.clean(parsed)
	default:
		for _, ref := range changedRefs(verb, arguments, input) {
			s.changesRef(repository, ref)
		}
	}
	if !changesTree(verb, parsed) {
		return
	}
	for _, dir := range []string{s.dir, repository} {
		if !slices.Contains(s.request.Trees, dir) {
			s.request.Trees = append(s.request.Trees, dir)
		}
	}
	switch {
	case verb == "mv":
		s.transfer("mv", arguments)
	case verb == "rm" && !parsed.has("cached"):
		s.replaces(parsed.operands...)
	case verb == "add" || verb == "stage":
		s.add(parsed)
	case verb == "commit":
		s.commit(parseArguments(arguments, "mFCct", "message", "file", "author", "date", "fixup", "squash", "trailer"))
	case verb == "apply" && !parsed.has("cached"):
		parsed = parseArguments(arguments, "p", "directory")
		for _, file := range parsed.operands {
			input += s.content(file)
		}
		strip, _ := strconv.Atoi(cmp.Or(last(parsed.all("p")), "1"))
		for _, path := range diffPaths(input, strip) {
			s.writes(filepath.Join(cmp.Or(s.tree().Root, s.dir), last(parsed.all("directory")), path))
		}
	case verb == "checkout" || verb == "restore":
		s.checksOut(verb, parseArguments(arguments, "sbB", "source"))
	}
}

// checksOut notes the files that get another commit's content. Going back to the
// head's or the index's only undoes a change, which is what a trespasser is asked to do.
func (s *shell) checksOut(verb string, parsed argumentList) {
	source, paths := last(parsed.all("s", "source")), parsed.operands
	if verb == "checkout" && len(paths) > 1 && git.CommitExists(s.ctx, s.dir, paths[0]) {
		source, paths = paths[0], paths[1:]
	}
	if source != "" && source != "HEAD" && len(paths) > 0 && !slices.ContainsFunc(append(paths, source), isUnknown) && (!parsed.has("S", "staged") || parsed.has("W", "worktree")) {
		s.writes(git.Differing(s.ctx, s.dir, source, paths)...)
	}
}

// pathspecs makes them absolute. One that is not known stands for the whole worktree.
func (s *shell) pathspecs(words []string, whole bool) (specs []string) {
	for _, word := range words {
		if whole = whole || isUnknown(word) || strings.HasPrefix(word, ":"); !whole {
			specs = append(specs, s.path(word))
		}
	}
	if whole {
		return []string{cmp.Or(s.tree().Root, s.dir)}
	}
	return specs
}

func (s *shell) add(parsed argumentList) {
	specs := s.pathspecs(parsed.operands, len(parsed.operands) == 0)
	if parsed.has("u", "update") {
		s.staging.Tracked = append(s.staging.Tracked, specs...)
	} else {
		s.staging.Added = append(s.staging.Added, specs...)
	}
}

func (s *shell) commit(parsed argumentList) {
	use := s.staging
	use.Dir = s.dir
	if len(parsed.operands) > 0 && !parsed.has("i", "include") {
		use = proto.CommitUse{Dir: s.dir, Only: true}
	}
	use.Tracked = slices.Concat(use.Tracked, s.pathspecs(parsed.operands, parsed.has("a", "all")))
	// Git refuses a pathspec in another worktree.
	outside := func(spec string) bool {
		tree, _ := project.Locate(spec)
		return tree.Root != s.tree().Root
	}
	use.Tracked, use.Added = slices.DeleteFunc(use.Tracked, outside), slices.DeleteFunc(slices.Clone(use.Added), outside)
	s.request.Commits = append(s.request.Commits, use)
}

// gitOptions reads what stands before the verb, and moves to the folder whose files
// git works on. Repository is a folder of the worktree whose index and head it uses.
func (s *shell) gitOptions(arguments []string) (rest []string, repository string) {
	gitDir, workTree := s.variables["GIT_DIR"], s.variables["GIT_WORK_TREE"]
	for len(arguments) > 1 && strings.HasPrefix(arguments[0], "-") {
		option, value, attached := strings.Cut(arguments[0], "=")
		arguments = arguments[1:]
		if !attached && slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree"}, option) {
			value, arguments = arguments[0], arguments[1:]
		}
		switch option {
		case "-C":
			s.dir = s.path(cmp.Or(value, "."))
		case "--git-dir":
			gitDir = value
		case "--work-tree":
			workTree = value
		}
	}
	repository = s.dir
	if gitDir != "" {
		if repository = s.path(gitDir); repository != unknown {
			repository = git.CheckoutOf(repository)
		}
	}
	if workTree != "" {
		s.dir = s.path(workTree)
	}
	return arguments, repository
}

func changesTree(verb string, parsed argumentList) bool {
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

// clean asks git what it would delete. With one -f it leaves every nested worktree alone.
func (s *shell) clean(parsed argumentList) {
	if len(parsed.all("f", "force")) < 2 || parsed.has("n") {
		return
	}
	clean := git.Clean{Folders: parsed.has("d"), IgnoredToo: parsed.has("x"), IgnoredOnly: parsed.has("X"), Pathspecs: parsed.operands}
	clean.Excludes = slices.DeleteFunc(parsed.all("e", "exclude"), isUnknown)
	if slices.ContainsFunc(clean.Pathspecs, isUnknown) {
		clean.Pathspecs = []string{"."}
	}
	paths, _ := git.WouldClean(s.ctx, s.dir, clean)
	if s.ctx.Err() != nil {
		// There was no time to find out, so every worktree in the folder counts.
		here, _ := project.Resolve(s.dir)
		for _, linked := range git.Linked(s.tree().CommonDir) {
			if strings.HasPrefix(linked.Root, here+"/") {
				paths = append(paths, linked.Root)
			}
		}
	}
	s.removes(paths...)
}

func (s *shell) worktree(repository string, parsed argumentList) {
	tree, err := project.Locate(repository)
	if err != nil || len(parsed.operands) == 0 {
		return
	}
	action, name := parsed.operands[0], ""
	if len(parsed.operands) > 1 {
		name = parsed.operands[1]
	}
	if action == "add" && name != "" {
		for _, branch := range parsed.all("B") {
			s.changesRef(repository, git.BranchPrefix+branch)
		}
		return
	}
	path, _ := project.Resolve(s.path(name))
	for _, linked := range git.Linked(tree.CommonDir) {
		// Git takes the end of a worktree's path for its name.
		named := name != "" && (linked.Root == path || strings.HasSuffix(linked.Root, "/"+name))
		switch {
		case named && (action == "remove" || action == "move"):
			s.removes(linked.Root)
			if linked.Missing() {
				s.removes(linked.GitDir)
			}
		case named && action == "unlock":
			s.removes(filepath.Join(linked.GitDir, "locked"))
		case action == "prune" && !parsed.has("n") && linked.Missing() && !linked.Locked():
			s.removes(linked.GitDir)
		}
	}
}
