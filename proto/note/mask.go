package note

import (
	"regexp"
	"strings"
	"sync"
)

// Masked stands where Mask has removed a secret.
const Masked = "[secret removed]"

// secretPattern's first group is the secret, if it is one.
type secretPattern struct {
	// hints are cheap to look for, in lower case; a text without any cannot match.
	hints    []string
	pattern  func() *regexp.Regexp
	isSecret func(value string) bool
}

func newSecretPattern(hints, pattern string, isSecret func(string) bool) secretPattern {
	return secretPattern{strings.Fields(hints), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }), isSecret}
}

var secretPatterns = sync.OnceValue(func() []secretPattern {
	literal := func(value string) bool { return !strings.ContainsAny(value[:1], "$<{[%*") }
	likely := func(value string) bool {
		return literal(value) && mixed(value) && !strings.Contains(value, "(") && !isPath(value, true) && !strings.HasPrefix(value, "/")
	}
	const names = `(?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|account)[_ -]?key)`
	const hints = "pass secret token key"
	var patterns []secretPattern
	for _, kind := range credentialKinds {
		patterns = append(patterns, secretPattern{strings.Fields(strings.ToLower(kind.hints)), kind.pattern, func(string) bool { return true }})
	}
	return append(patterns,
		newSecretPattern("-----begin", `-----BEGIN[ A-Z0-9]*PRIVATE KEY[ A-Z]*-----((?s:.+?))(?:-----END|$)`, func(body string) bool { return keyBody().MatchString(body) }),
		newSecretPattern("://", `://[^\s:/@]*:([^\s/]+)@[\w\[]`, literal),
		// A port and a path are no password with a slash in it.
		newSecretPattern("://", `://[^\s:/@]*:(\d*[^\s\d/@][^\s@/]*/[^\s@]*)@[\w\[]`, literal),
		newSecretPattern("://", `://([\w-]{24,})@`, mixed),
		newSecretPattern("mysql mariadb", `\b(?:mysql|mariadb)[\w-]* (?:[^\n]* )?-p["']?([^\s"']+)`, literal),
		newSecretPattern(hints, `\b[A-Z0-9_]*(?:PASS(?:WORD|WD|PHRASE)?|SECRET|TOKEN|_KEY)=["']?([^\s"'&;`+"`"+`]{4,})`, literal),
		newSecretPattern("passw", `(?i)passw(?:or)?d["']?(?:=|\s*[:=]\s*["'])["']?([^\s"'&;,(`+"`"+`]{4,})`, literal),
		newSecretPattern(hints, names+`(?:["'*`+"`"+`]*\s?[:=]| is| )[ "'*`+"`"+`]*([^\s"',;|&`+"`"+`]{7,}[^\s"',;|&.)`+"`"+`])`, likely),
		newSecretPattern("bearer basic", `(?i)(?:bearer|authorization: basic) ([\w.~+/=-]{12,})`, func(value string) bool { return mixed(value) || strings.HasSuffix(value, "=") }),
		newSecretPattern("curl", `curl\b[^\n]* (?:-u|--user) ["']?[^\s:]+:([^\s"']+)`, literal),
	)
})

// Mask replaces the secrets in a text that nobody chose to have stored. Unlike the
// check of a note it can stop nothing, so it also takes what only may be a secret.
func Mask(text string) string {
	lower := strings.ToLower(text)
	for _, secret := range secretPatterns() {
		if !containsAny(lower, secret.hints...) {
			continue
		}
		var out strings.Builder
		done := 0
		for _, at := range secret.pattern().FindAllStringSubmatchIndex(text, -1) {
			if value := text[at[2]:at[3]]; secret.isSecret(value) && !touchesMask(text, at[2], at[3]) {
				out.WriteString(text[done:at[2]] + Masked)
				done = at[3]
			}
		}
		text = out.String() + text[done:]
	}
	return text
}

// touchesMask keeps a mask's own words from being taken for a secret.
func touchesMask(text string, from, to int) bool {
	return strings.Contains(text[max(from-len(Masked)+1, 0):min(to+len(Masked)-1, len(text))], Masked)
}
