package note

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func isCarried(meaning proto.Meaning) bool {
	switch meaning {
	case proto.MeaningGoal, proto.MeaningConstraints, proto.MeaningDecisions, proto.MeaningRejected:
		return true
	default:
		return false
	}
}

// Carried returns what goes down the chain of generations, word for word: the
// goal, then each constraint, decision and rejected approach. A rule is a constraint
// wherever it stands. Only Meaning and Text are set.
func (d Document) Carried() []proto.Carried {
	var goals []string
	var carried []proto.Carried
	seen := map[proto.Carried]bool{}
	carry := func(meaning proto.Meaning, text string) {
		if one := (proto.Carried{Meaning: meaning, Text: text}); !seen[one] {
			carried, seen[one] = append(carried, one), true
		}
	}
	for _, section := range d.Sections {
		if section.Meaning == proto.MeaningGoal {
			if goal := filledText(section.Text); !isNothing(goal) {
				goals = append(goals, goal)
			}
		} else if isCarried(section.Meaning) {
			for _, it := range itemsOf(section) {
				carry(section.Meaning, it.text)
			}
		} else {
			for _, rule := range rulesOf(section) {
				carry(proto.MeaningConstraints, rule)
			}
		}
	}
	if goals == nil {
		return carried
	}
	return slices.Insert(carried, 0, proto.Carried{Meaning: proto.MeaningGoal, Text: joinBlocks(goals)})
}

// item is one entry of a section.
type item struct {
	text string
	// first is its first line as the note has it.
	first string
	// header is the head of the table that it is a row of.
	header string
}

// itemsOf returns a section's entries, each able to stand without its title.
func itemsOf(section proto.Section) []item {
	items := splitItems(filledText(section.Text), section.Meaning == proto.MeaningConstraints)
	items = slices.DeleteFunc(items, func(it item) bool {
		return isNothing(it.text) || strings.HasPrefix(it.text, "~~") && isFinished(it.text)
	})
	wordy := meaningOfTitle(section.Title).extra >= 3
	switch {
	case wordy && section.Text == "":
		return []item{{text: section.Title, first: section.Title}}
	case wordy && len(items) == 1, section.Meaning == proto.MeaningConstraints && forbids(section.Title):
		// "Don't: change the rounding" must not become "change the rounding".
		for i := range items {
			items[i].text = display.OneLine(section.Title, maxTitleBytes) + ": " + items[i].text
		}
	}
	return items
}

// splitItems cuts a text at its outermost list items, table rows, paragraphs and
// sub-headings, and with bySentence at lines that begin a sentence. What a
// sub-heading or a line ending in a colon introduces stays with it.
func splitItems(text string, bySentence bool) []item {
	lines := scan(text)
	margin := commonIndent(lines)
	var items []item
	var rows []string
	var header string
	// level is that of the heading which began the item; led is set if a colon did.
	level, led, listed := 0, false, false
	flush := func() {
		if whole := trimRules(strings.Join(rows, "\n")); whole != "" {
			first, _, _ := strings.Cut(whole, "\n")
			bare, _ := cutBullet(whole)
			if level > 0 {
				bare = strings.TrimLeft(bare, "# ")
			}
			items = append(items, item{text: bare, first: first, header: header})
		}
		rows, level, led, listed = nil, 0, false, false
	}
	for i, l := range lines {
		row := strings.TrimSpace(l.text)
		_, bullet := cutBullet(row)
		apart := i > 0 && lines[i-1].blank()
		switch {
		case l.code, l.blank():
		case l.heading > 0 && (level == 0 || l.heading <= level):
			flush()
			level, header = l.heading, ""
		case level > 0, indentOf(l.text) > margin+1:
		case isTableRule(row):
			continue
		case i+1 < len(lines) && isTableRule(lines[i+1].text):
			flush()
			header = row
			continue
		case led && (bullet || !listed), isReason(row):
			listed = listed || bullet
		case bullet, apart, strings.HasPrefix(row, "|"), bySentence && i > 0 && beginsSentence(lines[i-1].text, row), rows == nil:
			flush()
			led = !bullet && (strings.HasSuffix(strings.TrimRight(row, "*_"), ":") || strings.HasSuffix(row, "："))
			if !strings.HasPrefix(row, "|") {
				header = ""
			}
		}
		rows = append(rows, l.text)
	}
	flush()
	return items
}

func isReason(row string) bool {
	row, _ = cutBullet(row)
	head, _, ok := cutSeparator(row)
	return ok && slices.Contains([]string{"why", "reason", "rationale", "because"}, fold(head, ""))
}

func beginsSentence(previous, row string) bool {
	first, _ := utf8.DecodeRuneInString(row)
	return strings.HasSuffix(previous, "。") || strings.HasSuffix(previous, ".") && unicode.IsUpper(first)
}
