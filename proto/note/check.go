package note

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// RuleNoNextStep is the warning for a note that leaves no work to continue.
const RuleNoNextStep proto.Rule = "no_next_step"

const (
	ruleEmpty           proto.Rule = "empty"
	ruleTemplate        proto.Rule = "unfilled_template"
	ruleCredential      proto.Rule = "credential"
	ruleConversation    proto.Rule = "conversation_reference"
	ruleMissingPath     proto.Rule = "missing_path"
	ruleMissingCommit   proto.Rule = "missing_commit"
	ruleUnmentionedFile proto.Rule = "unmentioned_file"
	ruleVagueNextStep   proto.Rule = "vague_next_step"
	ruleTranscript      proto.Rule = "transcript"
	ruleMemoir          proto.Rule = "memoir"
	ruleNoReason        proto.Rule = "decision_without_reason"
	ruleNoNotVerified   proto.Rule = "no_not_verified"
	ruleStaleFigure     proto.Rule = "figure_without_command"
)

// maxPerRule keeps one fault, repeated, from burying the others.
const maxPerRule = 20

// Repository answers what Check asks about the repository. A check whose field
// is left out is skipped.
type Repository struct {
	// PathExists is given a path relative to the root, once for each of at most 500.
	PathExists func(string) bool
	// CommitExists is given 7 to 40 hexadecimal digits, once for each of at most 32.
	CommitExists func(string) bool
	// Changed lists the files that the session changed.
	Changed []string
}

type checker struct {
	doc  Document
	repo Repository
	// lines is the note, less the lines that hold a credential: no finding can quote one.
	lines    []line
	findings []proto.Finding
	counts   map[proto.Rule]int
}

// Check returns what is wrong with a note: errors first, then warnings, each by
// line. A finding about the note as a whole is on line 1.
func Check(doc Document, repo Repository) []proto.Finding {
	c := checker{doc: doc, repo: repo, lines: scan(unwrap(doc.Text)), counts: map[proto.Rule]int{}}
	c.openSeals()
	c.credentials()
	if c.content() {
		c.nextStep()
		c.notVerified()
		c.reasons()
		c.conversation()
		c.narrative()
		c.figures()
		c.paths()
		c.commits()
		c.changedFiles()
	}
	slices.SortStableFunc(c.findings, func(a, b proto.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Line, b.Line))
	})
	return c.findings
}

// Refusal returns a *proto.Error that lists the errors among findings, and with
// strict the warnings too. It returns nil if there are none.
func Refusal(findings []proto.Finding, strict bool) error {
	var causes, remedies []string
	for _, f := range findings {
		if strict || f.Severity == proto.SeverityError {
			causes = append(causes, fmt.Sprintf("line %d: %s", f.Line, f.Message))
			if !slices.Contains(remedies, f.Remedy) {
				remedies = append(remedies, f.Remedy)
			}
		}
	}
	if causes == nil {
		return nil
	}
	separator := " "
	if len(causes) > 1 {
		separator = "\n  "
	}
	return proto.Errorf(proto.CodeInvalid, "the note was refused:%s%s", separator, strings.Join(causes, separator)).
		WithHint("%s", strings.Join(remedies, "\n"))
}

func (c *checker) warn(rule proto.Rule, number int, message, remedy string) {
	if c.counts[rule]++; c.counts[rule] <= maxPerRule {
		c.findings = append(c.findings, proto.Finding{Rule: rule, Severity: proto.SeverityWarning, Line: number, Message: message, Remedy: remedy})
	}
}

func (c *checker) refuse(rule proto.Rule, number int, message, remedy string) {
	c.findings = append(c.findings, proto.Finding{Rule: rule, Severity: proto.SeverityError, Line: number, Message: message, Remedy: remedy})
}

// openSeals has the parts that Compose put in a fence checked like any other.
func (c *checker) openSeals() {
	for i := 0; i < len(c.lines); i++ {
		fence, sealed := strings.CutSuffix(c.lines[i].text, sealWord)
		if sealed && c.lines[i].code && isFence(fence) {
			for i++; i < len(c.lines) && c.lines[i].text != fence; i++ {
				c.lines[i].code = false
			}
		}
	}
}

func (c *checker) credentials() {
	const remedy = "Remove the credential and say where it is kept, such as the name of its environment variable."
	refused := 0
	for i := range c.lines {
		if len(c.lines[i].text) < 12 {
			continue
		}
		name, severity := credentialAt(c.lines, i)
		switch {
		case name == "":
			continue
		case severity == proto.SeverityWarning:
			c.warn(ruleCredential, i+1, "this may be "+name, remedy)
		case refused < maxPerRule:
			c.refuse(ruleCredential, i+1, "the note holds a credential: "+name, remedy)
			refused++
		}
		c.lines[i].text = ""
	}
}

// content reports whether the author has written anything, and refuses the note if not.
func (c *checker) content() bool {
	if c.doc.NextStep != "" || slices.ContainsFunc(c.doc.Sections, isFilled) || isRemark(c.doc) {
		return true
	}
	if len(c.doc.Sections) > 1 || slices.ContainsFunc(c.doc.Sections, func(s proto.Section) bool { return hasWord(s.Text) }) {
		c.refuse(ruleTemplate, 1, "the note is an unfilled template", "Replace the placeholders with what is true now, starting with the next step.")
	} else {
		c.refuse(ruleEmpty, 1, "the note is empty", "Write at least the next step; `baton note new` prints a template.")
	}
	return false
}

// isRemark reports whether a note is a few words that only look like a title,
// such as "DONE" or "# Fix login".
func isRemark(doc Document) bool {
	if len(doc.Sections) != 1 || doc.Sections[0].Text != "" || isPlaceholder(doc.Sections[0].Title) {
		return false
	}
	title := meaningOfTitle(doc.Sections[0].Title)
	return !title.known && title.extra > 0 || hasWord(doc.Text) && !strings.ContainsAny(doc.Text, "#:<*=")
}

func isFilled(section proto.Section) bool {
	if title := meaningOfTitle(blankPattern().ReplaceAllString(section.Title, "")); title.extra >= 3 {
		return true
	}
	lines := scan(section.Text)
	for i, l := range lines {
		row, _ := cutBullet(l.text)
		if _, value, ok := cutSeparator(row); ok && len(row)-len(value) < 30 && isPlaceholder(value) {
			continue
		}
		switch {
		case l.comment, !hasWord(row), isFence(row), isPlaceholder(l.text), isObserved(l.text), row == outrankNotice:
		case l.heading > 0 && meaningOfTitle(row).extra == 0, i+1 < len(lines) && isTableRule(lines[i+1].text):
		default:
			return true
		}
	}
	return false
}

// sectionLine returns the line of the first section with one of the meanings, or 1.
func (c *checker) sectionLine(meanings ...proto.Meaning) int {
	for _, meaning := range meanings {
		for _, section := range c.doc.Sections {
			if section.Meaning == meaning {
				return section.Line
			}
		}
	}
	return 1
}

// written calls visit for each line of the author's own prose.
func (c *checker) written(visit func(number int, row string)) {
	for i, l := range c.lines {
		if l.prose() && len(l.text) > 3 && !isObserved(l.text) && !isPlaceholder(l.text) {
			visit(i+1, l.text)
		}
	}
}
