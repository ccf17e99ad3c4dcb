package note

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/proto"
)

// wordingPatterns match lines in lower case.
type wordingPatterns struct {
	conversation, speaker, story, reason, figure, command, vague *regexp.Regexp
}

var wording = sync.OnceValue(func() wordingPatterns {
	return wordingPatterns{
		conversation: regexp.MustCompile(`\b(?:(?:as|like) (?:we |i |you )?(?:previously |just |already )?(?:discussed|agreed|talked about)|` +
			`as (?:i|you|we) (?:said|mentioned|asked|suggested|explained)|(?:as )?(?:mentioned|said|discussed) (?:above|earlier|before)|see above|` +
			`(?:we|you and i) (?:discussed|talked about)|(?:per|in|from) (?:our|this|the) (?:earlier |previous )?(?:conversation|discussion)|` +
			`earlier in (?:the|this) (?:chat|conversation)|(?:my|your) (?:last|previous|earlier) message|` +
			`wie besprochen|siehe oben|comme convenu|comme discuté|como (?:hablamos|comentamos))\b|як обговорювали|如前所述|先ほど話した|앞서 논의`),
		speaker: regexp.MustCompile(`^[\s>*#\[-]*(?:(user|human|me|you)|assistant|claude|ai|chatgpt|codex|gemini)[*\]]*:`),
		story: regexp.MustCompile(`(?:^|[.,;] |- )(?:(?:first|then|next|later|finally|afterwards|after that|eventually|initially|at first|and then),? (?:i|we) |` +
			`(?:i|we) (?:then|first|also|finally) |i )(?:\w+ed|ran|went|found|saw|read|wrote|thought|began|took|made|spent|got|did)\b`),
		reason: regexp.MustCompile(`\b(?:because|since|so|as|why|reasons?|rationale|due to|given|otherwise|for|per|avoids?|prevents?|keeps|allows|lets|` +
			`to (?:avoid|keep|prevent|allow|make|reduce|save|match|stay|support|ensure)|user (?:asked|wants|prefers)|` +
			`weil|da|damit|denn|wegen|grund|car|parce|pour|afin|porque|para|ya que)\b|\S(?: [—–-] |—|: |; | \(| → | -> )\S|\w\. +\S|` +
			`бо |тому|щоб|оскільки|потому|чтобы|因为|因為|原因|由于|为了|理由|ため|ので|때문|이유|위해|：`),
		figure: regexp.MustCompile(`\b\d+(?: ?/ ?\d+| of \d+)? (?:\w+ ){0,2}(?:pass(?:ed|es|ing)?|fail(?:ed|s|ing|ures?)?|green)\b|` +
			`\b\d+ (?:\w+ )?(?:errors|warnings|open (?:issues|prs)|commits (?:ahead|behind))\b|\btests?\W{1,4}\d+ ?/ ?\d+|` +
			`\bcoverage\W{1,4}(?:is |at |of )?\d+(?:\.\d+)? ?%|\b\d+(?:\.\d+)? ?% (?:\w+ )?coverage`),
		command: regexp.MustCompile("(?:^\\s*\\$ \\S|`(?:\\./\\S|[a-z][\\w.-]* [^`]+`|make`)|" +
			`\b(?:pytest|jest|vitest|tox|rspec|ctest|phpunit|(?:go|cargo|npm|pnpm|yarn|bun|mvn|gradle|dotnet|swift|make|just) (?:test|run|check|vet|build|lint)|git (?:status|log))\b)`),
		vague: regexp.MustCompile(`^(?:just |please )?(?:continue|carry on|keep (?:going|working|on)|proceed|resume|finish|complete|wrap up|go on|pick up|` +
			`work on|do the rest|clean up|polish|improve|look into|fix (?:it|things|stuff|(?:the )?(?:remaining )?(?:bugs?|issues?|rest))|more|same as|` +
			`weitermachen|continuer|continuar|seguir|продовжити)(?: \pL+){0,5}$|^(?:继续|続ける|続き|계속)$`),
	}
})

func (c *checker) nextStep() {
	number := c.sectionLine(proto.MeaningNextStep, proto.MeaningOpenWork)
	step, _ := cutBullet(strings.TrimRight(c.doc.NextStep, ".!。"))
	switch {
	case c.doc.NextStep == "":
		c.warn(RuleNoNextStep, number, "the note gives no next step and no open work",
			"Add a \"Next step\" section or pass --next; if the work is finished, use `baton leave`.")
	case len(step) < maxTitleBytes && !strings.ContainsAny(step, "`/._#(:0123456789") && splitCamel(step) == step &&
		wording().vague.MatchString(strings.Join(strings.Fields(strings.ToLower(step)), " ")):
		c.warn(ruleVagueNextStep, number, "the next step is too vague to act on", "Name one action, and the file, symbol or command that it starts with.")
	}
}

