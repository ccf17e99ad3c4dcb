package claims

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/baton/baton/proto"
)

// shape is a zone made ready for comparison.
type shape struct {
	choices []choice
	symbol  string
}

// choice is one alternative of a zone: a pattern with no braces.
type choice struct {
	pattern string // in the zone's own letter case, for witnesses
	key     string // the pattern, folded where case is ignored
	// prefix and suffix are the literal ends of key. A plain path is all of both.
	prefix, suffix string
}

// everything is the choice that any path matches.
const everything = "\xfa" // opAny

// compile never fails: text that is no zone stands for the file of that name.
func compile(zone proto.Zone, foldCase bool) shape {
	path, symbol, _ := cutSymbol(string(zone))
	pattern, err := scan(path)
	var patterns []string
	if err == nil {
		patterns, err = expand(pattern)
	}
	if err != nil {
		patterns = []string{validUTF8(path)}
	}
	compiled := shape{symbol: symbol, choices: make([]choice, len(patterns))}
	for i, pattern := range patterns {
		compiled.choices[i] = newChoice(pattern, foldCase)
	}
	return compiled
}

func newChoice(pattern string, foldCase bool) choice {
	if pattern = tidy(pattern); pattern == wholeRepository {
		pattern = everything
	} else if strings.HasSuffix(pattern, "/") {
		pattern += everything
	}
	pattern = markDirs(pattern)
	key := pattern
	if foldCase {
		key = foldPattern(pattern)
	}
	end := len(key)
	for end > 0 && !isOperator(key[end-1]) {
		end--
	}
	return choice{pattern: pattern, key: key, prefix: key[:firstOperator(key)], suffix: key[end:]}
}

// markDirs joins each ** that is a whole segment with the slash after it, so
// that a/**/b matches a/b.
func markDirs(pattern string) string {
	if !strings.Contains(pattern, everything+"/") {
		return pattern
	}
	var out strings.Builder
	for segment := range strings.SplitAfterSeq(pattern, "/") {
		if segment == everything+"/" {
			out.WriteByte(opDirs)
		} else {
			out.WriteString(segment)
		}
	}
	return out.String()
}

func (c choice) plain() bool { return len(c.prefix) == len(c.key) }

// above reports whether c is a plain path that other's literal prefix lies beneath.
func (c choice) above(other choice) bool {
	return c.plain() && len(other.prefix) > len(c.key) && other.prefix[len(c.key)] == '/' && strings.HasPrefix(other.prefix, c.key)
}

// inOneDirectory reports whether a match can have no slash after the literal prefix.
func (c choice) inOneDirectory() bool {
	return !slices.ContainsFunc([]byte(c.key[len(c.prefix):]), func(b byte) bool { return b == '/' || b == opAny || b == opDirs })
}

// middle returns the longest literal text between two of a glob's operators.
func (c choice) middle() string {
	longest := ""
	for rest := c.key[len(c.prefix) : len(c.key)-len(c.suffix)]; rest != ""; {
		n := firstOperator(rest)
		if n > len(longest) {
			longest = rest[:n]
		}
		rest = rest[n+1:]
	}
	return longest
}

// zoneKey is equal for two spellings of one zone.
type zoneKey string

func keyOf(zone proto.Zone, foldCase bool) zoneKey {
	if !foldCase {
		return zoneKey(zone)
	}
	path, _, _ := cutSymbol(string(zone))
	return zoneKey(strings.Map(fold, path) + string(zone[len(path):]))
}

func foldPattern(pattern string) string {
	var out string
	for {
		n := firstOperator(pattern)
		out += strings.Map(fold, pattern[:n])
		if n == len(pattern) {
			return out
		}
		out, pattern = out+pattern[n:n+1], pattern[n+1:]
	}
}

// fold maps all the cases of a letter to one of them.
func fold(r rune) rune {
	if r >= utf8.RuneSelf {
		first := r
		for other := unicode.SimpleFold(first); other != first; other = unicode.SimpleFold(other) {
			r = min(r, other)
		}
	}
	if 'A' <= r && r <= 'Z' {
		r += 'a' - 'A'
	}
	return r
}

func reversed(text string) string {
	out := []byte(text)
	slices.Reverse(out)
	return string(out)
}
