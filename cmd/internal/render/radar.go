package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const radarFiles = 20

// Radar lists each worktree's changes, and then where they meet.
func Radar(radar proto.Radar) string {
	var out text
	pairs := slices.Clone(radar.Pairs)
	slices.SortStableFunc(pairs, func(a, b proto.RadarPair) int { return cmp.Compare(min(len(b.Conflicts), 1), min(len(a.Conflicts), 1)) })
	for _, tree := range radar.Worktrees {
		out.paragraph(radarTree(tree, radar.Base))
	}
	var findings text
	for _, pair := range pairs {
		both := treeName(pair.Worktrees[0]) + " and " + treeName(pair.Worktrees[1])
		switch {
		case pair.Fault != "":
			findings.addf("Overlap: %s have both changed %s. A merge could not be tried: %s", both, display.List(pair.Files), pair.Fault)
		case len(pair.Conflicts) > 0:
			findings.addf("Conflict: %s would conflict in %s.", both, display.List(pair.Conflicts))
		default:
			findings.addf("Overlap: %s have both changed %s, and would merge cleanly.", both, display.List(pair.Files))
		}
	}
	for _, trespass := range radar.Trespasses {
		findings.addf("Hard zone: %s has changed %s, inside %s's claim on %s.",
			treeName(trespass.Worktree), trespass.Path, trespass.Claim.Agent, trespass.Claim.Zone)
	}
	out.paragraph(cmp.Or(findings.String(), "No two worktrees have changed the same file."))
	return out.String()
}

func radarTree(tree proto.RadarTree, base string) string {
	var out text
	out.addf("%s  (%s, on %s)", tree.Path, cmp.Or(string(tree.Writer), "no writer"), cmp.Or(tree.Branch, "a detached head"))
	if tree.Fault != "" {
		out.addf("  cannot be read: %s", tree.Fault)
		return out.String()
	}
	out.addf("  %d ahead of %s, %d behind, %s changed", tree.Ahead, base, tree.Behind, display.Count(len(tree.Files)+tree.Omitted, "file"))
	for _, file := range tree.Files[:min(len(tree.Files), radarFiles)] {
		state := "committed"
		if file.Uncommitted {
			state = "uncommitted"
		}
		out.add(strings.TrimRight(line(fmt.Sprintf("  %-11s  %s  %s", state, file.Path, display.List(file.Symbols))), " "))
	}
	if more := len(tree.Files) + tree.Omitted - radarFiles; more > 0 {
		out.addf("  and %d more", more)
	}
	return out.String()
}

func treeName(tree proto.Worktree) string { return cmp.Or(string(tree.Writer), tree.Path) }
