package note

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/baton/baton/proto"
)

// maxTitleBytes is as far as a title is read for its meaning.
const maxTitleBytes = 200

// titleMeaning is what the words of a title say.
type titleMeaning struct {
	meaning proto.Meaning
	// known is false for a title without any keyword.
	known bool
	loose bool
	// ahead is set if the title names work to do, whatever else it names.
	ahead bool
	// passing is set if it names work only beside something else, as "Done and not done" does.
	passing bool
	// extra counts the words that are neither keyword nor filler.
	extra int
}

func (s titleMeaning) exact() bool { return s.known && s.extra == 0 }

func (s titleMeaning) isWork() bool {
	return s.meaning == proto.MeaningNextStep || s.meaning == proto.MeaningOpenWork
}

// The ranks of the phrases that are in no row.
const (
	rankFiller  = -1
	rankProduct = -2
)

type phrase struct {
	// pieces lie between the stars.
	pieces []string
	rank   int
}

type vocabulary struct {
	rows    []keywordRow
	byFirst map[rune][]phrase
}

var keywords = sync.OnceValue(func() vocabulary {
	v := vocabulary{rows: keywordRows(), byFirst: map[rune][]phrase{}}
	add := func(list string, rank int) {
		for _, p := range phrasesOf(list, rank) {
			first, _ := utf8.DecodeRuneInString(p.pieces[0])
			v.byFirst[first] = append(v.byFirst[first], p)
		}
	}
	add(productNames, rankProduct)
	add(fillerWords, rankFiller)
	for rank, row := range v.rows {
		add(row.phrases, rank)
	}
	return v
})

// phrasesOf reads a list that commas and line ends separate.
func phrasesOf(list string, rank int) []phrase {
	var phrases []phrase
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		if folded := fold(entry, "*"); folded != "" {
			phrases = append(phrases, phrase{strings.Split(folded, "*"), rank})
		}
	}
	return phrases
}

