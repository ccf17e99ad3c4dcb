package symbols

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/baton/baton/proto"
)

// mostFaults bounds the syntax errors that are looked at one by one.
const mostFaults = 100

// stretch is a part of a file around a syntax error.
type stretch struct{ start, end, fault int }

// hiddenBy finds the stretches in which syntax errors, at these offsets, may hide symbols.
// One that stays inside a function hides none.
func hiddenBy(faults []int, text []byte, symbols []Symbol) (hidden []stretch) {
	if len(faults) > mostFaults {
		return []stretch{{0, len(text), faults[0]}}
	}
	for _, fault := range faults {
		if s, hides := stretchAround(fault, text, symbols); hides && !slices.ContainsFunc(hidden, func(h stretch) bool { return h.start == s.start }) {
			hidden = append(hidden, s)
		}
	}
	return hidden
}

func stretchAround(fault int, text []byte, symbols []Symbol) (_ stretch, hides bool) {
	gap, inside := stretch{0, len(text), fault}, false
	for _, s := range symbols {
		switch {
		case s.Start <= fault && fault <= s.End:
			if overflows(text, s) {
				return stretch{s.Start, s.End, fault}, true
			}
			gap.start, gap.end, inside = s.Start, s.End, true
		case s.End < fault && s.Start >= gap.start:
			gap.start, inside = s.End, false
		case s.Start > fault && s.Start < gap.end:
			gap.end, inside = s.Start, false
		}
	}
	return gap, !inside
}

// overflows reports whether a symbol has taken in its neighbours, as a missing brace makes it:
// a second word begins a line no deeper than its own first.
func overflows(text []byte, s Symbol) bool {
	begin := bytes.LastIndexByte(text[:s.Start], '\n') + 1
	depth, openers := -1, 0
	for line := range bytes.Lines(text[begin:s.End]) {
		bare := bytes.TrimLeft(line, " \t")
		if depth < 0 {
			depth = len(line) - len(bare)
		}
		if first, _ := utf8.DecodeRune(bare); unicode.IsLetter(first) && len(line)-len(bare) <= depth && !bytes.HasPrefix(bare, []byte("where")) {
			openers++
		}
	}
	return openers > 1
}

func errSyntax(path string, text []byte, at stretch) error {
	line := 1 + bytes.Count(text[:min(at.fault, len(text))], []byte("\n"))
	return proto.Errorf(proto.CodeInvalid, "cannot outline all of %q: it has a syntax error on line %d", path, line).WithHint(wholeFileHint)
}
