package claims

import (
	"math"
	"strings"

	"github.com/baton/baton/proto"
)

const (
	// maxSteps is the budget of one request. It counts work and not time, so
	// that every machine refuses the same requests.
	maxSteps = 8_000_000
	// stepsPerPair is the price of looking at two zones at all.
	stepsPerPair = 16
)

// Overlap reports whether some path could lie in both zones, and names one.
// A plain path also overlaps a zone whose literal prefix lies beneath it; the
// witness is then a path of that zone. A file overlaps its symbols and a type
// its methods; symbols are always case-sensitive. The error is a CodeLimit for
// zones too intricate to compare.
func Overlap(a, b proto.Zone, foldCase bool) (witness string, ok bool, err error) {
	c := newComparison(foldCase)
	if witness, ok = c.overlap(compile(a, foldCase), compile(b, foldCase)); c.spent() {
		return "", false, errBudget()
	}
	return witness, ok, nil
}

// Covers reports whether a zone holds the file at this root-relative path.
// A plain path holds what is beneath it, and a symbol holds part of its file.
func Covers(pattern proto.Zone, path string, foldCase bool) bool {
	file := newChoice(normal(path), foldCase)
	return unlimitedComparison(foldCase).covers(compile(pattern, foldCase), file)
}

func errBudget() error {
	return proto.Errorf(proto.CodeLimit, "comparing these zones would take more than the limit of %d steps", maxSteps).
		WithHint("Ask for fewer zones at once, or start each glob with a directory and use fewer wildcards.")
}

// comparison compares zones until its budget is spent. After that its answers
// mean nothing, so callers check spent before they trust one.
type comparison struct {
	foldCase bool
	steps    int
}

func newComparison(foldCase bool) *comparison { return &comparison{foldCase, maxSteps} }

// unlimitedComparison is for real files, whose length bounds the work.
func unlimitedComparison(foldCase bool) *comparison { return &comparison{foldCase, math.MaxInt} }

func (c *comparison) spent() bool { return c.steps < 0 }

func (c *comparison) overlap(a, b shape) (witness string, ok bool) {
	c.steps -= stepsPerPair
	if !symbolsMeet(a.symbol, b.symbol) {
		return "", false
	}
	for _, x := range a.choices {
		for _, y := range b.choices {
			switch {
			case x.above(y):
				witness, ok = c.example(y)
			case y.above(x):
				witness, ok = c.example(x)
			default:
				witness, ok = c.intersect(x, y)
			}
			if ok || c.spent() {
				return witness, ok
			}
		}
	}
	return "", false
}

func (c *comparison) covers(zone shape, file choice) bool {
	for _, x := range zone.choices {
		if _, ok := c.intersect(x, file); ok || x.above(file) {
			return true
		}
	}
	return false
}

// symbolsMeet takes "" for the whole file.
func symbolsMeet(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == "" || a == b || strings.HasPrefix(b, a) && b[len(a)] == '.'
}

func (c *comparison) example(x choice) (string, bool) {
	return c.intersect(x, choice{pattern: everything, key: everything})
}

// intersect finds a path that matches both choices.
func (c *comparison) intersect(x, y choice) (string, bool) {
	c.steps--
	if y.plain() && !x.plain() {
		x, y = y, x
	}
	switch {
	case y.plain():
		return x.pattern, x.key == y.key
	case !strings.HasPrefix(x.prefix, y.prefix) && !strings.HasPrefix(y.prefix, x.prefix),
		!strings.HasSuffix(x.suffix, y.suffix) && !strings.HasSuffix(y.suffix, x.suffix):
		return "", false
	case x.plain() && y.key[len(y.prefix):] == everything:
		return x.pattern, len(x.key) >= len(y.prefix)
	}
	return c.search(x.pattern, y.pattern)
}
