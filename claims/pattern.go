package claims

import (
	"strings"

	"github.com/baton/baton/proto"
)

// A pattern is a zone's path without its escapes. Each operator is one of the
// bytes below, which UTF-8 never uses, so all other bytes mean themselves.
const (
	opOne   = 0xF8 + iota // ?
	opStar                // *
	opAny                 // **
	opDirs                // **/ at the start of a segment: any directories, or none
	opOpen                // {
	opComma               // , between braces
	opClose               // }
)

func isOperator(c byte) bool { return c >= opOne }

func hasOperator(pattern string) bool { return firstOperator(pattern) < len(pattern) }

// firstOperator returns the length of the pattern's literal prefix.
func firstOperator(pattern string) int {
	for i := range len(pattern) {
		if isOperator(pattern[i]) {
			return i
		}
	}
	return len(pattern)
}

// scan turns the path of a zone into a pattern.
func scan(path string) (string, *proto.Error) {
	path = validUTF8(path)
	if !strings.ContainsAny(path, `*?{}\`) {
		return path, nil
	}
	unbalanced := func() *proto.Error {
		return invalid("has unbalanced braces", `Close each choice, as in {a,b}, or write \{ and \} for the characters.`)
	}
	out := make([]byte, 0, len(path))
	var open []int // where in out each unclosed brace is; its first comma makes it an operator
	for i := 0; i < len(path); i++ {
		c := path[i]
		switch {
		case c == '\\':
			if i++; i == len(path) || !strings.ContainsRune(`*?{},:\[]() `, rune(path[i])) {
				return "", invalid("has a backslash that escapes nothing", `Separate directories with /, and write \\ for a backslash in a name.`)
			}
			c = path[i]
		case c == '?':
			c = opOne
		case c == '*':
			for c = opStar; i+1 < len(path) && path[i+1] == '*'; i++ {
				c = opAny
			}
		case c == '{':
			open = append(open, len(out))
		case c == ',' && len(open) > 0:
			out[open[len(open)-1]], c = opOpen, opComma
		case c == '}':
			if len(open) == 0 {
				return "", unbalanced()
			}
			if out[open[len(open)-1]] == opOpen {
				c = opClose
			}
			open = open[:len(open)-1]
		}
		out = append(out, c)
	}
	if len(open) > 0 {
		return "", unbalanced()
	}
	return string(out), nil
}

// spell is the inverse of scan. It escapes no more than it must.
func spell(pattern string) string {
	var out strings.Builder
	out.Grow(len(pattern))
	depth := 0
	for i := range len(pattern) {
		switch c := pattern[i]; c {
		case opOne:
			out.WriteByte('?')
		case opStar:
			out.WriteByte('*')
		case opAny:
			out.WriteString("**")
		case opOpen:
			depth++
			out.WriteByte('{')
		case opComma:
			out.WriteByte(',')
		case opClose:
			depth--
			out.WriteByte('}')
		default:
			// A final colon would run into the mark of a symbol.
			mark := c == ':' && (i+1 == len(pattern) || pattern[i+1] == ':' || i > 0 && pattern[i-1] == ':')
			if mark || c == ',' && depth > 0 || strings.IndexByte(`*?{}\`, c) >= 0 {
				out.WriteByte('\\')
			}
			out.WriteByte(c)
		}
	}
	return out.String()
}

// expand returns the patterns without braces that a pattern stands for.
func expand(pattern string) ([]string, *proto.Error) {
	start := strings.IndexByte(pattern, opOpen)
	if start < 0 {
		return []string{pattern}, nil
	}
	before, rest := pattern[:start], pattern[start+1:]
	inside, after, _ := cutOutsideBraces(rest, opClose)
	var all []string
	for _, option := range splitOutsideBraces(inside, opComma) {
		choices, err := expand(before + option + after)
		if err != nil {
			return nil, err
		}
		if all = append(all, choices...); len(all) > proto.MaxBraceChoices {
			return nil, proto.Errorf(proto.CodeLimit, "has more than %d brace choices", proto.MaxBraceChoices).
				WithHint("Use * in place of a choice, or pass several zones.")
		}
	}
	return all, nil
}

func cutOutsideBraces(pattern string, separator byte) (before, after string, found bool) {
	depth := 0
	for i := range len(pattern) {
		switch c := pattern[i]; {
		case c == separator && depth == 0:
			return pattern[:i], pattern[i+1:], true
		case c == opOpen:
			depth++
		case c == opClose:
			depth--
		}
	}
	return pattern, "", false
}

func splitOutsideBraces(pattern string, separator byte) []string {
	var parts []string
	for more := true; more; {
		var part string
		part, pattern, more = cutOutsideBraces(pattern, separator)
		parts = append(parts, part)
	}
	return parts
}
