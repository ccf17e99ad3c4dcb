package note

import (
	"slices"
	"strings"
	"unicode"
)

// work returns what a section leaves to do.
func (p part) work() string {
	if isFinished(p.Title) || p.closedInTitle() {
		return ""
	}
	if p.Text == "" && p.sense.extra >= 2 && !p.sense.loose && !isPlaceholder(p.Title) {
		return p.Title
	}
	text := unfinished(p.Text)
	_, body, _ := strings.Cut(text, "\n")
	if isNothing(text) || p.titled && hasWord(body) && isNothing(body) {
		return ""
	}
	return text
}

// closedInTitle reports whether a title ends in a verdict, as "Next steps (done)" does.
func (p part) closedInTitle() bool {
	at := strings.LastIndexAny(p.Title, "(—–[")
	return at > 0 && isVerdict(fold(p.Title[at:], ""))
}

func isVerdict(word string) bool {
	return slices.Contains(strings.Fields(verdictWords), word)
}

// hasVerdict reports whether any word of a text says that something is finished.
func hasVerdict(text string) bool {
	words := fold(text, "")
	return slices.ContainsFunc(strings.Fields(words), isVerdict) && !forbids(words)
}

// unfinished removes comments, placeholders, and finished or deferred items with their details.
func unfinished(text string) string {
	var kept []string
	lines := scan(text)
	// A finished item reaches as far as its indent, and a finished heading as its level.
	indent, level := -1, 0
	// deferring lasts for the list that a label such as "Future ideas:" introduces, and putOff for such a heading.
	said, deferring, putOff := false, false, false
	for i, l := range lines {
		row, bullet := cutBullet(l.text)
		label, rest, labelled := strings.Cut(row, ":")
		deferring = deferring && l.heading == 0 && (bullet || l.blank() || indentOf(l.text) > 0)
		if l.heading > 0 && l.heading <= level {
			level, putOff = 0, false
		}
		open := l.prose() && strings.HasPrefix(row, "[ ]")
		if !l.blank() && indentOf(l.text) <= indent || open {
			indent = -1
		}
		switch {
		case l.comment, indent >= 0, level > 0 && !open, deferring, putOff:
		case l.code:
			kept, said = append(kept, l.text), said || !isFence(l.text) && hasWord(l.text)
		case l.heading > 0 && isDeferred(row):
			level, putOff = l.heading, true
		case labelled && len(strings.Fields(label)) <= 3 && classesAt(fold(label, "")).has(classDeferred):
			indent, deferring = indentOf(l.text), !bullet && !hasWord(rest)
		case isFinished(row) && l.heading > 0:
			level = l.heading
		case isFinished(row):
			indent = indentOf(l.text)
		case !isPlaceholder(l.text):
			header := i+1 < len(lines) && isTableRule(lines[i+1].text)
			bareTitle := l.heading > 0 && meaningOfTitle(l.text).extra == 0
			kept, said = append(kept, l.text), said || hasWord(row) && !header && !bareTitle
		}
	}
	if !said {
		return ""
	}
	return trimRules(strings.Join(kept, "\n"))
}

// trimRules removes the blank lines and rules around a text.
func trimRules(text string) string {
	rows := strings.Split(text, "\n")
	idle := func(row string) bool { return strings.TrimSpace(row) == "" || isRule(row) && !isFence(row) }
	for len(rows) > 0 && idle(rows[0]) {
		rows = rows[1:]
	}
	for len(rows) > 0 && idle(rows[len(rows)-1]) {
		rows = rows[:len(rows)-1]
	}
	return trimBlock(strings.Join(rows, "\n"))
}

func isCheckbox(row string) bool {
	return strings.HasPrefix(row, "[ ]") || strings.HasPrefix(row, "[x]") || strings.HasPrefix(row, "[X]")
}

// isFinished reports whether an item is ticked, or struck out with nothing new after it.
func isFinished(row string) bool {
	row, _ = cutBullet(strings.TrimLeft(row, "#* "))
	row = strings.TrimLeft(row, "* ")
	if isCheckbox(row) && row[1] != ' ' {
		return true
	}
	ticked := strings.HasPrefix(row, "✅") || strings.HasPrefix(row, "✓") || strings.HasPrefix(row, "✔")
	inner, struck := strings.CutPrefix(strings.TrimLeft(row, "✅✓✔\ufe0f* "), "~~")
	_, after, closed := strings.Cut(inner, "~~")
	if !struck || !closed {
		return isStamped(row)
	}
	verdict := strings.Fields(fold(after[:min(len(after), 60)], ""))
	return ticked || !strings.ContainsFunc(after, unicode.IsLetter) || strings.ContainsAny(after, "✅✓✔") ||
		strings.HasPrefix(strings.TrimLeft(after, "* "), "(") && strings.HasSuffix(strings.TrimRight(after, ". "), ")") ||
		slices.ContainsFunc(verdict, isVerdict)
}

// isStamped reports whether an item begins or ends with a tick and a verdict.
// A tick alone is not enough: some writers use it as a bullet.
func isStamped(row string) bool {
	before, after, ticked := strings.Cut(row, "✅")
	words := strings.Fields(fold(after[:min(len(after), maxTitleBytes)], ""))
	return ticked && len(words) > 0 && isVerdict(words[0]) && (len(words) == 1 || !hasWord(before) && strings.ContainsAny(after[:min(len(after), 16)], ":—"))
}

// says reports whether a line is the writer's own, and not finished.
func (l line) says() bool {
	return l.prose() && !l.blank() && !isObserved(l.text) && !isFinished(l.text)
}

// openItems returns the boxes, items and table rows that are marked as open.
func openItems(parts []part) string {
	var open []string
	for _, p := range parts {
		lines := scan(p.Text)
		// boxIndent is that of the box whose text may go on in the next line.
		boxIndent := -1
		for i, l := range lines {
			row, bullet := cutBullet(l.text)
			if bullet || l.blank() || indentOf(l.text) <= boxIndent {
				boxIndent = -1
			}
			header := i+1 < len(lines) && isTableRule(lines[i+1].text)
			switch {
			case !l.says():
			case hasOpenMark(row) && !isPlaceholder(row):
				open, boxIndent = append(open, strings.TrimSpace(l.text)), indentOf(l.text)
			case boxIndent >= 0:
				open = append(open, l.text[boxIndent:])
			case !header && isOpenRow(row):
				open = append(open, row)
			}
		}
	}
	return strings.Join(open, "\n")
}

func hasOpenMark(text string) bool {
	return slices.ContainsFunc([]string{"[ ]", "[~]", "☐", "⬜", "🔲", "⏳", "🚧", "🔜"}, func(sign string) bool { return strings.HasPrefix(text, sign) })
}

// isOpenRow reports whether a table row has a status such as "not started".
func isOpenRow(row string) bool {
	cells, ok := strings.CutPrefix(row, "|")
	if !ok || isPlaceholder(row) {
		return false
	}
	return slices.ContainsFunc(strings.Split(cells, "|")[1:], func(cell string) bool {
		return hasOpenMark(strings.TrimSpace(cell)) || slices.Contains([]string{
			"todo", "to do", "not started", "not done", "next", "pending", "in progress", "planned", "blocked",
			"offen", "a faire", "en cours", "pendiente", "pendente", "не начато", "未着手", "未开始", "待办", "进行中", "대기", "예정",
		}, fold(cell, ""))
	})
}
