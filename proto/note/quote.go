package note

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/proto/display"
)

// contained keeps an author's text inside its section of the brief: headings
// sink below the brief's own, and a fence left open is escaped.
func contained(text string) string {
	lines := scan(display.Printable(text))
	rows := make([]string, len(lines))
	for i, l := range lines {
		rows[i] = l.text
		row := strings.TrimSpace(l.text)
		switch {
		case l.unclosed:
			at := strings.IndexAny(l.text, "`~")
			rows[i] = l.text[:max(at, 0)] + `\` + l.text[max(at, 0):]
		case posesAsBaton().MatchString(l.text):
			rows[i] = quoteMark + l.text
		case l.code:
		case l.heading == 1 || l.heading == 2, l.comment && strings.HasPrefix(row, "#"):
			rows[i] = strings.Replace(l.text, "#", "###", 1)
		case i > 0 && row != "" && !lines[i-1].blank() && (strings.Trim(row, "=") == "" || strings.Trim(row, "-") == ""):
			rows[i] = "\n" + l.text
		}
	}
	return strings.Join(rows, "\n")
}

// quoteMark begins a line that is its author's text, however it looks.
const quoteMark = "│ "

// posesAsBaton matches the start of a carried item, of a frame of mail, or of a hook's own words.
var posesAsBaton = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[^\pL┌└]*(?:c\d+\W+from\b|baton:|[┌└] ?(?:info|request|reply|notice|answer))`)
})

// asItem keeps an item's later lines inside it, so that none can pass for the next
// item or for the brief's own words. Lines that are indented already stay as they are.
func asItem(text string) string {
	rows := strings.Split(display.Printable(text), "\n")
	if !slices.ContainsFunc(rows[1:], func(row string) bool {
		return row != "" && !strings.HasPrefix(row, "  ") && row[0] != '\t' || posesAsBaton().MatchString(row)
	}) {
		return contained(text)
	}
	return strings.Join(rows, "\n  "+quoteMark)
}
