package note

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/proto"
)

// standing is how plainly a section's title names the work ahead. Lower is plainer.
type standing int

const (
	standingUrgent     standing = iota // ## Do this first
	standingHeaded                     // ## Next steps
	standingLabelled                   // Next: …
	standingLoose                      // ## To resume
	standingOpen                       // ## Remaining
	standingMixed                      // ## Gotchas and open items
	standingDeferred                   // ## Future ideas
	standingBackground                 // ## Where we left off
	standingStale                      // ## Previous next steps
	standingNone
)

func (p part) namesStep() bool { return p.Meaning == proto.MeaningNextStep && !p.sense.loose }

func (p part) titleClasses() class {
	return classesOf(fold(p.Title[:min(len(p.Title), maxTitleBytes)], ""))
}

func (p part) standing() standing {
	if !p.sense.ahead && p.Meaning != proto.MeaningNextStep && p.Meaning != proto.MeaningOpenWork {
		return standingNone
	}
	kinds := p.titleClasses()
	switch {
	case containsAny(" "+fold(p.Title, "")+" ", " previous ", " old ", " superseded ", " archived ", " historical ", " obsolete "):
		return standingStale
	case p.namesStep() && p.labelled:
		return standingLabelled
	case p.namesStep() && kinds.has(classUrgent):
		return standingUrgent
	case p.namesStep():
		return standingHeaded
	case kinds.has(classAdvice):
		return standingBackground
	case kinds.has(classDeferred):
		return standingDeferred
	case p.Meaning == proto.MeaningNextStep:
		return standingLoose
	case p.Meaning == proto.MeaningOpenWork:
		return standingOpen
	default:
		return standingMixed
	}
}

// candidates holds a note's parts with the standing of each.
type candidates struct {
	parts     []part
	standings []standing
}

// take returns the work of the parts that have the given standings, in that order.
func (c candidates) take(wanted ...standing) string {
	var steps []string
	for _, rank := range wanted {
		for i, p := range c.parts {
			if c.standings[i] != rank {
				continue
			}
			if step := p.work(); step != "" {
				// A section of another meaning keeps its own place in the brief.
				steps, c.parts[i].inStep = append(steps, step), p.Meaning == proto.MeaningNextStep || p.Meaning == proto.MeaningOpenWork
			}
		}
	}
	return joinBlocks(steps)
}

// nextStep returns the work ahead, and sets inStep on the parts that gave it.
func nextStep(parts []part) string {
	c := candidates{parts, make([]standing, len(parts))}
	declined := slices.ContainsFunc(parts, func(p part) bool { return p.namesStep() && said(p.Text) != "" && isNothing(said(p.Text)) })
	for i, p := range parts {
		c.standings[i] = p.standing()
		if declined && !p.namesStep() && p.Meaning != proto.MeaningOpenWork {
			c.standings[i] = standingNone
		}
	}
	if headed := c.take(standingUrgent, standingHeaded); headed != "" {
		return joinBlocks([]string{headed, c.take(standingLabelled)})
	}
	if labelled := c.take(standingLabelled); labelled != "" {
		// A label may be a passing remark, so it does not displace a heading.
		for i, p := range parts {
			if p.labelled {
				c.standings[i] = standingNone
			}
		}
		return joinBlocks([]string{labelled, c.take(standingLoose, standingOpen, standingBackground)})
	}
	if declined {
		return c.take(standingOpen, standingDeferred, standingBackground)
	}
	// "To resume" may only say how to start the server, so the open work goes with it.
	titled := c.take(standingLoose, standingOpen, standingMixed)
	// What a weak title or none leaves unsaid, the text of the other sections may say.
	var rest []part
	for i, p := range parts {
		if c.standings[i] == standingNone && p.Meaning != proto.MeaningRejected && p.Meaning != proto.MeaningWorklog {
			rest = append(rest, p)
		}
	}
	if titled != "" {
		return joinBlocks([]string{announcedStep(rest), titled, c.take(standingDeferred, standingBackground)})
	}
	plain := cmp.Or(announcedStep(rest), buriedWork(rest), openItems(rest))
	if plain == "" && !settled(parts) {
		plain = impliedWork(rest)
	}
	if step := joinBlocks([]string{plain, c.take(standingDeferred, standingBackground)}); step != "" {
		return step
	}
	return c.take(standingStale)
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

// closedInTitle reports whether a title ends in a verdict, as "Next steps (done)" does.
func (p part) closedInTitle() bool {
	at := strings.LastIndexAny(p.Title, "(—–[")
	return at > 0 && isVerdict(fold(p.Title[at:], ""))
}

func isVerdict(word string) bool {
	return slices.Contains(strings.Fields(verdictWords), word)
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