// unspaced reports whether a keyword in r's script may stand inside a word.
func unspaced(r rune) bool {
	return r >= 0x1100 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// fold reduces text to lower-case words without accents, one space apart.
func fold(text, keep string) string {
	var folded strings.Builder
	gap := false
	for _, r := range norm.NFD.String(text) {
		switch {
		case r >= '\u0300' && r <= '\u036f':
		case unicode.IsLetter(r) || r == '\u3099' || r == '\u309a' || strings.ContainsRune(keep, r):
			if gap && folded.Len() > 0 {
				folded.WriteByte(' ')
			}
			folded.WriteRune(unicode.ToLower(r))
			gap = false
		default:
			gap = true
		}
	}
	return norm.NFC.String(folded.String())
}

// match returns the length of p at the start of text, or 0.
func (p phrase) match(text string) int {
	rest := text
	for i, piece := range p.pieces {
		if i > 0 {
			rest = strings.TrimLeftFunc(rest, unicode.IsLetter)
		}
		var ok bool
		if rest, ok = strings.CutPrefix(rest, piece); !ok {
			return 0
		}
	}
	length := len(text) - len(rest)
	last, _ := utf8.DecodeLastRuneInString(text[:length])
	next, _ := utf8.DecodeRuneInString(rest)
	if rest == "" || next == ' ' || unspaced(last) || unspaced(next) {
		return length
	}
	return 0
}

// meaningOfTitle reads a title. An aside in parentheses counts only if the rest says nothing.
func meaningOfTitle(title string) titleMeaning {
	title = title[:min(len(title), maxTitleBytes)]
	at := strings.IndexAny(title, "(（")
	if at <= 0 {
		s := senseOfWords(fold(title, ""))
		// "Task 2" is one of several, and must not bind later generations as their goal.
		if s.meaning == proto.MeaningGoal && taskNumber().MatchString(title) {
			return titleMeaning{meaning: proto.MeaningOther, extra: 1}
		}
		return s
	}
	main, aside := meaningOfTitle(title[:at]), senseOfWords(fold(title[at:], ""))
	// "Changes made (not yet committed)" tells of the past, and a long aside is a remark.
	remark := aside.extra > 3 || hasVerdict(title[at:]) || classesOf(fold(title[:at], "")).has(classPast)
	if main.meaning != proto.MeaningOther {
		main.ahead = main.ahead || aside.meaning == proto.MeaningOpenWork && !remark
		if main.meaning == proto.MeaningOpenWork && aside.meaning == proto.MeaningNextStep && !remark {
			main.meaning, main.loose = proto.MeaningNextStep, true
		}
		return main
	}
	whole := senseOfWords(fold(title, ""))
	if whole.meaning == proto.MeaningOpenWork && remark {
		return main
	}
	whole.passing = whole.passing || whole.isWork() && aside.extra > 0 && main.extra > 1
	return whole
}

func senseOfWords(words string) titleMeaning {
	v := keywords()
	best, bestBare := len(v.rows), len(v.rows)
	covered, masked, halves := 0, 0, 0
	previous, open, done := ' ', false, false
	for at, r := range words {
		starts := r != ' ' && (previous == ' ' || unspaced(r) || unspaced(previous))
		previous = r
		if !starts || at < masked {
			continue
		}
		for _, p := range v.byFirst[r] {
			length := p.match(words[at:])
			if length == 0 {
				continue
			}
			if p.rank == rankProduct {
				masked = at + length
				break
			}
			switch {
			case p.rank == rankFiller:
			case !v.rows[p.rank].bare:
				best = min(best, p.rank)
				open = open || v.rows[p.rank].meaning == proto.MeaningOpenWork
				// The "done" of "not done" is covered by the longer phrase.
				done = done || v.rows[p.rank].meaning == proto.MeaningDone && at >= covered
			case at >= covered || unspaced(r):
				bestBare = min(bestBare, p.rank)
			}
			covered = max(covered, at+length)
		}
		if at >= covered {
			// Two characters of an unspaced script make about one word.
			halves++
			if !unspaced(r) {
				halves++
			}
		}
	}
	s := titleMeaning{meaning: proto.MeaningOther, extra: (halves + 1) / 2}
	// "Notes for the next agent" are advice, where "For the next agent" is a step.
	advice := classesOf(words).has(classAdvice) && best < len(v.rows) && v.rows[best].loose
	if bestBare < best && s.extra == 0 && !advice && !outweighsBare(v.rows, best, bestBare) {
		best = bestBare
	}
	// A long title that happens to hold "constraint" must not bind every later generation.
	if best < len(v.rows) && (s.extra <= 3 || !isCarried(v.rows[best].meaning)) {
		s.meaning, s.loose, s.known = v.rows[best].meaning, v.rows[best].loose, true
	}
	s.passing = s.meaning == proto.MeaningOpenWork && (done || s.extra > 5)
	s.ahead = s.isWork() || !isCarried(s.meaning) && open
	return s
}

// outweighsBare keeps "Task status" and "Tasks completed" from being read as
// the task, while "Goal and current state" is still the goal.
func outweighsBare(rows []keywordRow, rank, bare int) bool {
	if rank == len(rows) {
		return false
	}
	switch rows[rank].meaning {
	case proto.MeaningOther, proto.MeaningNextStep:
		return false
	case proto.MeaningInFlight:
		return rows[bare].meaning != proto.MeaningGoal || rank < len(rows)-2
	default:
		return true
	}
}

// cleanTitle removes the markup around a title and keeps all its words.
func cleanTitle(title string) string {
	title = strings.ReplaceAll(title, "**", "")
	return strings.TrimFunc(title, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("#*_=-~|>:：【】", r) || r >= '\u2500' && r <= '\u25ff'
	})
}

// forbids reports whether a title turns what is listed under it into its opposite.
func forbids(title string) bool {
	words := " " + fold(title, "") + " "
	for _, word := range []string{
		" not ", " don t ", " don ts ", " dont ", " donts ", " never ", " avoid ", " no ", " non goals ", " out of scope ", " off limits ",
		" nicht ", " pas ", " не ", "禁止", "금지",
	} {
		if strings.Contains(words, word) {
			return true
		}
	}
	return false
}
