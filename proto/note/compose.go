package note

import (
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// topic is a meaning with the title that Baton gives it.
type topic struct {
	meaning proto.Meaning
	title   string
}

func topics() []topic {
	return []topic{
		{proto.MeaningNextStep, "Next step"},
		{proto.MeaningConstraints, "Constraints"},
		{proto.MeaningGoal, "Goal"},
		{proto.MeaningInFlight, "In flight"},
		{proto.MeaningNotVerified, "Not verified"},
		{proto.MeaningOpenQuestions, "Open questions"},
		{proto.MeaningOpenWork, "Open work"},
		{proto.MeaningDone, "Done"},
		{proto.MeaningDecisions, "Decisions"},
		{proto.MeaningRejected, "Rejected approaches"},
		{proto.MeaningTraps, "Traps"},
		{proto.MeaningFiles, "Files"},
		{proto.MeaningCommands, "Commands"},
		{proto.MeaningResults, "Results"},
		{proto.MeaningDelivery, "Delivery"},
		{proto.MeaningLinks, "Links"},
		{proto.MeaningWorklog, "Worklog"},
		{proto.MeaningOther, "Other"},
	}
}

// Compose writes a Markdown note from its parts. Parse reads it back to the same
// parts, less the blank space around each. It returns a *proto.Error for an
// unknown meaning and for a note that Parse would refuse.
func Compose(parts map[proto.Meaning]string) ([]byte, error) {
	var names []string
	for _, t := range topics() {
		names = append(names, string(t.meaning))
	}
	for _, meaning := range slices.Sorted(maps.Keys(parts)) {
		if !slices.Contains(names, string(meaning)) {
			return nil, proto.Errorf(proto.CodeInvalid, "a note has no part called %q", display.OneLine(string(meaning), 60)).
				WithHint("Use one of: %s.", strings.Join(names, ", "))
		}
	}
	var sections []string
	for _, t := range topics() {
		text, err := Decode([]byte("\n" + parts[t.meaning] + "\n"))
		if err != nil {
			return nil, proto.Errorf(proto.CodeInvalid, "the part %s holds binary data, not text", t.meaning).WithHint("Give it as plain text.")
		}
		if text = trimBlock(text); text == "" {
			continue
		}
		if !staysOneSection(t, text) {
			text = seal(text)
		}
		sections = append(sections, "## "+t.title+"\n\n"+text+"\n")
	}
	raw := []byte(strings.Join(sections, "\n"))
	if _, err := Parse(raw); err != nil {
		return nil, err
	}
	return raw, nil
}

// staysOneSection reports whether text can be written as it is, whatever the
// other parts hold. An open fence, comment or tag could be closed by one of them.
func staysOneSection(t topic, text string) bool {
	if len(text) > proto.MaxNoteBytes || strings.Contains(text, "<!--") || tagPattern().MatchString(text) {
		return false
	}
	source := "## " + t.title + "\n\n" + text + "\n\n## End\n"
	parts := read(source)
	return len(parts) == 2 && parts[0].Text == text && !slices.ContainsFunc(scan(source), func(l line) bool { return l.unclosed })
}

// sealWord marks a fence that holds a section's whole text and is no part of it.
const sealWord = "verbatim"

func seal(text string) string {
	fence := strings.Repeat("`", max(3, longestRun(text, '`')+1))
	return fence + sealWord + "\n" + text + "\n" + fence
}

func unseal(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	fence, sealed := strings.CutSuffix(first, sealWord)
	if !sealed || len(fence) < 3 || strings.Trim(fence, "`") != "" {
		return text
	}
	if inner, closed := strings.CutSuffix(rest, "\n"+fence); closed && longestRun(inner, '`') < len(fence) {
		return inner
	}
	return text
}

func longestRun(text string, c byte) int {
	longest, run := 0, 0
	for i := range len(text) {
		if run++; text[i] != c {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
