package setup

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Outcome is what became of one step.
type Outcome string

// The outcomes. In a dry run they say what would happen.
const (
	Written   Outcome = "written"
	Unchanged Outcome = "unchanged"
	Removed   Outcome = "removed"
	// Kept is a user-level entry that another project still uses.
	Kept     Outcome = "kept"
	Declined Outcome = "declined"
)

// Change is one line of a Report.
type Change struct {
	What    string  `json:"what"`
	File    string  `json:"file"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Hint    string  `json:"hint,omitempty"`
}

// Report says what Install or Remove did, and what is left to the user.
type Report struct {
	DryRun  bool               `json:"dry_run"`
	Clients []proto.ClientKind `json:"clients"`
	Changes []Change           `json:"changes"`
	Notes   []string           `json:"notes,omitempty"`
	Next    []string           `json:"next,omitempty"`
	// Worktrees and SavedRefs are the work that a removal leaves in place.
	Worktrees []string `json:"worktrees,omitempty"`
	SavedRefs []string `json:"saved_refs,omitempty"`
}

func newReport(dryRun bool) Report {
	return Report{DryRun: dryRun, Clients: []proto.ClientKind{}, Changes: []Change{}}
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) add(s install.Step, outcome Outcome, err error) {
	change := Change{What: s.What, File: s.File, Outcome: outcome}
	if err != nil {
		cause := proto.AsError(err)
		change.Outcome, change.Reason, change.Hint = Declined, cause.Message, cause.Hint
	}
	r.Changes = append(r.Changes, change)
}

// Err is the first step that was declined, if any was.
func (r Report) Err() error {
	for _, change := range r.Changes {
		if change.Outcome == Declined {
			return &proto.Error{Code: proto.CodeFailed, Message: change.File + " was left as it is: " + change.Reason, Hint: change.Hint}
		}
	}
	return nil
}

// String words the report for a person.
func (r Report) String() string {
	var text strings.Builder
	if r.DryRun {
		text.WriteString("A dry run: nothing was changed. This is what would happen.\n\n")
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, change := range r.Changes {
		place := change.File
		if change.Reason != "" {
			place += " (" + change.Reason + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", change.Outcome, change.What, place)
	}
	_ = table.Flush()
	list := func(title, bullet string, lines []string) {
		if len(lines) > 0 {
			text.WriteString("\n" + title + bullet + strings.Join(lines, "\n"+bullet) + "\n")
		}
	}
	list("", "", r.Notes)
	list("Worktrees that remain (git worktree remove PATH):\n", "  ", r.Worktrees)
	list("Saved work that remains (git update-ref -d REF):\n", "  ", r.SavedRefs)
	list("Next:\n", "  ", r.Next)
	return display.Printable(strings.TrimSpace(text.String()))
}
