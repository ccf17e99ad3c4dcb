package note

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/baton/baton/proto"
)

// shape is the way in which a title is written.
type shape int

const (
	shapeHeading shape = iota // # Title, or a title with a line under it
	shapeTag                  // <title>
	shapeEndTag               // </title>
	shapeBanner               // TITLE, or == Title ==
	shapeBold                 // **Title**
	shapePlain                // Title:
	shapeCell                 // | Title | text |
)

// mark is a place where a section may begin.
type mark struct {
	titleMeaning
	shape shape
	title string
	// start is where the title's markup begins, and body where it ends.
	start, body int
	level       int
	// tag is the name that a tag is closed by.
	tag    string
	indent int
	bullet bool
	// inline is set if text follows on the title's line.
	inline bool
}

func (m mark) isLabel() bool { return m.shape >= shapeBanner }

var tagPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(/?)([\pL][\pL\d_-]{0,40})((?: [^<>\n]{0,100})?)>`)
})

// marker finds the marks of a text.
type marker struct {
	lines []line
	// hashes is set if the text has # headings, beside which --- is just a rule.
	hashes bool
	// closed holds the names of the tags that are closed somewhere.
	closed map[string]bool
	// consumed is where the last heading ended.
	consumed int
}

// findMarks returns the marks of each line.
func findMarks(lines []line) [][]mark {
	k := marker{lines: lines, closed: map[string]bool{}}
	for _, l := range lines {
		k.hashes = k.hashes || l.heading > 1
		if l.prose() && strings.Contains(l.text, "</") {
			for _, tag := range tagPattern().FindAllStringSubmatch(l.text, -1) {
				if tag[1] != "" {
					k.closed[strings.ToLower(tag[2])] = true
				}
			}
		}
	}
	marks := make([][]mark, len(lines))
	for i, l := range lines {
		if !l.prose() || l.start < k.consumed || isObserved(l.text) || !hasWord(l.text) {
			continue
		}
		if heading, ok := k.heading(i); ok {
			marks[i], k.consumed = []mark{heading}, heading.body
		} else if marks[i] = k.tags(l); marks[i] == nil {
			marks[i] = k.labels(i)
		}
	}
	return marks
}

func (k *marker) heading(i int) (mark, bool) {
	l := k.lines[i]
	m := mark{shape: shapeHeading, level: l.heading, start: l.start, body: l.end()}
	row := strings.TrimSpace(l.text)
	if m.level == 0 && strings.HasPrefix(l.text, "##") {
		m.level = min(6, len(row)-len(strings.TrimLeft(row, "#")))
	}
	underlined := m.level == 0
	if underlined {
		if i+1 == len(k.lines) || !isRule(k.lines[i+1].text) || k.lines[i+1].code || len(row) > maxTitleBytes/2 {
			return m, false
		}
		boxed := i > 0 && isRule(k.lines[i-1].text) && k.lines[i-1].start >= k.consumed
		if boxed {
			m.start = k.lines[i-1].start
		}
		apart := boxed || i == 0 || k.lines[i-1].blank()
		sentence := strings.HasSuffix(row, ".") || strings.HasPrefix(row, "- ") || strings.HasPrefix(row, "* ")
		if !meaningOfTitle(row).exact() && (k.hashes || !apart || sentence) {
			return m, false
		}
		m.level, m.body = 2, k.lines[i+1].end()
		if strings.ContainsAny(k.lines[i+1].text, "=═#") {
			m.level = 1
		}
	}
	m.title = cleanTitle(l.text)
	m.titleMeaning = meaningOfTitle(m.title)
	if head, rest, ok := cutSeparator(l.text); ok && hasWord(rest) {
		lead, tail := meaningOfTitle(head), meaningOfTitle(rest)
		switch {
		case lead.meaning == proto.MeaningOther, lead.extra > 2:
		case tail.exact() && tail.isWork() && (!lead.isWork() || tail.meaning == proto.MeaningNextStep && !tail.loose):
		case tail.extra > 0 && !underlined && (lead.isWork() || isCarried(lead.meaning) && strings.ContainsAny(l.text[len(head):l.end()-l.start-len(rest)], ":：")):
			m.title, m.titleMeaning, m.body, m.inline = cleanTitle(head), lead, l.end()-len(rest), true
		case !lead.loose || !tail.exact():
			m.titleMeaning = lead
			m.extra += tail.extra
		}
	}
	return m, true
}

// instructs reports whether a meaning tells the successor what to do or keep to.
func instructs(meaning proto.Meaning) bool {
	return meaning == proto.MeaningNextStep || meaning == proto.MeaningOpenWork || isCarried(meaning)
}

// cutSeparator splits a line at its first colon, dash or arrow.
func cutSeparator(row string) (head, rest string, ok bool) {
	window := row[:min(len(row), maxTitleBytes)]
	at, width := -1, 0
	for _, separator := range []string{":", "：", " — ", " – ", " - ", " -- ", "——", " → ", " -> "} {
		if i := strings.Index(window, separator); i > 0 && (at < 0 || i < at) && strings.ContainsFunc(window[:i], unicode.IsLetter) {
			at, width = i, len(separator)
		}
	}
	if at < 0 {
		return "", "", false
	}
	head, rest = row[:at], row[at+width:]
	if strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, ":") || strings.Count(head, "`")%2 == 1 ||
		strings.Count(head, "(") > strings.Count(head, ")") {
		return "", "", false
	}
	if strings.Count(head, "**")%2 == 1 {
		rest = strings.TrimPrefix(rest, "**")
	}
	return head, strings.TrimLeft(rest, " \t"), true
}

