package render

import (
	"fmt"
	"slices"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// NewWorktreeReply says where the worktree is, and how to get there.
func NewWorktreeReply(reply proto.NewWorktreeReply) string {
	var out text
	if reply.Existed {
		out.addf("The worktree %s already exists, on branch %s.", reply.Path, reply.Branch)
	} else {
		out.addf("Made the worktree %s on branch %s.", reply.Path, reply.Branch)
	}
	if len(reply.Copied) > 0 {
		out.addf("Copied %s.", display.List(reply.Copied))
	}
	if reply.Writer != "" {
		out.addf("%s is its writer.", reply.Writer)
	}
	out.add(Ports(reply.Port))
	out.addf("Work there:  cd %s", display.ShellWord(reply.Path))
	return out.String()
}

// WorktreesReply lists the worktrees with their writers.
func WorktreesReply(reply proto.WorktreesReply) string {
	if len(reply.Worktrees) == 0 {
		return "No worktrees."
	}
	return worktreeTable(reply.Worktrees)
}

func worktreeTable(trees []proto.Worktree) string {
	heading := []string{"WORKTREE", "WRITER"}
	if slices.ContainsFunc(trees, func(tree proto.Worktree) bool { return tree.Branch != "" }) {
		heading = append(heading, "BRANCH")
	}
	var rows [][]string
	for _, tree := range trees {
		rows = append(rows, []string{tree.Path, string(tree.Writer), tree.Branch}[:len(heading)])
	}
	return Table(heading, rows)
}

// PruneReply says what went, and why the rest stayed.
func PruneReply(reply proto.PruneReply) string { return pruned("Removed", reply) }

// PrunePlan is PruneReply for a dry run.
func PrunePlan(reply proto.PruneReply) string { return pruned("Would remove", reply) }

func pruned(verb string, reply proto.PruneReply) string {
	var out text
	for _, removed := range reply.Removed {
		out.addf("%s %s", verb, removed)
	}
	for _, kept := range reply.Kept {
		out.addf("Kept %s: %s", kept.Path, kept.Reason)
	}
	if len(out) == 0 {
		return "Nothing to remove."
	}
	return out.String()
}

// Ports names a worktree's own, given the first. It is empty for 0.
func Ports(first int) string {
	if first == 0 {
		return ""
	}
	return fmt.Sprintf("The ports %d to %d are this worktree's own (BATON_PORT is the first). Run its servers on those.", first, first+proto.PortsEach-1)
}
