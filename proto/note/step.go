package note

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/proto"
)

// candidates holds a note's parts with the rank of each.
type candidates struct {
	parts []part
	ranks []stepRank
	// order is that in which parts of equal rank are taken.
	order []int
}

// take returns the work of the parts that have the given ranks, in that order.
func (c candidates) take(wanted ...stepRank) string {
	var steps []string
	for _, rank := range wanted {
		for _, i := range c.order {
			p := c.parts[i]
			if c.ranks[i] != rank {
				continue
			}
			if step := p.work(); step != "" {
				// A section of another meaning keeps its own place in the brief.
				steps, c.parts[i].inStep = append(steps, step), p.Meaning == proto.MeaningNextStep || p.Meaning == proto.MeaningOpenWork
			}
		}
	}
	return joinBlocks(steps)
}

// nextStep returns the work ahead, and sets inStep on the parts that gave it.
func nextStep(parts []part) string {
	c := candidates{parts, make([]stepRank, len(parts)), newestFirst(parts)}
	declined := slices.ContainsFunc(parts, func(p part) bool { return p.namesStep() && filledText(p.Text) != "" && isNothing(filledText(p.Text)) })
	for i, p := range parts {
		c.ranks[i] = p.rank()
		if declined && !p.namesStep() && p.Meaning != proto.MeaningOpenWork {
			c.ranks[i] = rankNone
		}
	}
	if headed := c.take(rankUrgent, rankHeaded); headed != "" {
		return joinBlocks([]string{headed, c.take(rankLabelled)})
	}
	if labelled := c.take(rankLabelled); labelled != "" {
		// A label may be a passing remark, so it does not displace a heading.
		for i, p := range parts {
			if p.labelled {
				c.ranks[i] = rankNone
			}
		}
		return joinBlocks([]string{labelled, c.take(rankLoose, rankOpen, rankResume, rankBackground)})
	}
	if declined {
		return c.take(rankOpen)
	}
	return cmp.Or(c.unnamedStep(), c.take(rankStale))
}

// unnamedStep returns the work ahead where no title names the step outright.
// Prose is never searched for it: a wrong guess starts a session that costs money.
func (c candidates) unnamedStep() string {
	var rest []part
	for _, i := range c.order {
		if p := c.parts[i]; c.ranks[i] == rankNone && p.Meaning != proto.MeaningRejected && p.Meaning != proto.MeaningWorklog {
			rest = append(rest, p)
		}
	}
	step := c.take(rankLoose, rankOpen, rankMixed)
	return joinBlocks([]string{cmp.Or(step, openItems(rest)), c.take(rankResume, rankBackground)})
}

var datePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`20\d\d-[01]\d-[0-3]\d`) })

// newestFirst returns the indexes of parts by the date of the entry that each
// lies in. A note kept as a log may grow at either end.
func newestFirst(parts []part) []int {
	order, dates := make([]int, len(parts)), make([]string, len(parts))
	date := ""
	for i, p := range parts {
		if !p.labelled {
			date = cmp.Or(datePattern().FindString(p.Title), date)
		}
		// What stands above the first dated entry is kept up to date.
		order[i], dates[i] = i, cmp.Or(date, "9")
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(dates[b], dates[a]) })
	return order
}