// tags returns the tags of a line that begins or ends with one.
func (k *marker) tags(l line) []mark {
	row := strings.TrimSpace(l.text)
	opens := strings.HasPrefix(row, "<")
	if len(k.closed) == 0 || !opens && !strings.HasSuffix(row, ">") {
		return nil
	}
	var marks []mark
	for _, at := range tagPattern().FindAllStringSubmatchIndex(l.text, -1) {
		m := mark{shape: shapeTag, start: l.start + at[0], body: l.start + at[1], title: l.text[at[4]:at[7]]}
		m.tag = strings.ToLower(l.text[at[4]:at[5]])
		switch {
		case !k.closed[m.tag] || isHTML(m.tag):
		case at[3] > at[2] && at[6] == at[7]:
			m.shape = shapeEndTag
			marks = append(marks, m)
		case at[3] == at[2] && opens:
			m.titleMeaning = meaningOfTitle(splitCamel(l.text[at[4]:at[5]]))
			marks = append(marks, m)
		}
	}
	return marks
}

func isHTML(tag string) bool {
	return strings.Contains(" a b i p u br em li ol ul td th tr div pre kbd sub sup code span table tbody thead strong details ", " "+tag+" ")
}

func splitCamel(name string) string {
	var words strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			words.WriteByte(' ')
		}
		words.WriteRune(r)
		previous = r
	}
	return words.String()
}

// labels returns the label that begins line i, and those that begin its later sentences.
func (k *marker) labels(i int) []mark {
	l := k.lines[i]
	if strings.HasPrefix(strings.TrimSpace(l.text), "|") && strings.Count(l.text, "|") > 2 {
		return k.cell(i)
	}
	var marks []mark
	row, bullet := cutBullet(strings.TrimLeft(l.text, "> \t"))
	from := 0
	if m, ok := label(l.text, row, i == 0 || k.lines[i-1].blank()); ok {
		from = m.body
		m.start, m.body, m.indent, m.bullet = l.start, l.start+m.body, indentOf(l.text), bullet && m.shape != shapeBanner
		marks = append(marks, m)
	}
	if !strings.Contains(l.text[from:], ":") && !strings.Contains(l.text[from:], "：") {
		return marks
	}
	quoted := false
	for at, r := range l.text {
		quoted = quoted != (r == '`' || r == '"')
		next := at + utf8.RuneLen(r)
		if at < from || quoted || r != '。' && (r != '.' && r != ';' || !strings.HasPrefix(l.text[next:], " ")) {
			continue
		}
		rest := l.text[next:]
		if !strings.ContainsAny(rest[:min(len(rest), 40)], ":：") {
			continue
		}
		m, ok := label(rest, strings.TrimLeft(rest, " "), false)
		if ok && m.exact() && m.meaning != proto.MeaningOther && len(m.title) < 40 && !strings.ContainsAny(m.title, ".;。") {
			from = next + m.body
			m.start, m.body, m.indent, m.bullet = l.start+next, l.start+from, indentOf(l.text), bullet
			marks = append(marks, m)
		}
	}
	return marks
}

