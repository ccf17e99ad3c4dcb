package note

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/baton/baton/proto"
)

// rulePattern matches a sentence, in lower case, that forbids or commands. Its languages are those
// of keywordRows. A bare negation counts only where a clause begins: "the tests do not pass" is no rule.
var rulePattern = sync.OnceValue(func() *regexp.Regexp {
	const opening = `do not|don['’]?t|never|always|avoid|niemals|nie|ne pas|ne jamais|nunca|jamás|mai|non \pL+re|не \pL+(?:ть|ти|йте|й)`
	const anywhere = `must|mustn['’]t|shall not|(?:should|may|can|to) never|forbidden|not allowed|off[ -]limits|` +
		`(?:darf|darfst|dürfen) (?:\S+ ){0,5}(?:nicht|nie|niemals)|muss|musst|müssen|niemals|verboten|(?:nicht|nie) (?:anfassen|ändern)|` +
		`doit|doivent|il (?:ne )?faut|ne \S+ jamais|interdit|debes?|deben|prohibido|no (?:tocar|toques)|deve|devem|proibido|não (?:altere|mexa|toque)|devono|vietato|` +
		`ніколи|не можна|повин(?:ен|на|но|ні)|заборонено|никогда|нельзя|долж(?:ен|на|но|ны)|запрещено`
	const unspaced = `不要|不得|不能|禁止|必须|必須|严禁|切勿|いけない|いけません|ないこと|ないでください|必ず|절대|반드시|금지|지 마|지 말`
	return regexp.MustCompile(`(?:^|[,;:—–(]|\s-\s|\b(?:please|so|but|and)\s)[^\pL]*(?:` + opening + `)(?:\PL|$)|(?:^|\PL)(?:` + anywhere + `)(?:\PL|$)|` + unspaced)
})

// notARule matches a remark on the past, such as "never tested" or "don't know why".
var notARule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:(?:never|always) (?:\w+[^e]ed|ran|got|saw|seen|been|fails|passes)|(?:do not|don['’]?t) know|must have been)\b`)
})

var sentenceEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.!?]["”)*]*\s+\p{Lu}|[。！？]\s*.`) })

func binds(sentence string) bool {
	return !strings.HasSuffix(sentence, "?") && rulePattern().MatchString(notARule().ReplaceAllString(strings.ToLower(sentence), ""))
}

// rulesIn returns each list item, title and sentence of a text that forbids or commands.
func rulesIn(text string) (rules []string) {
	var rows []string
	listed := false
	flush := func() {
		whole := strings.Join(rows, " ")
		if found := slices.DeleteFunc(sentences(whole), func(s string) bool { return !binds(s) }); listed && len(found) > 0 {
			rules = append(rules, whole)
		} else {
			rules = append(rules, found...)
		}
		rows, listed = nil, false
	}
	for _, l := range scan(text) {
		row, bullet := cutBullet(strings.TrimSpace(l.text))
		own := l.prose() && !l.blank() && !isObserved(l.text) && !isPlaceholder(l.text) && row != outrankNotice
		// What a rule that ends in a colon introduces belongs to it.
		introduced := len(rows) > 0 && strings.HasSuffix(strings.TrimRight(rows[0], "*_"), ":") && binds(rows[0])
		if !own || l.heading > 0 || (bullet || strings.HasPrefix(row, "|")) && !introduced {
			flush()
		}
		if !own {
			continue
		}
		if bullet && len(rows) > 1 {
			rows[len(rows)-1] += ";"
		}
		if rows, listed = append(rows, strings.TrimLeft(row, "#> ")), listed || bullet; l.heading > 0 {
			flush()
		}
	}
	flush()
	return rules
}

func sentences(text string) (found []string) {
	start := 0
	for _, at := range sentenceEnd().FindAllStringIndex(text, -1) {
		_, size := utf8.DecodeLastRuneInString(text[:at[1]])
		found, start = append(found, strings.TrimSpace(text[start:at[1]-size])), at[1]-size
	}
	return append(found, strings.TrimSpace(text[start:]))
}

// rulesOf finds the rules in a section whose items are not carried anyway.
func rulesOf(section proto.Section) []string {
	if !binds(section.Title) || meaningOfTitle(section.Title).exact() {
		return rulesIn(section.Text)
	}
	// A title such as "Never edit these" needs its text.
	if text := filledText(section.Text); text != "" && len(text) <= proto.MaxLineBytes {
		return []string{section.Title + ": " + text}
	}
	return append([]string{section.Title}, rulesIn(section.Text)...)
}
