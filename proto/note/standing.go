package note

import (
	"regexp"
	"strings"
	"sync"

	"github.com/baton/baton/proto"
)

// standing is how plainly a section's title names the work ahead. Lower is plainer.
type standing int

const (
	standingUrgent     standing = iota // ## Do this first
	standingHeaded                     // ## Next steps
	standingLabelled                   // Next: …, or ## Where to pick up
	standingLoose                      // ## For the next release
	standingOpen                       // ## Remaining
	standingMixed                      // ## Gotchas and open items
	standingResume                     // ## To resume, which may only say how to start the server
	standingBackground                 // ## Where we left off
	standingStale                      // ## Previous next steps
	standingDeferred                   // ## Future ideas, which are never the step
	standingNone
)

func (p part) namesStep() bool { return p.Meaning == proto.MeaningNextStep && !p.sense.loose }

func (p part) titleClasses() class {
	return classesOf(fold(p.Title[:min(len(p.Title), maxTitleBytes)], ""))
}

func (p part) standing() standing {
	if isDeferred(p.Title) {
		return standingDeferred
	}
	if p.isNumberedTask() {
		return standingOpen
	}
	if !p.sense.ahead && p.Meaning != proto.MeaningNextStep && p.Meaning != proto.MeaningOpenWork {
		return standingNone
	}
	kinds := p.titleClasses()
	switch {
	case kinds.has(classStale):
		return standingStale
	case p.sense.passing:
		return standingMixed
	case kinds.has(classResume) && kinds.has(classAdvice) && !kinds.has(classNext):
		return standingBackground
	case p.Meaning == proto.MeaningNextStep && !kinds.has(classNext) && isReadingList(p.Text):
		return standingResume
	case p.namesStep() && (p.labelled || kinds.has(classResume) && !kinds.has(classNext|classUrgent)):
		return standingLabelled
	case p.namesStep() && kinds.has(classUrgent):
		return standingUrgent
	case p.namesStep():
		return standingHeaded
	case kinds.has(classAdvice):
		return standingBackground
	case p.Meaning == proto.MeaningNextStep && kinds.has(classResume) && !kinds.has(classUrgent|classTask):
		return standingResume
	case p.Meaning == proto.MeaningNextStep:
		return standingLoose
	case p.Meaning == proto.MeaningOpenWork:
		return standingOpen
	default:
		return standingMixed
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
