// Package render words replies and errors as plain text, for the command line,
// the MCP server and the hooks alike. What it returns is safe to print and has no
// final newline. It does no I/O, reads no clock and decides nothing.
package render

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Error gives a failure's cause, and beneath it the remedy.
func Error(err error) string {
	failure := proto.AsError(err)
	var out text
	out.add(failure.Message)
	out.add(failure.Hint)
	return out.String()
}

// ToolHint names, on a line of its own, the call of Baton's tools that meets a refusal. It may be empty.
func ToolHint(err error) string {
	const lead = "\nWith the baton tools: "
	switch refusal := proto.AsError(err); {
	case refusal.Code == proto.CodeClaimed && len(refusal.Conflicts) > 0:
		blocker := refusal.Conflicts[0]
		return fmt.Sprintf(`%sclaim {"zones": [%q], "mode": "hard", "wait": "10m"}, or send {"to": %q, "request": true, "text": "..."}`, lead, line(string(blocker.Zone)), blocker.Claim.Agent)
	case refusal.Code == proto.CodeNotWriter:
		return lead + `worktree {"action": "new"}, then edit at the path that it returns`
	case refusal.Code == proto.CodeNotAccepted:
		return lead + `brief {}, then brief {"accept": "<the situation in one line>"}`
	}
	return ""
}

// Table aligns rows beneath a heading. A cell cannot break its row, an empty one
// shows as a dash, and no rows give no table.
func Table(heading []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(heading, "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = line(cell); cells[i] == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	columns.Flush()
	return strings.TrimRight(out.String(), "\n")
}

// text collects the lines of a reply.
type text []string

func (t *text) add(block string) {
	if block = strings.TrimRight(block, "\n"); block != "" {
		*t = append(*t, block)
	}
}

// addf adds exactly one line, whatever its arguments hold.
func (t *text) addf(format string, args ...any) { t.add(line(fmt.Sprintf(format, args...))) }

// paragraph adds a block with a blank line above it.
func (t *text) paragraph(block string) {
	if block != "" && len(*t) > 0 {
		*t = append(*t, "")
	}
	t.add(block)
}

func (t *text) warn(warnings []string) {
	for _, warning := range warnings {
		t.add("Warning: " + warning)
	}
}

// quote adds someone else's words, marked so that they cannot pass for ours.
func (t *text) quote(words string) {
	for quoted := range strings.Lines(strings.TrimSpace(display.Printable(words))) {
		t.add(strings.TrimRight("  │ "+quoted, " \n"))
	}
}

func (t text) String() string { return display.Printable(strings.Join(t, "\n")) }

func line(words string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, display.Printable(words))
}

const summaryChars = 200

func summary(words string) string { return display.OneLine(words, summaryChars) }
