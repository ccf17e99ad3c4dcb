package note

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/baton/baton/proto"
)

// stepRank is how plainly a section's title names the work ahead. Lower is plainer.
type stepRank int

const (
	rankUrgent     stepRank = iota // ## Do this first
	rankHeaded                     // ## Next steps
	rankLabelled                   // Next: …, or ## Where to pick up
	rankLoose                      // ## For the next release
	rankOpen                       // ## Remaining
	rankMixed                      // ## Gotchas and open items
	rankResume                     // ## To resume, which may only say how to start the server
	rankBackground                 // ## Where we left off
	rankStale                      // ## Previous next steps
	rankDeferred                   // ## Future ideas, which are never the step
	rankNone
)

func (p part) namesStep() bool { return p.Meaning == proto.MeaningNextStep && !p.sense.loose }

func (p part) rank() stepRank {
	if isDeferred(p.Title) {
		return rankDeferred
	}
	if !p.sense.ahead && p.Meaning != proto.MeaningNextStep && p.Meaning != proto.MeaningOpenWork {
		return rankNone
	}
	kinds := classesOf(fold(p.Title[:min(len(p.Title), maxTitleBytes)], ""))
	switch {
	case kinds.has(classStale):
		return rankStale
	case p.sense.passing:
		return rankMixed
	case kinds.has(classResume) && kinds.has(classAdvice) && !kinds.has(classNext):
		return rankBackground
	case p.namesStep() && (p.labelled || kinds.has(classResume) && !kinds.has(classNext|classUrgent)):
		return rankLabelled
	case p.namesStep() && kinds.has(classUrgent):
		return rankUrgent
	case p.namesStep():
		return rankHeaded
	case kinds.has(classAdvice):
		return rankBackground
	case p.Meaning == proto.MeaningNextStep && kinds.has(classResume) && !kinds.has(classUrgent):
		return rankResume
	case p.Meaning == proto.MeaningNextStep:
		return rankLoose
	case p.Meaning == proto.MeaningOpenWork:
		return rankOpen
	default:
		return rankMixed
	}
}

var taskNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\PL*(?:task|job|aufgabe|tâche|tarea|задача|завдання) #?\d+(?: \([^()]*\))?\PL*`)
})

// class is a set of kinds of word, which rank the titles that name work ahead.
type class uint16

const (
	classUrgent   class = 1 << iota // first, now
	classDeferred                   // future, optional
	classPast                       // completed, previous
	classAdvice                     // notes, how to, left off
	classResume                     // continue, pick up: getting back to the work
	classNext                       // next: the step itself
	classStale                      // previous, superseded
)

func (c class) has(kinds class) bool { return c&kinds != 0 }

// classWords is written like keywordRows.
func classWords() map[class]string {
	return map[class]string{
		classUrgent: `first, now, immediate*, urgent*, start here, top priority, highest priority, zuerst, sofort, jetzt, d'abord, premier, immédiat*, maintenant,
			primero, ahora, inmediat*, agora, сначала, сейчас, срочн*, спочатку, зараз, термінов*, 立即, 马上, 首先, 最优先, 最優先, まず, 最初, 먼저, 즉시, 바로`,
		classDeferred: `future, later, someday, eventually, optional, deferred, parked, backlog, idea*, nice to have, wishlist, long term, longer term, low priority, not blocking, non blocking, not part of,
			out of scope, not in scope, won't do, wont do, won't fix, not planned, non goal*, possible follow*, potential follow*,
			später, ideen, künftig*, zukünftig*, plus tard, futur*, idées, más adelante, opcional*, потом, позже, пізніше, будущ*, майбутн*, 未来, 未來, 长期, 可选, 将来, 나중, 장기`,
		classPast: `done, completed, finished, fixed, resolved, closed, applied, made, taken, performed, shipped, delivered, added, landed, implemented, did, was, were,
			previous, prior, earlier, old, former, superseded, archived, historical, history, obsolete, last session, this session,
			erledigt*, bisherig*, früher*, terminé*, réalisé*, effectué*, précédent*, ancien*, hech*, realizad*, completad*, anterior*, feit*,
			выполнен*, сделан*, предыдущ*, виконан*, зроблен*, попередн*, 已, 历史, 歷史, 上次, 上一, 済, 完了, 前回, 완료, 이전`,
		classAdvice: `left off, how to, comment, cómo, как, як, 如何, checklist, check list, kickoff, committed, note*, context, tips, advice, guidance, reminder*, to know, read, reading, prompt, command*, quick start,
			hinweis*, nota*, contexte, contexto, conseil*, consejo*, заметк*, нотатк*, 提示, 须知, メモ, 메모, 참고`,
		classResume: `resum*, continu*, pick up, pick this up, picking up, pickup, new session, new chat, fresh session, weitermachen, wiedereinstieg, fortsetz*,
			reprendre, reprise, retom*, riprendere, продовж*, продолж*, 继续, 繼續, 再開, 재개`,
		classNext: `next, nächst*, prochain*, próxim*, siguiente*, prossim*, наступн*, следующ*, 下一, 次の, 次に, 다음`,
		classStale: `previous, prior, earlier, old, older, superseded, archive*, historical, obsolete, outdated, stale,
			veraltet*, frühere*, obsolète*, ancien*, obsolet*, anterior*, устарев*, застаріл*, 旧, 过时, 已过期, 이전`,
	}
}

type classPhrase struct {
	phrase
	class class
}

var classPhrases = sync.OnceValue(func() map[string][]classPhrase {
	byPrefix := map[string][]classPhrase{}
	for kind, list := range classWords() {
		for _, p := range phrasesOf(list, 0) {
			key := classKey(p.pieces[0])
			byPrefix[key] = append(byPrefix[key], classPhrase{p, kind})
		}
	}
	return byPrefix
})

// classKey returns the first character of an unspaced script, or else the first two bytes.
func classKey(words string) string {
	_, size := utf8.DecodeRuneInString(words)
	return words[:min(len(words), max(size, 2))]
}

// classesOf returns the kinds of all the words of a folded text.
func classesOf(words string) class {
	var found class
	previous := ' '
	for at, r := range words {
		if r != ' ' && (previous == ' ' || unspaced(r) || unspaced(previous)) {
			found |= classesAt(words[at:])
		}
		previous = r
	}
	return found
}

// classesAt returns the kinds of the phrases that begin a folded text.
func classesAt(words string) class {
	var found class
	for _, p := range classPhrases()[classKey(words)] {
		if !found.has(p.class) && p.match(words) > 0 {
			found |= p.class
		}
	}
	return found
}

// isDeferred reports whether a title puts its work off, and names no other work beside it.
func isDeferred(title string) bool {
	title = title[:min(len(title), maxTitleBytes)]
	kinds := classesOf(fold(title, ""))
	alsoNow := kinds.has(classUrgent) || containsAny(strings.ToLower(title), "next steps and ", "next steps &", "next steps /")
	return kinds.has(classDeferred) && !alsoNow
}
