package note

import (
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Format names one of the published conventions for a note.
type Format string

// Formats lists the conventions that Template writes, the default first.
func Formats() []Format {
	var formats []Format
	for _, c := range conventions() {
		formats = append(formats, c.format)
	}
	return formats
}

const (
	// observedSuffix ends each line of evidence in a template, which tells it
	// from what the author has written.
	observedSuffix = " (seen by Baton)"
	outrankNotice  = "The docs outrank this note: where they disagree, believe the docs and the repository."
)

func isObserved(row string) bool {
	return strings.HasSuffix(strings.TrimRight(row, " "), observedSuffix)
}

// field is a section of a template.
type field struct {
	title  string
	prompt string
	facts  []facts
}

type convention struct {
	format Format
	fields []field
}

func conventions() []convention {
	ask := func(title, prompt string, facts ...facts) field { return field{title, prompt, facts} }
	const (
		goal        = "the goal, in the words it was given in"
		step        = "one action, and the file or command that it starts with"
		flight      = "each unfinished file, and the state it is in"
		decisions   = "each decision, and why it was made"
		questions   = "each open question, word for word"
		constraints = "each rule that still binds, word for word"
		traps       = "what would cost the next reader time"
	)
	unverified := ask("What was not verified", "what you assumed or did not run")
	return []convention{
		{"package", []field{
			ask("Goal", goal),
			ask("State", "what is finished and true now", positionFacts, commitFacts),
			ask("In-flight", flight, changeFacts),
			ask("Next step", step),
			ask("Open work", "what is left after that step"),
			ask("Decisions", decisions),
			ask("Open questions", questions),
			ask("Active constraints", constraints),
			unverified,
		}},
		{"aura", []field{
			ask("Goal", goal),
			ask("Done", "what is finished, with its commits", positionFacts, commitFacts),
			ask("In flight", flight, changeFacts, impactFacts),
			ask("Decisions", decisions),
			ask("Traps", traps),
			ask("Open questions", questions),
			unverified,
			ask("Next step", step),
		}},
		{"agent-handover", []field{
			ask("Where things stand", "what is true now, and the commands that re-check it", commitFacts, changeFacts),
			ask("What is open", "each open item, the first one first"),
			ask("Who continues this", "who takes over, or that the work is finished"),
			unverified,
			ask("Delivery identity", "what was reviewed, gated, merged and deployed, or that it was not observed", positionFacts),
			ask("Where the reasoning lives", "the docs and commits that explain the decisions"),
			ask("Keeping this file honest", ""),
		}},
		{"kit", []field{
			ask("Goal", goal),
			ask("Current state", "what is true now", positionFacts, commitFacts),
			ask("Decisions", decisions),
			ask("Discarded approaches", "each approach that failed, and why"),
			ask("Files touched", flight, changeFacts),
			ask("Open loops", "what is left to do"),
			unverified,
			ask("Next action", step),
			ask("Watch-outs", traps),
		}},
		{"sessions", []field{
			ask("Current state", "what is true now", positionFacts),
			ask("Next step", step),
			ask("Task specification", goal),
			ask("Important files", "each file that matters, and its role", changeFacts),
			ask("System architecture", "the parts, and how they fit", machineFacts),
			ask("Workflow", "the commands that build and test it"),
			ask("Errors and corrections", "what failed and must not be retried"),
			ask("Learnings", traps),
			ask("Key results", "the results, exactly as they came out"),
			unverified,
			ask("Worklog", "what was done, in order", commitFacts),
		}},
	}
}

// Template returns a note to fill in, with what evidence shows already in it.
// Evidence may be nil, and the empty format is the default one. Check refuses
// the template until some of it is filled in.
func Template(format Format, evidence *proto.Evidence) (string, error) {
	var names []string
	for _, c := range conventions() {
		if format == "" || strings.EqualFold(string(format), string(c.format)) {
			return c.template(evidence), nil
		}
		names = append(names, string(c.format))
	}
	return "", proto.Errorf(proto.CodeInvalid, "there is no note format %q", format).WithHint("Use one of: %s.", strings.Join(names, ", "))
}

func (c convention) template(evidence *proto.Evidence) string {
	blocks := []string{"# Handover"}
	for _, f := range c.fields {
		text := outrankNotice
		if f.prompt != "" {
			text = "[fill in: " + f.prompt + "]"
		}
		var rows []string
		if evidence != nil {
			for _, facts := range f.facts {
				for _, fact := range facts(*evidence) {
					rows = append(rows, "- "+fact+observedSuffix)
				}
			}
		}
		blocks = append(blocks, "## "+f.title, text, strings.Join(rows, "\n"))
	}
	return display.Printable(joinBlocks(blocks)) + "\n"
}
