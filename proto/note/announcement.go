package note

import (
	"regexp"
	"strings"
	"sync"
)

var stepSentence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[.!;,] |\*\*)(?:` +
		`(?:the |your |my |our )?(?:\w+ )?next (?:\w+ )?(?:steps?|actions?|tasks?|thing|move|job)(?: to do)? (?:is|are|will be|would be|should be)\b|` +
		`your (?:first|main|immediate) (?:job|task|step|action) (?:is|will be)\b|` +
		`next,? (?:we|you|i|please)\b|next, |(?:the )?next (?:session|agent|person) (?:should|must|needs|can)|` +
		`(?:we |you |i )?still (?:need|have) to |what(?: remains| is left|'s left) is |(?:start|begin|continue|resume) (?:by|with) |pick up (?:at|with|from|by) |` +
		`(?:solo |sólo |aún |todavía )?falta \pL+[aei]r(?:l[oa]s?)?\b|(?:il )?reste à |es fehlt noch |осталось |залишилося |` +
		`als nächstes |der nächste schritt |la prochaine étape |el (?:siguiente|próximo) paso |наступний крок|следующий шаг)|` +
		`下一步|接下来|次は|次のステップ|다음 단계|다음 작업`)
})

// closingAnnouncement matches a sentence that names the step before it calls it next.
var closingAnnouncement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:(?:is|are|comes?) (?:up )?next(?:[.,;:*]|$)|is the (?:\w+ )?next (?:step|task|action|job|thing))|это следующий шаг|це наступний крок|ist der nächste schritt`)
})

// announcementAt returns where the sentence that announces the next step begins, or -1.
func announcementAt(row string) int {
	if at := stepSentence().FindStringIndex(row); at != nil && !strings.HasSuffix(row[:at[0]], "“") && !strings.HasSuffix(row[:at[0]], "「") {
		return at[0]
	}
	if at := closingAnnouncement().FindStringIndex(row); at != nil && !strings.HasSuffix(row[:at[0]], "what ") {
		return max(strings.LastIndex(row[:at[0]], ". "), 0)
	}
	return -1
}

// announcedStep returns the first sentence that announces the next step, to the end of its paragraph or item.
func announcedStep(parts []part) string {
	for _, p := range parts {
		lines := scan(p.Text)
		for i, l := range lines {
			if !l.says() {
				continue
			}
			row, bullet := cutBullet(l.text)
			at := announcementAt(row)
			if at < 0 {
				continue
			}
			own := lines[i:]
			if bullet {
				own = own[:itemLength(own)]
			}
			return strings.TrimLeft(p.Text[l.end()-len(row)+at:paragraphEnd(own)], ".!;, ")
		}
	}
	return ""
}

// itemLength returns the number of lines of the list item that begins the lines.
func itemLength(lines []line) int {
	for i, l := range lines[1:] {
		if _, bullet := cutBullet(l.text); bullet && indentOf(l.text) <= indentOf(lines[0].text) {
			return i + 1
		}
	}
	return len(lines)
}
