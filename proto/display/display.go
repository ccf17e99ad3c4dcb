// Package display spells values for people, and makes text safe for a terminal or a shell.
package display

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Printable removes what could steer a terminal or reorder text on it: control
// characters other than newline and tab, and the bidirectional overrides.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.IsControl(r), r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			return -1
		}
		return r
	}, text)
}

// OneLine makes text printable, joins its lines and cuts it to limit characters.
func OneLine(text string, limit int) string {
	line := strings.Join(strings.Fields(Printable(text)), " ")
	if utf8.RuneCountInString(line) <= limit {
		return line
	}
	return string([]rune(line)[:limit-1]) + "…"
}

// ShellWord quotes text so that a shell reads it as one word.
func ShellWord(text string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:@=+,", r)
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Count spells a number of things, such as "1 claim" or "3 claims".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Age spells how long something has lasted, such as "12 min".
func Age(since, now time.Time) string {
	if age := now.Sub(since); age < 5*time.Second {
		return fmt.Sprintf("%d s", max(age, 0)/time.Second)
	}
	return strings.TrimSuffix(Ago(since, now), " ago")
}

// Short spells a large count in a few characters, such as "1.2M".
func Short(n int) string {
	switch {
	case n < 10_000:
		return fmt.Sprint(n)
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1_000)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// Ago spells how long before now something happened, such as "12 min ago".
func Ago(then, now time.Time) string {
	switch age := now.Sub(then); {
	case age < 5*time.Second:
		return "just now"
	case age < time.Minute:
		return fmt.Sprintf("%d s ago", age/time.Second)
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
}

// Nearest returns the candidate that takes the fewest edits to reach from a
// mistyped word, and that number of edits. It returns "" if there is none.
func Nearest[S ~string](word S, candidates []S) (S, int) {
	var best S
	least := 0
	for _, candidate := range candidates {
		edits := editDistance(strings.ToLower(string(word)), strings.ToLower(string(candidate)))
		if best == "" || edits < least {
			best, least = candidate, edits
		}
	}
	return best, least
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Indent makes text printable and sets each line in by four spaces, so that it
// reads as a quotation on a terminal and as code in Markdown.
func Indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(Printable(text), "\n"), "\n", "\n    ")
}

// List spells the first few items, and how many more there are.
func List[S ~string](items []S) string {
	const most = 5
	words := make([]string, 0, most)
	for _, item := range items[:min(most, len(items))] {
		words = append(words, string(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), len(items)-most)
	}
	return strings.Join(words, ", ")
}
