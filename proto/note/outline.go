package note

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// part is a section with what the parser knows about it.
type part struct {
	proto.Section
	sense titleMeaning
	// labelled is set if its title is a label rather than a heading.
	labelled bool
	// titled is set if its first line is the end of its heading.
	titled bool
	// inStep is set if the document's next step was taken from here.
	inStep bool
}

// scope is a title whose text has not ended yet.
type scope struct {
	mark
	// own is false for a title that stays in the text of the section around it.
	own bool
	// adopted is set once a label has had a title of its own shape as its first line.
	adopted bool
}

// outline cuts a text into sections at its marks.
type outline struct {
	source string
	parts  []part
	scopes []scope
	// current is the section being read, whose text begins at from.
	current part
	from    int
	// closer is the markup that ends current and is no part of its text.
	closer string
	// resumed is set if current continues a section that another interrupted.
	resumed bool
	// lastText is the offset at which the last line that was not blank ended.
	lastText int
}

// readOutline returns the sections of Markdown or plain text.
func readOutline(source string) []part {
	lines := scan(source)
	marks := findMarks(lines)
	// The title of the whole note, such as "Next session", says nothing of its
	// parts, unless none of them is about the work ahead.
	if title := noteTitle(marks); title != nil {
		written := *title
		title.titleMeaning = titleMeaning{meaning: proto.MeaningOther, known: written.known, extra: written.extra}
		parts := cut(source, lines, marks)
		if !written.isWork() || slices.ContainsFunc(parts, func(p part) bool { return p.sense.isWork() }) {
			return parts
		}
		*title = written
	}
	return cut(source, lines, marks)
}

// noteTitle returns the first heading if all the others lie beneath it.
func noteTitle(marks [][]mark) *mark {
	var title *mark
	divided := false
	for i := range marks {
		for j, m := range marks[i] {
			switch {
			case m.shape != shapeHeading:
				divided = divided || title != nil && m.exact()
			case title == nil:
				title = &marks[i][j]
			case m.level <= title.level:
				return nil
			default:
				divided = true
			}
		}
	}
	if title == nil || title.level > 1 || title.inline && (!divided || isCarried(title.meaning)) || title.exact() && (!divided || isCarried(title.meaning)) {
		return nil
	}
	return title
}

func cut(source string, lines []line, marks [][]mark) []part {
	o := outline{source: source, resumed: true}
	o.current = part{Section: proto.Section{Meaning: proto.MeaningOther, Line: 1}}
	for i, l := range lines {
		if l.blank() {
			continue
		}
		if len(marks[i]) == 0 || marks[i][0].start > l.start || !marks[i][0].known && marks[i][0].isLabel() {
			o.endLabels(l, i+1, i > 0 && lines[i-1].blank(), i > 0 && lines[i-1].code)
		}
		for _, m := range marks[i] {
			o.meet(m, i+1)
		}
		o.lastText = l.end()
	}
	o.finish(len(source))
	return o.parts
}

// endLabels ends the labels that a line of ordinary text lies outside of.
func (o *outline) endLabels(l line, number int, apart, afterCode bool) {
	if l.code && afterCode {
		return
	}
	_, bullet := cutBullet(l.text)
	depth := len(o.scopes)
	for ; depth > 0 && o.scopes[depth-1].isLabel(); depth-- {
		s := o.scopes[depth-1]
		outdented := indentOf(l.text) <= s.indent
		paragraph := apart && outdented && !bullet && !l.code
		ends := s.shape == shapeCell || s.bullet && (outdented && bullet || paragraph) && (s.inline || o.lastText > s.body) ||
			s.inline && paragraph && (!s.isWork() || o.owner(depth-1).meaning != proto.MeaningOther) ||
			isRule(l.text) && o.lastText > s.body
		if !ends {
			break
		}
	}
	o.closeTo(depth, l.start, l.start, number)
}

// owner returns the innermost of the first depth scopes that has a section.
func (o *outline) owner(depth int) scope {
	for i := depth - 1; i >= 0; i-- {
		if o.scopes[i].own {
			return o.scopes[i]
		}
	}
	return scope{mark: mark{titleMeaning: titleMeaning{meaning: proto.MeaningOther}}}
}

// closeTo leaves depth scopes open. If that ends a section, its text stops at
// end and the section around it goes on at from.
func (o *outline) closeTo(depth, end, from, number int) {
	ended := slices.ContainsFunc(o.scopes[depth:], func(s scope) bool { return s.own })
	o.scopes = o.scopes[:depth]
	if ended {
		o.finish(end)
		o.begin(o.owner(depth).mark, from, number)
		o.resumed = true
	}
}

