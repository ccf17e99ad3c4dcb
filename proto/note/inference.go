package note

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/proto"
)

// says reports whether a line is the writer's own, and not finished.
func (l line) says() bool {
	return l.prose() && !l.blank() && !isObserved(l.text) && !isFinished(l.text)
}

// buriedWork returns the sub-headings and labels that name work ahead inside
// sections about something else, each with its text, less the one already announced.
func buriedWork(parts []part, announced string) string {
	var blocks []string
	announced, _, _ = strings.Cut(announced, "\n")
	for _, p := range parts {
		if isCarried(p.Meaning) && p.Meaning != proto.MeaningGoal {
			continue
		}
		lines := scan(p.Text)
		for i := 0; i < len(lines); i++ {
			l := lines[i]
			introduces := l.heading > 0 || strings.HasSuffix(strings.TrimRight(l.text, "* "), ":") || strings.HasSuffix(strings.TrimRight(l.text, "* "), "：")
			if !introduces || len(l.text) > maxTitleBytes/2 || !l.says() {
				continue
			}
			if s := senseOf(l.text); !s.isWork() || s.loose && !classesAt(fold(l.text, "")).has(classNext) || announced != "" && strings.HasSuffix(l.text, announced) {
				continue
			}
			end := paragraphEnd(lines[i:])
			if l.heading > 0 {
				end = headingEnd(lines[i:])
			}
			if body := unfinished(p.Text[l.end():end]); !isNothing(body) {
				blocks = append(blocks, l.text+"\n"+body)
			}
			for i+1 < len(lines) && lines[i+1].start < end {
				i++
			}
		}
	}
	return joinBlocks(blocks)
}

// headingEnd returns where the text under the heading on the first line ends.
func headingEnd(lines []line) int {
	for i, l := range lines[1:] {
		if l.heading > 0 && l.heading <= lines[0].heading {
			return lines[i].end()
		}
	}
	return lines[len(lines)-1].end()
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

// settled reports whether the writer had a place for the work ahead and left
// nothing in it, or calls the whole work finished. No step is then inferred.
func settled(parts []part) bool {
	return slices.ContainsFunc(parts, func(p part) bool {
		if p.namesStep() || p.Meaning == proto.MeaningOpenWork && p.sense.exact() && p.work() == "" {
			return true
		}
		first, _, _ := strings.Cut(p.Text, "\n")
		return p.Meaning == proto.MeaningInFlight && isVerdict(fold(first, "")) || closingSentence().MatchString(p.Text)
	})
}

var closingSentence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:nothing (?:is |else )?(?:left|remains|pending|outstanding|queued|in flight)|no (?:further|more|remaining|open|pending|outstanding) (?:work|steps|actions?|tasks)|` +
		`(?:all (?:the )?(?:work|tasks)|everything|the (?:work|task|project)) (?:is |are )?(?:done|complete|finished))`)
})

// impliedWork returns what a note leaves to do without saying so in a title or
// a box: lists of orders, work in progress, and sentences about what is owed.
func impliedWork(parts []part) string {
	var orders, underway, owed []string
	for _, p := range parts {
		kinds := p.titleClasses()
		neutral := p.Meaning == proto.MeaningOther || p.Meaning == proto.MeaningInFlight || p.Meaning == proto.MeaningGoal || p.Meaning == proto.MeaningDelivery
		switch {
		case neutral && !kinds.has(classManual|classPast|classAdvice) && listsOrders(p.Text):
			orders = append(orders, p.work())
		case p.sense.underway:
			underway = append(underway, p.work())
		case p.Meaning != proto.MeaningCommands && p.Meaning != proto.MeaningConstraints && p.Meaning != proto.MeaningNotVerified:
			owed = append(owed, owedLines(p.Text)...)
		}
	}
	return joinBlocks(slices.Concat(orders, underway, owed))
}

// listsOrders reports whether a text has a list in which most items, and at least two, are orders.
func listsOrders(text string) bool {
	items, orders := 0, 0
	for _, l := range scan(text) {
		row, bullet := cutBullet(strings.TrimLeft(strings.TrimPrefix(l.text, "**"), "#"))
		if !bullet || indentOf(l.text) > 1 || !l.says() {
			continue
		}
		items++
		// "Build: passing" is a label, and a commit's subject tells of the past.
		if head, _, _ := strings.Cut(row, " "); !strings.ContainsAny(head, ":`0123456789") && isOrder(row) {
			orders++
		}
	}
	return orders >= 2 && 2*orders > items
}

// owedLines returns the items and paragraphs that speak of unfinished work.
func owedLines(text string) []string {
	var owed []string
	lines := scan(text)
	for i := 0; i < len(lines); {
		first := i
		for i++; i < len(lines) && lines[first].says() && lines[i].says() && lines[i].heading == 0; i++ {
			if row, bullet := cutBullet(lines[i].text); bullet || strings.HasPrefix(row, "|") {
				break
			}
		}
		if block := text[lines[first].start:lines[i-1].end()]; lines[first].says() && lines[first].heading == 0 && isOwed(block) {
			owed = append(owed, strings.TrimSpace(block))
		}
	}
	return owed
}

func isOwed(block string) bool {
	words := fold(block, "")
	return classesOf(words).has(classOwed) && !containsAny(" "+words, " nothing ", " no next ", " for the next session", " was waiting", " were waiting")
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
		return hasOpenMark(strings.TrimSpace(cell)) || slices.Contains([]string{
			"todo", "to do", "not started", "not done", "next", "pending", "in progress", "planned", "blocked",
			"offen", "a faire", "en cours", "pendiente", "pendente", "не начато", "未着手", "未开始", "待办", "进行中", "대기", "예정",
		}, fold(cell, ""))
	})
}
