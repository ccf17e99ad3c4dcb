package claims

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// indexedClaim is a zone that is held, or one that is awaited.
type indexedClaim struct {
	claim  proto.Claim
	shape  shape
	waiter *waiter // nil when the zone is held
}

// compareEntries orders awaited zones by their turn, and then all by agent and zone.
func compareEntries(a, b *indexedClaim) int {
	if a.waiter != b.waiter {
		return cmp.Compare(a.waiter.turn, b.waiter.turn)
	}
	if a.claim.Agent != b.claim.Agent {
		return cmp.Compare(a.claim.Agent, b.claim.Agent)
	}
	return cmp.Compare(a.claim.Zone, b.claim.Zone)
}

type (
	bucket   []*indexedClaim
	bySuffix = trie[byMiddle]
)

// byMiddle tells apart globs with the same ends, such as **/gen/** and **/api/**.
type byMiddle struct {
	directories trie[bucket] // middles that end in a slash
	others      trie[bucket]
}

func (m *byMiddle) change(middle string, delta int, edit func(*bucket)) {
	if strings.HasSuffix(middle, "/") {
		m.directories.change(middle, delta, edit)
	} else {
		m.others.change(middle, delta, edit)
	}
}

func (m *byMiddle) each(visit func(*bucket)) {
	m.directories.each(visit)
	m.others.each(visit)
}

// index narrows a table to the entries that might overlap a zone, by the
// literal text in their choices. Suffixes are stored backwards.
type index struct {
	paths trie[bucket]
	globs trie[bySuffix] // by prefix, then suffix, then middle
	// The same entries by suffix alone, for asking about a glob like **/*.go.
	pathEnds, globEnds trie[bucket]
}

func (x *index) add(e *indexedClaim) {
	x.change(e, 1, func(b *bucket) { *b = append(*b, e) })
}

func (x *index) remove(e *indexedClaim) {
	x.change(e, -1, func(b *bucket) {
		i := slices.Index(*b, e)
		*b = slices.Delete(*b, i, i+1)
	})
}

func (x *index) change(e *indexedClaim, delta int, edit func(*bucket)) {
	for _, c := range e.shape.choices {
		end := reversed(c.suffix)
		if c.plain() {
			x.paths.change(c.key, delta, edit)
			x.pathEnds.change(end, delta, edit)
			continue
		}
		x.globEnds.change(end, delta, edit)
		x.globs.change(c.prefix, delta, func(suffixes *bySuffix) {
			suffixes.change(end, delta, func(middles *byMiddle) { middles.change(c.middle(), delta, edit) })
		})
	}
}

// near returns, in order, the entries that pass keep and might overlap zone.
func (x *index) near(zone shape, c *comparison, keep func(*indexedClaim) bool) []*indexedClaim {
	var found []*indexedClaim
	collect := func(b *bucket) {
		c.steps -= len(*b)
		for _, e := range *b {
			if keep(e) {
				found = append(found, e)
			}
		}
	}
	for _, asked := range zone.choices {
		x.paths.along(asked.prefix, func(b *bucket, rest string) {
			if rest == "" || rest[0] == '/' {
				collect(b)
			}
		})
		if asked.plain() {
			x.nearPath(asked.key, collect)
		} else {
			x.nearGlob(asked, collect)
		}
		if c.spent() {
			return nil
		}
	}
	slices.SortFunc(found, compareEntries)
	return slices.Compact(found)
}

// nearPath visits what lies beneath a path, and the globs whose literal parts it has.
func (x *index) nearPath(path string, visit func(*bucket)) {
	directory, end := path+"/", reversed(path)
	x.paths.beneath(directory).each(visit)
	x.globs.beneath(directory).each(func(suffixes *bySuffix) {
		suffixes.each(func(middles *byMiddle) { middles.each(visit) })
	})
	x.globs.along(path, func(suffixes *bySuffix, rest string) {
		suffixes.along(end[:len(rest)], func(middles *byMiddle, unmatched string) {
			between := rest[:len(unmatched)]
			middles.directories.within(between, visit)
			middles.others.within(between, visit)
		})
	})
}

// nearGlob visits the entries that agree with both ends of a glob. Those beneath
// its prefix are reached from whichever end has fewer.
func (x *index) nearGlob(glob choice, visit func(*bucket)) {
	end := reversed(glob.suffix)
	paths := x.paths.beneath(glob.prefix)
	if ending := x.pathEnds.beneath(end); ending.count() < paths.count() {
		paths = ending
	}
	paths.each(visit)

	ending := x.globEnds.beneath(end).count()
	x.globEnds.above(end, func(b *bucket) { ending += len(*b) })
	if ending < x.globs.beneath(glob.prefix).count() {
		x.globEnds.agreeing(end, visit)
		return
	}
	shallow := glob.inOneDirectory()
	x.globs.agreeing(glob.prefix, func(suffixes *bySuffix) {
		suffixes.agreeing(end, func(middles *byMiddle) {
			if shallow {
				middles.directories.within(glob.prefix, visit)
				middles.others.each(visit)
			} else {
				middles.each(visit)
			}
		})
	})
}

// overlapping calls visit, in order, with each entry that passes keep and
// overlaps zone. It stops early if the comparison's budget is spent.
func (x *index) overlapping(zone shape, c *comparison, keep func(*indexedClaim) bool, visit func(e *indexedClaim, witness string)) {
	for _, e := range x.near(zone, c, keep) {
		witness, ok := c.overlap(zone, e.shape)
		if c.spent() {
			return
		}
		if ok {
			visit(e, witness)
		}
	}
}
