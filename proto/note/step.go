package note

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/baton/baton/proto"
)

// nextStep returns the work ahead, and sets inStep on the parts that gave it.
func nextStep(parts []part) string {
	gather := func(wanted func(part) bool) string {
		var steps []string
		for i, p := range parts {
			if !wanted(p) {
				continue
			}
			if step := p.work(); step != "" {
				steps, parts[i].inStep = append(steps, step), true
			}
		}
		return joinBlocks(steps)
	}
	definite := func(p part) bool { return p.Meaning == proto.MeaningNextStep && !p.sense.loose }
	headed := gather(func(p part) bool { return definite(p) && !p.labelled })
	labelled := gather(func(p part) bool { return definite(p) && p.labelled })
	if headed != "" {
		return joinBlocks([]string{headed, labelled})
	}
	if labelled != "" {
		// A label may be a passing remark, so it does not displace a heading.
		return joinBlocks([]string{labelled, gather(func(p part) bool { return p.Meaning == proto.MeaningNextStep && p.sense.loose && !p.labelled })})
	}
	// "How to resume" may only say how to start the server, so the open work goes with it.
	declined := slices.ContainsFunc(parts, func(p part) bool { return definite(p) && said(p.Text) != "" && isNothing(said(p.Text)) })
	loose := func(p part) bool { return p.Meaning == proto.MeaningNextStep && !declined }
	step := joinBlocks([]string{
		gather(func(p part) bool { return loose(p) && !p.recounts() }),
		gather(func(p part) bool { return p.Meaning == proto.MeaningOpenWork && !p.recounts() }),
		gather(func(p part) bool { return (loose(p) || p.Meaning == proto.MeaningOpenWork) && p.recounts() }),
	})
	if step != "" || declined {
		return step
	}
	return stepInProse(parts)
}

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

// recounts reports whether a title promises background, as "Where we left off",
// "How to resume" and "Not yet committed" do.
func (p part) recounts() bool {
	return containsAny(" "+fold(p.Title, ""), " left off", " how to", " committed", " note", " context", " tips", " hinweis", " nota", "メモ", "메모")
}

// closedInTitle reports whether a title ends in a verdict, as "Next steps (done)" does.
func (p part) closedInTitle() bool {
	at := strings.LastIndexAny(p.Title, "(—–[")
	return at > 0 && isVerdict(fold(p.Title[at:], ""))
}

func isVerdict(word string) bool {
	return slices.Contains(strings.Fields(verdictWords), word)
}

var stepSentence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[.!;,] |\*\*)(?:` +
		`(?:the |your |my |our )?(?:\w+ )?next (?:\w+ )?(?:steps?|actions?|tasks?|thing|move|job)(?: to do)? (?:is|are|will be|would be|should be)\b|` +
		`next,? (?:we|you|i|please)\b|next, |(?:the )?next (?:session|agent|person) (?:should|must|needs|can)|` +
		`(?:we |you |i )?still (?:need|have) to |what(?: remains| is left|'s left) is |(?:start|begin|continue|resume) (?:by|with) |pick up (?:at|with|from|by) |` +
		`(?:solo |sólo |aún |todavía )?falta \pL+[aei]r(?:l[oa]s?)?\b|(?:il )?reste à |es fehlt noch |осталось |залишилося |` +
		`als nächstes |der nächste schritt |la prochaine étape |el (?:siguiente|próximo) paso |наступний крок|следующий шаг)|` +
		`下一步|接下来|次は|次のステップ|다음 단계|다음 작업`)
})

// stepInProse finds the work ahead in a note that has no section for it: a
// sentence that announces it, or else the boxes and table rows that are still open.
func stepInProse(parts []part) string {
	var open []string
	for _, p := range parts {
		if p.Meaning == proto.MeaningRejected || p.Meaning == proto.MeaningWorklog {
			continue
		}
		lines := scan(p.Text)
		// boxIndent is that of the box whose text may go on in the next line.
		boxIndent := -1
		for i, l := range lines {
			row, bullet := cutBullet(l.text)
			if bullet || l.blank() || indentOf(l.text) <= boxIndent {
				boxIndent = -1
			}
			if !l.prose() || isObserved(l.text) || isFinished(row) {
				continue
			}
			if at := stepSentence().FindStringIndex(row); at != nil {
				return strings.TrimLeft(p.Text[l.end()-len(row)+at[0]:paragraphEnd(lines[i:])], ".!;, ")
			}
			header := i+1 < len(lines) && isTableRule(lines[i+1].text)
			switch {
			case strings.HasPrefix(row, "[ ]") && !isPlaceholder(row):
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

// paragraphEnd returns where the first paragraph ends, with what its colon introduces.
func paragraphEnd(lines []line) int {
	last := lines[0]
	for _, l := range lines[1:] {
		if !l.blank() {
			last = l
		} else if !l.code && !strings.HasSuffix(last.text, ":") && !strings.HasSuffix(last.text, "：") {
			break
		}
	}
	return last.end()
}

// isOpenRow reports whether a table row has a status such as "not started".
func isOpenRow(row string) bool {
	cells, ok := strings.CutPrefix(row, "|")
	if !ok || isPlaceholder(row) {
		return false
	}
	return slices.ContainsFunc(strings.Split(cells, "|")[1:], func(cell string) bool {
		return slices.Contains([]string{"todo", "to do", "not started", "not done", "next", "offen", "a faire", "pendiente", "未着手", "待办"}, fold(cell, ""))
	})
}

// unfinished removes comments, placeholders, and finished items with their details.
func unfinished(text string) string {
	var kept []string
	lines := scan(text)
	// A finished item reaches as far as its indent, and a finished heading as its level.
	indent, level := -1, 0
	said := false
	for i, l := range lines {
		row, _ := cutBullet(l.text)
		if l.heading > 0 && l.heading <= level {
			level = 0
		}
		open := l.prose() && strings.HasPrefix(row, "[ ]")
		if !l.blank() && indentOf(l.text) <= indent || open {
			indent = -1
		}
		switch {
		case l.comment, indent >= 0, level > 0 && !open:
		case l.code:
			kept, said = append(kept, l.text), said || !isFence(l.text) && hasWord(l.text)
		case isFinished(row) && l.heading > 0:
			level = l.heading
		case isFinished(row):
			indent = indentOf(l.text)
		case !isPlaceholder(l.text):
			header := i+1 < len(lines) && isTableRule(lines[i+1].text)
			bareTitle := l.heading > 0 && senseOf(l.text).extra == 0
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
		return false
	}
	verdict := strings.Fields(fold(after[:min(len(after), 60)], ""))
	return ticked || !strings.ContainsFunc(after, unicode.IsLetter) || strings.ContainsAny(after, "✅✓✔") ||
		strings.HasPrefix(strings.TrimLeft(after, "* "), "(") && strings.HasSuffix(strings.TrimRight(after, ". "), ")") ||
		slices.ContainsFunc(verdict, isVerdict)
}
