package claims

import "unicode/utf8"

// segment says what a path has after its last slash. Tracking it keeps out
// witnesses that no file could have, such as a//b or a/.. .
type segment uint8

const (
	segmentEmpty segment = iota
	segmentDot
	segmentDotDot
	segmentNamed
	segmentKinds = int(segmentNamed) + 1
)

func (s segment) after(r rune) (next segment, ok bool) {
	switch {
	case r == '/':
		return segmentEmpty, s == segmentNamed
	case r == '.' && s < segmentDotDot:
		return s + 1, true
	}
	return segmentNamed, true
}

// filler is the letter that a witness has where both patterns allow any.
const filler = 'x'

// walk is a depth-first search through two patterns at once. It visits each
// pair of positions once for each kind of segment, so it is never exponential.
type walk struct {
	*comparison
	a, b    string
	visited []uint64
	path    []byte
}

// search finds a path that matches both patterns. Where both have a letter,
// the path has it in a's case.
func (c *comparison) search(a, b string) (string, bool) {
	words := (len(a)+1)*(len(b)+1)*segmentKinds/64 + 1
	c.steps -= words / 8
	w := walk{comparison: c, a: a, b: b, visited: make([]uint64, words), path: make([]byte, 0, len(a)+len(b))}
	if !w.from(0, 0, segmentEmpty) {
		return "", false
	}
	return string(w.path), true
}

// from reports whether path can be completed to match a[i:] and b[j:].
func (w *walk) from(i, j int, s segment) bool {
	if i == len(w.a) && j == len(w.b) {
		return s == segmentNamed
	}
	state := (i*(len(w.b)+1)+j)*segmentKinds + int(s)
	word, bit := &w.visited[state/64], uint64(1)<<(state%64)
	if *word&bit != 0 || w.spent() {
		return false
	}
	*word |= bit
	w.steps--

	// Filling a new segment first gives src/x.go rather than src/.go.
	if s == segmentEmpty && isStar(w.a, i) && isStar(w.b, j) && w.take(filler, i, j, s) {
		return true
	}
	if mayEnd(w.a, i, s) && w.from(i+1, j, s) || mayEnd(w.b, j, s) && w.from(i, j+1, s) {
		return true
	}
	switch {
	case i == len(w.a) || j == len(w.b):
		return false
	case !isOperator(w.a[i]):
		r, _ := utf8.DecodeRuneInString(w.a[i:])
		return w.take(r, i, j, s)
	case !isOperator(w.b[j]):
		r, _ := utf8.DecodeRuneInString(w.b[j:])
		return w.take(r, i, j, s)
	}
	return w.take(filler, i, j, s) || w.take('/', i, j, s)
}

// take adds r to the path, and keeps it if the search succeeds from there.
func (w *walk) take(r rune, i, j int, s segment) bool {
	i, inA := w.advance(w.a, i, r)
	j, inB := w.advance(w.b, j, r)
	s, valid := s.after(r)
	if !inA || !inB || !valid {
		return false
	}
	length := len(w.path)
	if w.path = utf8.AppendRune(w.path, r); w.from(i, j, s) {
		return true
	}
	w.path = w.path[:length]
	return false
}

// advance returns the position in pattern after r is matched at i.
func (w *walk) advance(pattern string, i int, r rune) (next int, ok bool) {
	switch pattern[i] {
	case opOne:
		return i + 1, r != '/'
	case opStar:
		return i, r != '/'
	case opAny, opDirs:
		return i, true
	}
	want, size := utf8.DecodeRuneInString(pattern[i:])
	return i + size, want == r || w.foldCase && fold(want) == fold(r)
}

func isStar(pattern string, i int) bool {
	return i < len(pattern) && (pattern[i] == opStar || pattern[i] == opAny)
}

// mayEnd reports whether the operator at i can stop matching here.
func mayEnd(pattern string, i int, s segment) bool {
	return isStar(pattern, i) || i < len(pattern) && pattern[i] == opDirs && s == segmentEmpty
}
