package symbols

import (
	"bytes"
	"slices"
	"strings"
)

// Changed returns the sorted names of the symbols that an edit adds, removes or
// modifies; a rename is both names. A symbol counts as modified only for text
// that is its own, so a change to a method is none to its class. Text outside
// all symbols, the order of symbols and line endings do not count. A nil before
// or after is a file that does not exist. The errors are those of [Outline], but a syntax
// error is one only for a change to text in which it hides symbols both before and after.
// Given the names that matter, Changed counts those that such text mentions, in place of failing.
func Changed(path string, before, after []byte, claimed ...string) (names []string, err error) {
	before, after = newSource(before).text, newSource(after).text
	if bytes.Equal(before, after) {
		return nil, nil
	}
	was, err := readVersion(path, before)
	if err != nil {
		return nil, err
	}
	now, err := readVersion(path, after)
	if err != nil {
		return nil, err
	}
	for _, bodies := range []map[string][]body{was.bodies, now.bodies} {
		for name := range bodies {
			if !slices.EqualFunc(was.bodies[name], now.bodies[name], body.same) && !was.onlyHiddenIn(now, name) && !now.onlyHiddenIn(was, name) {
				names = append(names, name)
			}
		}
	}
	if len(was.hidden) > 0 && len(now.hidden) > 0 && was.hiddenText() != now.hiddenText() {
		if len(claimed) == 0 {
			return nil, errSyntax(path, after, now.hidden[0])
		}
		for _, name := range claimed {
			if strings.Contains(was.hiddenText()+now.hiddenText(), name[strings.LastIndexByte(name, '.')+1:]) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// version is a file before or after an edit.
type version struct {
	text    []byte
	symbols []Symbol
	hidden  []stretch
	// bodies has the declarations of each name, in order.
	bodies map[string][]body
}

func readVersion(path string, text []byte) (v version, err error) {
	v = version{text: text, bodies: map[string][]body{}}
	v.symbols, v.hidden, err = outline(path, text)
	for i, s := range v.symbols {
		v.bodies[s.Name] = append(v.bodies[s.Name], bodyOf(text, s, v.symbols[i+1:]))
	}
	return v, err
}

func (v version) hiddenText() string {
	var text strings.Builder
	for _, s := range v.hidden {
		text.Write(v.text[s.start:s.end])
	}
	return text.String()
}

// onlyHiddenIn reports whether another version lacks a symbol only through a syntax error: it still has its text.
func (v version) onlyHiddenIn(other version, name string) bool {
	if other.bodies[name] != nil || len(other.hidden) == 0 {
		return false
	}
	return !slices.ContainsFunc(v.symbols, func(s Symbol) bool { return s.Name == name && !bytes.Contains(other.text, v.text[s.Start:s.End]) })
}

// body is the text of one declaration, less the symbols inside it.
type body struct {
	text       string
	hasMembers bool
}

func bodyOf(text []byte, s Symbol, later []Symbol) body {
	var own strings.Builder
	from := s.Start
	for _, member := range later {
		if member.Start >= s.End {
			break
		}
		// In "var a, b int" two symbols share their text, and neither is a member.
		if member.Start < from || !strings.HasPrefix(member.Name, s.Name+".") {
			continue
		}
		own.Write(text[from:member.Start])
		rest := bytes.TrimPrefix(text[min(member.End, s.End):s.End], []byte(","))
		from = s.End - len(bytes.TrimLeft(rest, " \t"))
	}
	own.Write(text[from:s.End])
	return body{text: own.String(), hasMembers: from > s.Start}
}

func (b body) same(other body) bool {
	if b.hasMembers || other.hasMembers {
		return withoutRoom(b.text) == withoutRoom(other.text)
	}
	return b.text == other.text
}

// withoutRoom drops what comes and goes with a member: blank lines, and the
// comma and space before a closing brace.
func withoutRoom(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			kept.WriteString(line)
		}
	}
	text = kept.String()
	closing := max(0, strings.LastIndexByte(text, '}'))
	return strings.TrimRight(text[:closing], ", \t\n") + strings.TrimRight(text[closing:], " \t\n")
}
