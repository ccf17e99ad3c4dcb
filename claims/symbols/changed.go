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
// or after is a file that does not exist. The errors are those of [Outline].
func Changed(path string, before, after []byte) (names []string, err error) {
	before, after = newSource(before).text, newSource(after).text
	if bytes.Equal(before, after) {
		return nil, nil
	}
	was, err := bodies(path, before)
	if err != nil {
		return nil, err
	}
	now, err := bodies(path, after)
	if err != nil {
		return nil, err
	}
	for name := range was {
		if !slices.EqualFunc(was[name], now[name], body.same) {
			names = append(names, name)
		}
	}
	for name := range now {
		if was[name] == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// body is the text of one declaration, less the symbols inside it.
type body struct {
	text       string
	hasMembers bool
}

// bodies returns the declarations of each name, in order.
func bodies(path string, text []byte) (map[string][]body, error) {
	symbols, err := outline(path, text)
	if err != nil {
		return nil, err
	}
	all := map[string][]body{}
	for i, s := range symbols {
		all[s.Name] = append(all[s.Name], bodyOf(text, s, symbols[i+1:]))
	}
	return all, nil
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
