package shell

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// changedRefs lists the refs that a command deletes, renames or sets by force.
func changedRefs(verb string, arguments []string, input string) []string {
	var branches []string
	switch verb {
	case "checkout":
		branches = parseArguments(arguments, "bB").all("B")
	case "switch":
		branches = parseArguments(arguments, "cC", "force-create").all("C", "force-create")
	case "branch":
		branches = forcedBranches(parseArguments(arguments, "u"))
	case "update-ref":
		parsed := parseArguments(arguments, "m")
		refs := parsed.operands[:min(len(parsed.operands), 1)]
		for line := range strings.Lines(input) {
			if words := strings.Fields(line); len(words) > 1 && (words[0] == "update" || words[0] == "delete") {
				refs = append(refs, words[1])
			}
		}
		return refs
	case "push":
		// A push to "." changes this repository's own refs.
		if parsed := parseArguments(arguments, "o"); len(parsed.operands) > 1 && parsed.operands[0] == "." {
			for _, refspec := range parsed.operands[1:] {
				branches = append(branches, refspec[strings.LastIndex(refspec, ":")+1:])
			}
		}
	}
	for i, branch := range branches {
		if !strings.HasPrefix(branch, "refs/") {
			branches[i] = git.BranchPrefix + branch
		}
	}
	return branches
}

// forcedBranches passes over a plain -d, with which git itself keeps unmerged work.
func forcedBranches(parsed argumentList) []string {
	names, force := parsed.operands, parsed.has("f", "force")
	switch {
	case len(names) == 0 || parsed.has("r", "remotes"):
		return nil
	case parsed.has("D", "m", "M", "move"), force && parsed.has("d", "delete"):
		return names
	case parsed.has("C"), force && parsed.has("c", "copy"):
		return names[len(names)-1:]
	case force:
		return names[:1]
	}
	return nil
}

func (s *shell) changesRef(repository, ref string) {
	switch {
	case strings.Contains(ref, unknown):
	case ref == "refs/stash":
		s.request.Stashes = append(s.request.Stashes, proto.StashUse{Dir: repository, Action: proto.StashClear})
	default:
		s.request.Refs = append(s.request.Refs, proto.RefChange{Dir: repository, Ref: ref})
	}
}

func (s *shell) stash(repository string, parsed argumentList) {
	action, operands := "push", parsed.operands
	if len(operands) > 0 && slices.Contains([]string{"push", "save", "store", "create", "list", "show", "pop", "apply", "drop", "branch", "clear"}, operands[0]) {
		action, operands = operands[0], operands[1:]
	}
	use := proto.StashUse{Dir: repository, Action: proto.StashAction(action)}
	switch action {
	case "list", "show", "create":
		return
	case "store":
		use.Action = proto.StashPush
	case "save":
		use.Action, operands = proto.StashPush, nil
		fallthrough
	case "push":
		// A stash of nothing makes no entry, so a pop that follows it takes someone else's.
		if !s.ranOther && len(s.request.Changes)+len(s.request.Trees) == 0 && !parsed.has("a", "all") {
			if found, err := git.WouldStash(s.ctx, s.dir, parsed.has("u", "include-untracked"), operands); err == nil && !found {
				return
			}
		}
	case "branch":
		operands = operands[min(len(operands), 1):]
		fallthrough
	default:
		if use.Entry = last(operands); isUnknown(use.Entry) {
			return
		}
	}
	s.request.Stashes = append(s.request.Stashes, use)
}
