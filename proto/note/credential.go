package note

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/baton/baton/proto"
)

// credentialKind is a token that its issuer made easy to recognise.
type credentialKind struct {
	name string
	// hints are cheap to look for; a line without any cannot match.
	hints   string
	pattern func() *regexp.Regexp
}

func newCredentialKind(name, hints, pattern string) credentialKind {
	return credentialKind{name, hints, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\w-]|\\n)` + pattern) })}
}

var credentialKinds = []credentialKind{
	newCredentialKind("an AWS access key", "AKIA ASIA", `(?:AKIA|ASIA)([A-Z0-9]{16})\b`),
	newCredentialKind("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(?:gh[pousr]_|github_pat_)(\w{30,})`),
	newCredentialKind("a GitLab token", "glpat-", `glpat-([\w-]{20,})`),
	newCredentialKind("an API key", "sk-", `sk-((?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,})`),
	newCredentialKind("a Stripe key", "k_live_ k_test_ whsec_", `(?:[sr]k_(?:live|test)_|whsec_)([A-Za-z0-9]{20,})`),
	newCredentialKind("a Slack token", "xox hooks.slack.com", `(?:xox[abeprs]-|hooks\.slack\.com/services/)([\w/-]{20,})`),
	newCredentialKind("a Google key", "AIza GOCSPX-", `(?:AIza|GOCSPX-)([\w-]{28,})`),
	newCredentialKind("an access token", "npm_ hf_ gsk_ pypi-AgE", `(?:(?:npm|hf|gsk)_|pypi-AgE)([A-Za-z0-9]{30,})`),
	newCredentialKind("a Baton token", "s- r- a- operator. hook.", `(?:[sr]-[0-9a-f]{16}|a-[a-z0-9_-]+|operator|hook)\.([0-9a-f]{32})(?:$|[^\w.]|\.(?:$|\W))`),
	newCredentialKind("a signed web token", "eyJ", `eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.([\w-]{20,})`),
}

var (
	urlPassword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^\s:/@]*:([^\s/@]{6,})@([\w.-]+)`)
	})
	assignedSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:(?:password|passwd|secret|token|(?:api|access|secret|private)[_ -]?key|baton_session)` +
			"[\"'`*]* ?[:=][ \"'`*]*|bearer )([^\\s\"'`,;|]{8,})")
	})
	keyBody = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/]{20,}`) })
)

// credentialAt names the credential on line i, if there is one. It is an error
// only where there is no doubt, since a false alarm would stop a handover.
func credentialAt(lines []line, i int) (string, proto.Severity) {
	row := lines[i].text
	if _, body, ok := strings.Cut(row, "PRIVATE KEY"); ok && strings.Contains(row, "-----BEGIN") {
		for _, l := range lines[i+1 : min(i+5, len(lines))] {
			if !strings.Contains(strings.TrimSpace(l.text), " ") {
				body += "\n" + l.text
			}
		}
		if key := keyBody().FindString(body); key != "" && !isDummy(key) {
			return "a private key", proto.SeverityError
		}
	}
	for _, kind := range credentialKinds {
		if !containsAny(row, strings.Fields(kind.hints)...) {
			continue
		}
		for _, match := range kind.pattern().FindAllStringSubmatch(row, -1) {
			if !isDummy(match[1]) {
				return kind.name, proto.SeverityError
			}
		}
	}
	doubtful := ""
	if strings.Contains(row, "://") {
		for _, match := range urlPassword().FindAllStringSubmatch(row, -1) {
			password, host := match[1], match[2]
			local := !strings.Contains(host, ".") || strings.HasPrefix(host, "127.") || host == "0.0.0.0"
			switch {
			case isDummy(password) || !mixed(password):
			case !local && len(password) >= 8 || isRandom(password):
				return "a password in a URL", proto.SeverityError
			default:
				doubtful = "a password in a URL"
			}
		}
	}
	if containsAny(strings.ToLower(row), "passw", "secret", "token", "key", "bearer", "baton_session") {
		for _, match := range assignedSecret().FindAllStringSubmatch(row, -1) {
			switch value := strings.TrimRight(match[1], ".)*"); {
			case isDummy(value) || !mixed(value) || strings.ContainsAny(value, "(:") || isPath(value, true) || strings.HasPrefix(value, "/"):
			case isRandom(value):
				return "a password or key", proto.SeverityError
			default:
				doubtful = "a password or key"
			}
		}
	}
	return doubtful, proto.SeverityWarning
}

// isDummy reports whether a value only stands for a secret.
func isDummy(value string) bool {
	lower := strings.ToLower(value)
	return strings.Trim(lower, lower[:min(len(lower), 1)]+"-_") == "" || strings.HasPrefix(value, "$") || strings.ContainsAny(value, "<{[…") ||
		containsAny(lower, "xxxx", "****", "...", "00000000", "example", "your", "redacted", "placeholder", "dummy", "fake", "changeme", "change-me", "change_me", "replace")
}

func mixed(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}

// isRandom reports whether a value is long and keeps changing between capitals,
// small letters and digits, as generated keys do and names do not. An address on
// a blockchain and a publishable key look the same but are no secrets.
func isRandom(value string) bool {
	if len(value) < 20 || strings.HasPrefix(value, "0x") || strings.HasPrefix(value, "pk_") {
		return false
	}
	changes, previous := 0, 0
	for _, r := range value {
		class := 0
		switch {
		case r > unicode.MaxASCII:
			return false
		case unicode.IsUpper(r):
			class = 1
		case unicode.IsLower(r):
			class = 2
		case unicode.IsDigit(r):
			class = 3
		}
		if class != 0 && previous != 0 && class != previous && (previous != 1 || class != 2) {
			changes++
		}
		previous = class
	}
	return changes*4 >= len(value)
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
