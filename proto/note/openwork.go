package note

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// says reports whether a line is the writer's own, and not finished.
func (l line) says() bool {
	return l.prose() && !l.blank() && !isObserved(l.text) && !isFinished(l.text)
}

// buriedWork returns the sub-headings and labels that name work ahead inside
// sections about something else, each with its text.
func buriedWork(parts []part) string {
	var blocks []string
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
			if s := meaningOfTitle(l.text); !s.isWork() || s.loose && !classesAt(fold(l.text, "")).has(classNext) || isDeferred(l.text) {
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