func (c *checker) notVerified() {
	if filledText(c.doc.Part(proto.MeaningNotVerified)) == "" && unverifiedRemarks(c.doc.Sections) == "" {
		c.warn(ruleNoNotVerified, c.sectionLine(proto.MeaningNotVerified), "the note does not say what was not verified",
			"Add a \"Not verified\" section with what you assumed or did not run, or \"Nothing\".")
	}
}

// unverifiedRemarks returns the lines tagged [UNVERIFIED] outside a section for them.
func unverifiedRemarks(sections []proto.Section) string {
	var rows []string
	for _, section := range sections {
		if section.Meaning == proto.MeaningNotVerified || isCarried(section.Meaning) {
			continue
		}
		for row := range strings.SplitSeq(section.Text, "\n") {
			if strings.Contains(strings.ToLower(row), "[unverified]") {
				rows = append(rows, strings.TrimSpace(row))
			}
		}
	}
	return strings.Join(rows, "\n")
}

func (c *checker) reasons() {
	for _, section := range c.doc.Sections {
		if section.Meaning != proto.MeaningDecisions || c.counts[ruleNoReason] >= maxPerRule {
			continue
		}
		number := section.Line
		for _, it := range itemsOf(section) {
			explained := strings.Contains(it.text, "\n") || wording().reason.MatchString(strings.ToLower(it.text+" "+it.header))
			if !explained && c.counts[ruleNoReason] < maxPerRule {
				number = c.lineOf(it.text, number)
				c.warn(ruleNoReason, number, "this decision has no reason", "Add \"because …\", so that a successor can tell when it no longer holds.")
			}
		}
	}
}

// lineOf returns the first line from number on that holds text, or else number.
func (c *checker) lineOf(text string, number int) int {
	for i := max(number-1, 0); i < len(c.lines); i++ {
		if strings.Contains(c.lines[i].text, text) {
			return i + 1
		}
	}
	return number
}

func (c *checker) conversation() {
	c.written(func(number int, row string) {
		if phrase := wording().conversation.FindString(strings.ToLower(row)); phrase != "" {
			c.warn(ruleConversation, number, fmt.Sprintf("%q points to a conversation that the reader was not in", phrase),
				"State the fact itself, or name the file that holds it.")
		}
	})
}

// narrative finds a pasted chat, and a note that tells the story of its session.
func (c *checker) narrative() {
	var asked, answered, told []int
	for i, l := range c.lines {
		if !strings.Contains(l.text, ":") {
			continue
		}
		if turn := wording().speaker.FindStringSubmatch(strings.ToLower(l.text)); turn != nil && turn[1] != "" {
			asked = append(asked, i+1)
		} else if turn != nil {
			answered = append(answered, i+1)
		}
	}
	if asked != nil && answered != nil {
		c.warn(ruleTranscript, min(asked[0], answered[0]), "this looks like a pasted transcript", "Replace it with what it settled.")
	}
	section := 0
	c.written(func(number int, row string) {
		for section+1 < len(c.doc.Sections) && c.doc.Sections[section+1].Line <= number {
			section++
		}
		if section < len(c.doc.Sections) && slices.Contains([]proto.Meaning{proto.MeaningWorklog, proto.MeaningRejected}, c.doc.Sections[section].Meaning) {
			return
		}
		for range wording().story.FindAllStringIndex(strings.ToLower(row), 3) {
			told = append(told, number)
		}
	})
	if len(told) >= 3 {
		c.warn(ruleMemoir, told[0], "this tells the story of the session", "Say what is true now; keep the story under \"Worklog\" if it matters.")
	}
}

// figures accepts a command anywhere in the figure's section, or a section of commands.
func (c *checker) figures() {
	if filledText(c.doc.Part(proto.MeaningCommands)) != "" {
		return
	}
	checked := 0
	for i, section := range c.doc.Sections {
		end := len(c.lines)
		if i+1 < len(c.doc.Sections) {
			end = min(end, max(c.doc.Sections[i+1].Line-1, section.Line))
		}
		// In JSON on one line every section has the same line, so its own text decides.
		text := strings.ToLower(section.Text)
		if section.Meaning == proto.MeaningWorklog || section.Meaning == proto.MeaningNextStep || isCarried(section.Meaning) ||
			!strings.ContainsAny(text, "0123456789") || c.counts[ruleStaleFigure] >= maxPerRule ||
			!wording().figure.MatchString(text) || strings.Contains(text, "```") || wording().command.MatchString(text) {
			continue
		}
		for number := max(section.Line, checked+1); number <= end; number++ {
			checked = number
			if l := c.lines[number-1]; l.prose() && !isObserved(l.text) && wording().figure.MatchString(strings.ToLower(l.text)) {
				c.warn(ruleStaleFigure, number, "this figure will go stale, and no command re-checks it", "Add the command that produced it, in backticks.")
			}
		}
	}
}
