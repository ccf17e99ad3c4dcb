package note

import (
	"regexp"
	"strings"
	"sync"
)

var nothingPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		subject = `(?:none|nothing|no (?:further |more |open |remaining |pending |new |active |known |outstanding |immediate |next )*` +
			`(?:steps?|actions?|work|tasks?|items?|constraints?|decisions?|questions?|issues?|follow ups?|loops?)|n a|na|nil|null|not applicable|` +
			`(?:all |everything |(?:the )?(?:work|task|project) )?(?:is )?(?:done|complete|completed|finished))`
		tail = `(?: (?:is|are|was|were|else|more|further|yet|left|to do|queued|pending|planned|open|remaining|remains|outstanding|needed|required|known|` +
			`identified|recorded|made|so far|for now|right now|now|at present|currently|at (?:this time|the moment|this point)|here|this session))*`
		foreign = `keine|keiner|nichts(?: offen| zu tun)?|aucune?|rien(?: a faire)?|neant|ningun[oa]|nada(?: pendiente)?|nenhuma?|nessun[oa]|` +
			`немає|нічого|нет|ничего|无|無|暂无|没有|なし|特になし|ありません|없음|없습니다`
	)
	return regexp.MustCompile(`^(?:there (?:is|are) )?(?:` + subject + tail + `|` + foreign + `)$`)
})

var reservation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:but|except|however|then|next|still|must|should|need|needs|please|do not|don't|never)\b`)
})

// isNothing reports whether a text only says that there is nothing to say, as
// "None" and "Nothing queued; it all shipped" do, and "None of them pass" does not.
func isNothing(text string) bool {
	text, _ = cutBullet(strings.TrimSpace(text))
	if !hasWord(text) {
		return true
	}
	if len(text) > 5*maxTitleBytes {
		return false
	}
	head, rest := text, ""
	for _, stop := range []string{". ", ".*", "._", ";", ",", "!", " (", " - ", "—", "–", "。", "\n"} {
		if at := strings.Index(head, stop); at > 0 {
			head, rest = text[:at], text[at:]
		}
	}
	if !nothingPattern().MatchString(fold(head, "0123456789")) {
		return false
	}
	for _, row := range strings.Split(rest, "\n")[1:] {
		if _, bullet := cutBullet(row); bullet {
			return false
		}
	}
	return !reservation().MatchString(rest)
}

var blankPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{[^{}]*\}\}|\$?\{[^{}:"]*\}|\[[^\[\]]+\]|<[^<>@/][^<>@]*>|<!--.*?-->|` +
		`(?i:\b(?:TODO|TBD|TBA|FIXME|XXX+|YYYY-MM-DD|fill (?:this |me )?in(?: later)?|` +
		`to be (?:filled(?: in| out)?|determined|decided|defined|written|added)(?: later| (?:by|at|before) [\w ]+)?)\b)|\.\.\.|…|\?\?\?`)
})

// isPlaceholder reports whether a line is a blank that nobody has filled in,
// such as "- [describe the step]" or "TBD".
func isPlaceholder(row string) bool {
	row, _ = cutBullet(row)
	if isCheckbox(row) {
		row = row[len("[ ]"):]
	}
	if len(row) > 2*maxTitleBytes {
		return false
	}
	// Most lines begin with a word that no blank begins with.
	first := strings.TrimLeft(row, " \t*_`\"'|#>(")
	if first == "" || !strings.ContainsRune("{$[<.?TtFfXxYy\xe2", rune(first[0])) && !strings.HasPrefix(first, "…") {
		return false
	}
	row = strings.Trim(row, "_")
	rest := blankPattern().ReplaceAllString(row, "")
	return len(rest) < len(row) && !hasWord(rest)
}

// filledText removes comments and placeholders, and is empty if nothing else is there.
func filledText(text string) string {
	var kept []string
	for _, l := range scan(text) {
		if l.code || !l.comment && !isPlaceholder(l.text) {
			kept = append(kept, l.text)
		}
	}
	return trimRules(strings.Join(kept, "\n"))
}