// label reads the label at the start of row, which is the end of whole. The
// mark's body counts from the start of whole.
func label(whole, row string, apart bool) (mark, bool) {
	plain := strings.TrimLeftFunc(row[:min(len(row), maxTitleBytes)], func(r rune) bool {
		return !isWordRune(r) && !strings.ContainsRune("*_`[\"'(【~<", r)
	})
	lead := min(len(row), maxTitleBytes) - len(plain)
	if strings.HasPrefix(plain, "~~") || strings.HasPrefix(plain, "`") || isCheckbox(plain) {
		return mark{}, false
	}
	m, rest, limit := mark{shape: shapePlain}, "", 1
	_, after, separated := cutSeparator(row)
	switch closing := closingMarkup(plain); {
	case closing > 0:
		m.shape, limit = shapeBold, 2
		rest = row[lead+closing:]
		aside := strings.HasPrefix(rest, " (")
		switch {
		case separated && (len(after) > len(rest) || aside || !hasWord(rest[:len(rest)-len(after)])):
			rest = after
		case !strings.ContainsAny(plain[:closing], ":：.】") && hasWord(rest) && !aside:
			limit = 0
		}
	case separated:
		rest = after
	case len(row) <= maxTitleBytes/2 && (isBanner(row) || apart && whole == row && !strings.HasSuffix(row, ".") && meaningOfTitle(row).exact()):
		m.shape, limit = shapeBanner, 2
	default:
		return m, false
	}
	if m.inline = hasWord(rest); !m.inline {
		rest = ""
		limit++
	}
	m.body = len(whole) - len(rest)
	m.title = cleanTitle(strings.TrimPrefix(strings.TrimSpace(whole[:m.body]), "+ "))
	m.titleMeaning = meaningOfTitle(splitCamel(m.title))
	if m.meaning == proto.MeaningNextStep && !m.loose && limit > 0 {
		limit += 2
	}
	if m.extra > limit {
		m.titleMeaning = titleMeaning{meaning: proto.MeaningOther, extra: m.extra}
	}
	return m, m.known || m.extra <= 3
}

// closingMarkup returns where the bold or bracketed start of row ends, or 0.
func closingMarkup(row string) int {
	for _, pair := range [][2]string{{"**", "**"}, {"__", "__"}, {"【", "】"}} {
		if inner, ok := strings.CutPrefix(row, pair[0]); ok {
			if at := strings.Index(inner, pair[1]); at > 0 {
				return len(pair[0]) + at + len(pair[1])
			}
		}
	}
	return 0
}

// isBanner reports whether a line is in capitals or between ornaments.
func isBanner(row string) bool {
	row = strings.TrimSpace(row)
	first, _ := utf8.DecodeRuneInString(row)
	if strings.HasPrefix(row, "==") || strings.HasPrefix(row, "--") || first >= '\u2500' && first <= '\u25ff' {
		return true
	}
	if strings.HasPrefix(row, "[") && strings.HasSuffix(row, "]") {
		return meaningOfTitle(row).exact()
	}
	main, _, _ := strings.Cut(row, "(")
	return strings.ContainsFunc(main, unicode.IsUpper) && !strings.ContainsFunc(main, unicode.IsLower) &&
		!strings.ContainsAny(strings.TrimLeft(main, "0123456789."), "._") && !isNothing(row) && !isPlaceholder(row)
}

// cell reads a table row whose first cell names the next step or the goal.
func (k *marker) cell(i int) []mark {
	l := k.lines[i]
	if i+1 < len(k.lines) && isTableRule(k.lines[i+1].text) {
		return nil
	}
	head, rest, _ := strings.Cut(strings.TrimLeft(l.text, " \t")[1:], "|")
	m := mark{shape: shapeCell, titleMeaning: meaningOfTitle(head), title: cleanTitle(head), start: l.start, body: l.end() - len(rest), inline: true}
	if !m.exact() || m.meaning != proto.MeaningNextStep && m.meaning != proto.MeaningGoal {
		return nil
	}
	return []mark{m}
}
