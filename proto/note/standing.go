package note

import "github.com/baton/baton/proto"

// standing is how plainly a section's title names the work ahead. Lower is plainer.
type standing int

const (
	standingUrgent     standing = iota // ## Do this first
	standingHeaded                     // ## Next steps
	standingLabelled                   // Next: …
	standingLoose                      // ## To resume
	standingOpen                       // ## Remaining
	standingMixed                      // ## Gotchas and open items
	standingDeferred                   // ## Future ideas
	standingBackground                 // ## Where we left off
	standingStale                      // ## Previous next steps
	standingNone
)

func (p part) namesStep() bool { return p.Meaning == proto.MeaningNextStep && !p.sense.loose }

func (p part) titleClasses() class {
	return classesOf(fold(p.Title[:min(len(p.Title), maxTitleBytes)], ""))
}

func (p part) standing() standing {
	if !p.sense.ahead && p.Meaning != proto.MeaningNextStep && p.Meaning != proto.MeaningOpenWork {
		return standingNone
	}
	kinds := p.titleClasses()
	switch {
	case containsAny(" "+fold(p.Title, "")+" ", " previous ", " old ", " superseded ", " archived ", " historical ", " obsolete "):
		return standingStale
	case p.namesStep() && p.labelled:
		return standingLabelled
	case p.namesStep() && kinds.has(classUrgent):
		return standingUrgent
	case p.namesStep():
		return standingHeaded
	case kinds.has(classAdvice):
		return standingBackground
	case kinds.has(classDeferred):
		return standingDeferred
	case p.Meaning == proto.MeaningNextStep:
		return standingLoose
	case p.Meaning == proto.MeaningOpenWork:
		return standingOpen
	default:
		return standingMixed
	}
}
