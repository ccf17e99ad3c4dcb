package note

import (
	"regexp"
	"strings"
	"sync"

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

func (p part) titleClasses() class {
	return classesOf(fold(p.Title[:min(len(p.Title), maxTitleBytes)], ""))
}

func (p part) rank() stepRank {
	if isDeferred(p.Title) {
		return rankDeferred
	}
	if p.isNumberedTask() {
		return rankOpen
	}
	if !p.sense.ahead && p.Meaning != proto.MeaningNextStep && p.Meaning != proto.MeaningOpenWork {
		return rankNone
	}
	kinds := p.titleClasses()
	switch {
	case kinds.has(classStale):
		return rankStale
	case p.sense.passing:
		return rankMixed
	case kinds.has(classResume) && kinds.has(classAdvice) && !kinds.has(classNext):
		return rankBackground
	case p.Meaning == proto.MeaningNextStep && !kinds.has(classNext) && isReadingList(p.Text):
		return rankResume
	case p.namesStep() && (p.labelled || kinds.has(classResume) && !kinds.has(classNext|classUrgent)):
		return rankLabelled
	case p.namesStep() && kinds.has(classUrgent):
		return rankUrgent
	case p.namesStep():
		return rankHeaded
	case kinds.has(classAdvice):
		return rankBackground
	case p.Meaning == proto.MeaningNextStep && kinds.has(classResume) && !kinds.has(classUrgent|classTask):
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

// isNumberedTask reports whether a title is an order such as "Task 1: add the index".
func (p part) isNumberedTask() bool {
	number := taskNumber().FindString(p.Title)
	return number != "" && !p.labelled && classesAt(fold(p.Title[len(number):], "")).has(classVerb) && !p.titleClasses().has(classPast)
}

// isReadingList reports whether a text begins by saying what to read.
func isReadingList(text string) bool {
	first, _ := cutBullet(text[:min(len(text), maxTitleBytes)])
	return strings.HasPrefix(fold(first, "")+" ", "read ")
}
