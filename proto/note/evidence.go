package note

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// facts spells one side of the evidence, a line for each fact.
type facts func(proto.Evidence) []string

// code puts a name in backticks that it cannot close, on one line.
func code(name string) string {
	name = strings.ReplaceAll(display.Printable(name), "\n", `\n`)
	if run := longestRun(name, '`'); run > 0 {
		ticks := strings.Repeat("`", run+1)
		return ticks + " " + name + " " + ticks
	}
	return "`" + name + "`"
}

func codeList[S ~string](names []S) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = code(string(name))
	}
	return strings.Join(quoted, ", ")
}

func oneLine(text string) string { return display.OneLine(text, proto.MaxLineBytes) }

func short(id proto.CommitID) string { return string(id[:min(len(id), 12)]) }

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }

func bullets(rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	return "- " + strings.Join(rows, "\n- ")
}

func positionFacts(e proto.Evidence) []string {
	branch, head := "A detached head", "with no commit yet"
	if e.Branch != "" {
		branch = "Branch " + code(e.Branch)
	}
	if e.Head != "" {
		head = "at " + code(short(e.Head))
	}
	rows := []string{fmt.Sprintf("%s %s, as of %s", branch, head, stamp(e.At))}
	if e.Operation != "" {
		rows = append(rows, "A "+oneLine(e.Operation)+" is under way")
	}
	if e.Unpushed > 0 {
		rows = append(rows, display.Count(e.Unpushed, "commit")+" not pushed")
	}
	return rows
}

func commitFacts(e proto.Evidence) []string {
	var rows []string
	for _, commit := range e.Commits {
		rows = append(rows, "Commit "+code(short(commit.ID))+" "+display.OneLine(commit.Subject, 200))
	}
	return rows
}

func changeFacts(e proto.Evidence) []string {
	var rows []string
	add := func(state string, files []string) {
		if len(files) > 0 {
			rows = append(rows, state+": "+codeList(files))
		}
	}
	add("In conflict", e.Conflicted)
	add("Staged", e.Staged)
	add("Changed, not staged", e.Unstaged)
	add("Untracked", e.Untracked)
	add("Committed", e.Committed)
	if !e.Dirty() && len(e.Warnings) == 0 {
		rows = append(rows, "Nothing uncommitted")
	}
	if e.Omitted > 0 {
		rows = append(rows, fmt.Sprintf("%d more left off these lists", e.Omitted))
	}
	return rows
}

const mostSymbols = 6

func impactFacts(e proto.Evidence) []string {
	var rows []string
	// A long row of them says no more than the list of files.
	if len(e.Symbols) > 0 && len(e.Symbols) <= mostSymbols {
		rows = append(rows, "Symbols touched: "+codeList(e.Symbols))
	}
	for _, overlap := range e.Overlaps {
		row := "Also changed in " + code(overlap.Worktree)
		if overlap.Agent != "" {
			row += " by " + oneLine(string(overlap.Agent))
		}
		row += ": " + codeList(overlap.Files)
		if len(overlap.Conflicts) > 0 {
			row += "; a merge would conflict in " + codeList(overlap.Conflicts)
		}
		rows = append(rows, row)
	}
	return rows
}

func machineFacts(e proto.Evidence) []string {
	var rows []string
	if e.OS != "" {
		rows = append(rows, "OS: "+oneLine(e.OS))
	}
	if len(e.Project) > 0 {
		rows = append(rows, "Project type: "+oneLine(strings.Join(e.Project, ", ")))
	}
	return rows
}

// describeEvidence spells all the evidence, then the commands that re-check it.
func describeEvidence(e proto.Evidence, now time.Time) string {
	rows := slices.Concat(positionFacts(e), changeFacts(e), commitFacts(e), impactFacts(e))
	for _, warning := range e.Warnings {
		rows = append(rows, "Warning: "+oneLine(warning))
	}
	commands := []string{"git status --short --branch"}
	if e.Since != "" {
		commands = append(commands, "git log --oneline "+short(e.Since)+"..HEAD")
	}
	if e.Head != "" {
		commands = append(commands, "git diff --stat "+short(e.Head))
	}
	if e.Unpushed > 0 {
		commands = append(commands, "git log --oneline HEAD --not --remotes")
	}
	gathered := "Gathered by Baton " + display.Ago(e.At, now)
	if e.Worktree != "" {
		gathered += " in " + code(e.Worktree)
	}
	return joinBlocks([]string{gathered + ".", bullets(rows), "Re-check it with " + codeList(commands) + "."})
}

func describeSaved(saved proto.SavedWork) []string {
	var rows []string
	if saved.Ref != "" {
		rows = append(rows, "Uncommitted work was saved. If the worktree no longer has it: "+code("baton saved restore "+display.ShellWord(saved.Ref)))
	}
	for _, skipped := range saved.Skipped {
		rows = append(rows, "Not saved: "+code(skipped.Path)+" ("+oneLine(skipped.Reason)+")")
	}
	return rows
}

func describeDrift(drift *proto.Drift) string {
	if drift == nil {
		return ""
	}
	if drift.Unknown != "" {
		return "The repository could not be compared with the note: " + oneLine(drift.Unknown)
	}
	var rows []string
	if drift.Rewritten {
		rows = append(rows, "History was rewritten: the note's commit is no ancestor of the present one")
	}
	if drift.Branch != "" {
		rows = append(rows, "The branch is now "+code(drift.Branch))
	}
	if drift.Commits > 0 {
		rows = append(rows, display.Count(drift.Commits, "commit")+" since")
	}
	if len(drift.Changed) > 0 {
		rows = append(rows, codeList(drift.Changed)+" changed")
	}
	return bullets(rows)
}

// Undelivered warns of the work that is neither committed nor pushed.
func Undelivered(evidence *proto.Evidence) []string {
	if evidence == nil {
		return nil
	}
	var warnings []string
	if changed := evidence.Changed(); len(changed) > 0 {
		warnings = append(warnings, "There is uncommitted work in "+display.List(changed)+".")
	}
	if evidence.Unpushed > 0 {
		warnings = append(warnings, fmt.Sprintf("Unpushed: %s.", display.Count(evidence.Unpushed, "commit")))
	}
	return append(warnings, evidence.Warnings...)
}