func (o *outline) begin(m mark, from, number int) {
	o.current = part{Section: proto.Section{Meaning: m.meaning, Title: m.title, Line: number}, sense: m.titleMeaning}
	o.current.labelled, o.current.titled = m.isLabel(), m.inline && !m.isLabel() && from == m.body
	o.from, o.resumed, o.closer = from, false, ""
	if m.shape == shapeCell {
		o.closer = "|"
	}
}

func (o *outline) finish(end int) {
	text := o.source[o.from:max(end, o.from)]
	if o.from > 0 && o.source[o.from-1] != '\n' {
		text = strings.TrimLeft(text, " \t")
	}
	o.current.Text = unseal(trimBlock(strings.TrimSuffix(trimBlock(text), o.closer)))
	if !o.resumed || o.current.Text != "" {
		o.parts = append(o.parts, o.current)
	}
}

func (o *outline) meet(m mark, number int) {
	depth := len(o.scopes)
	switch m.shape {
	case shapeEndTag:
		for i := depth - 1; i >= 0; i-- {
			if s := o.scopes[i]; s.tag == m.tag {
				if s.own {
					o.closeTo(i, m.start, m.body, number)
				} else {
					o.closeTo(i, m.start, m.start, number)
				}
				break
			}
		}
		return
	case shapeHeading, shapeTag:
		for depth > 0 && (o.scopes[depth-1].isLabel() || o.scopes[depth-1].shape == shapeHeading && o.scopes[depth-1].level >= m.level) {
			depth--
		}
	default:
		for depth > 0 && o.scopes[depth-1].isLabel() && o.follows(&o.scopes[depth-1], m) {
			depth--
		}
	}
	o.closeTo(depth, m.start, m.start, number)
	own := o.standsAlone(m, o.owner(depth))
	if !own && m.isLabel() || depth >= 4*maxNesting {
		return
	}
	o.scopes = append(o.scopes, scope{mark: m, own: own})
	if own {
		o.finish(m.start)
		o.begin(m, m.body, number)
	}
}

// follows reports whether label m comes after label s rather than inside it.
func (o *outline) follows(s *scope, m mark) bool {
	switch {
	case s.shape == shapeCell, m.indent < s.indent, s.bullet && !m.bullet:
		return true
	case m.indent > s.indent, m.bullet && !s.bullet && (!s.inline || !m.exact()), m.shape > s.shape && !s.inline && !m.exact():
		return false
	case m.known && m.meaning != proto.MeaningOther && (m.exact() || !s.isWork()):
		return true
	case !s.inline && o.lastText <= s.body && !m.exact():
		s.adopted = true
	}
	return !s.adopted && m.shape <= s.shape && (m.known || !s.isWork() || !m.inline && m.shape != shapePlain || s.bullet)
}

// standsAlone reports whether m begins a section although it lies inside parent.
// Sub-headings belong to their parent unless they plainly say something else.
func (o *outline) standsAlone(m mark, parent scope) bool {
	if parent.meaning == proto.MeaningOther {
		return !m.isLabel() || m.meaning != proto.MeaningOther || !m.inline && !m.bullet && m.shape != shapePlain
	}
	step := m.meaning == proto.MeaningNextStep && !m.loose
	switch {
	case m.meaning == proto.MeaningOther:
		return false
	case m.meaning == parent.meaning:
		return step && parent.loose && !m.isLabel()
	case parent.isWork() && parent.level == 1 && m.shape == shapeHeading && m.extra <= 1 && m.level == 2 && !startsWithNumber(m.title):
		return true
	case parent.isWork():
		if m.isLabel() && (m.bullet || m.indent > 0) || !m.exact() {
			return false
		}
		binding := m.meaning == proto.MeaningConstraints || m.meaning == proto.MeaningNotVerified || m.meaning == proto.MeaningOpenQuestions
		return step && !m.isLabel() || binding && o.lastText > parent.body && !forbids(m.title) ||
			!m.isLabel() && (binding || m.meaning == proto.MeaningDone || m.meaning == proto.MeaningRejected || m.meaning == proto.MeaningDecisions)
	case parent.meaning == proto.MeaningGoal:
		return step || m.exact()
	case isCarried(parent.meaning):
		return m.exact() && (step && !m.bullet || !m.isLabel() && (isCarried(m.meaning) || m.meaning == proto.MeaningOpenQuestions))
	case m.isLabel():
		return step || m.exact() && m.meaning != proto.MeaningGoal && (instructs(m.meaning) || m.meaning == proto.MeaningNotVerified) ||
			m.exact() && !m.bullet && parent.meaning == proto.MeaningInFlight
	default:
		return step || m.exact() || m.isWork() && m.extra <= 2
	}
}

func startsWithNumber(title string) bool { return strings.IndexAny(title, "0123456789") == 0 }
