package note

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// block is one section of a brief.
type block struct{ title, text string }

func (b block) String() string {
	if b.text == "" {
		return ""
	}
	return "## " + b.title + "\n\n" + b.text
}

// Render writes the whole brief as Markdown that is safe to print.
func Render(brief proto.Brief, now time.Time) string {
	opening, blocks, _ := layOut(brief, now)
	texts := []string{opening}
	for _, b := range blocks {
		texts = append(texts, b.String())
	}
	return joinBlocks(append(texts, outrankNotice)) + "\n"
}

type briefing struct {
	proto.Brief
	now   time.Time
	parts []part
}

// The places of the sections that a summary favours.
const (
	goalBlock = iota
	stepBlock
	constraintsBlock
	wordsBlock
	laterBlocks
)

// layOut returns a brief's opening and its sections in order, all printable, and the user's messages among them.
func layOut(brief proto.Brief, now time.Time) (string, []block, []proto.UserMessage) {
	b := briefing{Brief: brief, now: now}
	var stored proto.Note
	if brief.Note != nil {
		stored = *brief.Note
	}
	b.parts = read(stored.Text)
	step := nextStep(b.parts)
	if stored.NextStep != "" && stored.NextStep != step {
		// The note's own step was overridden, and is shown further down.
		step = stored.NextStep
		for i := range b.parts {
			b.parts[i].inStep = false
		}
	}
	blocks := []block{
		goalBlock:        {"Goal", b.goal()},
		stepBlock:        {"Next step", contained(step)},
		constraintsBlock: {"Constraints", b.carried(proto.MeaningConstraints)},
		wordsBlock:       {title: "The user's words"},
		{"In flight", b.own(proto.MeaningInFlight)},
		{"To-do list", describeTodos(b.Record.Todos)},
	}
	// A note that was written at the end says better where the work stands.
	if brief.Note == nil || stored.Kind == proto.NoteRecovery || stored.Kind == proto.NoteCheckpoint || stored.Text == "" || stored.Generation < brief.Generation-1 {
		blocks = append(blocks, block{"Last commands, newest first", describeCommands(b.Record.Commands)}, block{"Last message to the user", display.Indent(b.Record.LastMessage)})
	}
	blocks = append(blocks,
		block{"Not verified", b.notVerified()},
		block{"Open questions", b.own(proto.MeaningOpenQuestions)},
		block{"The note's own next steps", b.own(proto.MeaningNextStep)})
	for _, t := range topics() {
		if !slices.ContainsFunc(blocks, func(shown block) bool { return shown.title == t.title }) {
			blocks = append(blocks, block{t.title, joinBlocks([]string{b.carried(t.meaning), b.own(t.meaning)})})
		}
	}
	blocks = append(blocks, block{"What you hold", b.holdings()}, block{"Tasks", b.tasks()}, block{"Drift", describeDrift(b.Drift)})
	if stored.Evidence != nil {
		blocks = append(blocks, block{"Evidence", describeEvidence(*stored.Evidence, now)})
	}
	for i := range blocks {
		if blocks[i].text = display.Printable(blocks[i].text); strings.TrimSpace(blocks[i].text) == "" {
			blocks[i].text = ""
		}
	}
	// Only these three are sure to be shown in a summary too.
	words := unquoted(b.Record.Messages, blocks[goalBlock].text+blocks[stepBlock].text+blocks[constraintsBlock].text)
	goal := b.Record.Goal()
	words = slices.DeleteFunc(words, func(message proto.UserMessage) bool { return message == goal && goal.Text == b.FirstPrompt })
	blocks[wordsBlock].text = UserWords(words, b.Record.Omitted, math.MaxInt)
	return display.Printable(b.opening(step != "")), blocks, words
}

func (b briefing) opening(hasStep bool) string {
	texts := []string{
		fmt.Sprintf("# Brief for %s, generation %d", b.Agent, b.Generation),
		strings.TrimSpace(fmt.Sprintf("You are %s. %s", b.Agent, b.origin())),
	}
	if b.MustAccept {
		texts = append(texts, "**First accept this brief; until then your edits are refused.** Call the baton tool `brief` with `accept`, "+
			"or run `baton accept \"<one line restating the situation>\"`.")
	}
	if !hasStep && b.Note != nil && b.Note.Kind != proto.NoteClosing && b.Note.Generation < b.Generation {
		texts = append(texts, "No next step was written down. Go on with what the user asked for, from where the work stands.")
	}
	if len(b.Carried)+len(b.Record.Messages) > 0 {
		texts = append(texts, "An item with an id holds until it is withdrawn with `baton withdraw ID`.")
	}
	if b.Omitted > 0 {
		texts = append(texts, fmt.Sprintf("For its size, this brief leaves out %d of the oldest items, claims and tasks. `baton log %s --json --kind note.carried` and `baton status` have them.", b.Omitted, b.Agent))
	}
	return joinBlocks(texts)
}

func (b briefing) origin() string {
	n := b.Note
	if n == nil {
		return ""
	}
	author := fmt.Sprintf("%s (generation %d)", n.Agent, n.Generation)
	when := fmt.Sprintf("%s (%s)", display.Ago(n.At, b.now), stamp(n.At))
	switch n.Kind {
	case proto.NoteRecovery:
		source := "what it saw of the session and the repository"
		if n.Text != "" || !n.CheckpointAt.IsZero() {
			source = "the last checkpoint and " + source
		}
		if n.Cause != "" {
			when += ": it " + strings.TrimRight(display.OneLine(n.Cause, 300), ".")
		}
		return fmt.Sprintf("%s ended without a handover %s. Baton reconstructed this note from %s.", author, when, source)
	case proto.NoteCheckpoint:
		return fmt.Sprintf("This is a checkpoint that %s saved %s.", author, when)
	case proto.NoteClosing:
		return fmt.Sprintf("%s finished and left this closing note %s.", author, when)
	case proto.NoteAmendment:
		return fmt.Sprintf("The operator amended this note %s.", when)
	default:
		return fmt.Sprintf("%s handed over %s.", author, when)
	}
}

func (b briefing) carried(meaning proto.Meaning) string {
	var rows []string
	for _, c := range b.Carried {
		if c.Meaning != meaning || c.WithdrawnBy != "" {
			continue
		}
		origin := string(c.Agent)
		if c.Generation > 0 {
			origin += fmt.Sprintf(", generation %d", c.Generation)
		}
		row := fmt.Sprintf("[%s, from %s] %s", c.ID, origin, asItem(c.Text))
		if c.Why != "" {
			row += "\n  Why: " + asItem(c.Why)
		}
		rows = append(rows, row)
	}
	return bullets(rows)
}

// own returns the note's sections of one meaning. Those that are carried never
// come from here, so what was withdrawn is not shown.
func (b briefing) own(meaning proto.Meaning) string {
	if isCarried(meaning) {
		return ""
	}
	var texts []string
	for _, p := range b.parts {
		if p.Meaning != meaning || p.inStep {
			continue
		}
		text := b.withoutRepeats(contained(filledText(p.Text)))
		switch {
		case text == "" && p.sense.extra == 0, text == outrankNotice, meaning != proto.MeaningNotVerified && text != "" && p.sense.extra == 0 && isNothing(text), p.sense.isWork() && isNothing(text):
		case p.Title == "", fold(p.Title, "") == fold(string(meaning), ""), meaning != proto.MeaningOther && p.sense.exact() && texts == nil && !strings.ContainsAny(strings.TrimLeft(p.Title, "0123456789"), "(0123456789"):
			texts = append(texts, text)
		default:
			texts = append(texts, "### "+oneLine(p.Title), text)
		}
	}
	return joinBlocks(texts)
}

// withoutRepeats drops the lines that the brief has elsewhere, as carried items or as evidence.
func (b briefing) withoutRepeats(text string) string {
	shown := map[string]bool{}
	for _, c := range b.Carried {
		shown[c.Text] = true
	}
	return trimBlock(strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(row string) bool {
		row, _ = cutBullet(row)
		return shown[row] || isObserved(row) && b.Note.Evidence != nil
	}), "\n"))
}

func (b briefing) sections() []proto.Section {
	sections := make([]proto.Section, len(b.parts))
	for i, p := range b.parts {
		sections[i] = p.Section
	}
	return sections
}

func (b briefing) goal() string {
	carried := b.carried(proto.MeaningGoal)
	// A goal that is in the journal becomes a carried one when a note gives another.
	if b.FirstPrompt == "" || carried != "" && (b.FirstPrompt != b.Record.Goal().Text || strings.Contains(carried, b.FirstPrompt)) {
		return carried
	}
	return joinBlocks([]string{contained(b.FirstPrompt), carried})
}

func (b briefing) notVerified() string {
	text := joinBlocks([]string{b.own(proto.MeaningNotVerified), contained(unverifiedRemarks(b.sections()))})
	switch {
	case b.Note == nil:
		return "Unknown: there is no note."
	case b.Note.Kind != proto.NoteRecovery:
		return cmp.Or(text, "Unknown: the note does not say.")
	}
	unknown := "what the session meant to do next"
	if at := b.Note.CheckpointAt; !at.IsZero() {
		unknown = fmt.Sprintf("what the session did after its checkpoint of %s (%s), whether the next step is already done", stamp(at), display.Ago(at, b.now))
	}
	unknown = "Since the note is reconstructed, these are unknown: " + unknown + ", and whether the changed files are complete, build or pass their tests."
	if b.Transcript != "" {
		unknown += " The client's own transcript is " + code(b.Transcript) + "."
	}
	return joinBlocks([]string{text, unknown})
}

func (b briefing) holdings() string {
	var rows []string
	if b.Worktree != "" {
		rows = append(rows, "Worktree: "+code(b.Worktree)+"; paths are relative to it")
	}
	if b.Unread > 0 {
		rows = append(rows, display.Count(b.Unread, "unread message")+": `baton inbox`")
	}
	if b.Note != nil && b.Note.Evidence != nil && b.Note.Evidence.Saved != nil {
		rows = append(rows, describeSaved(*b.Note.Evidence.Saved)...)
	}
	for _, claim := range b.Claims {
		row := fmt.Sprintf("A %s claim on %s", claim.Mode, code(string(claim.Zone)))
		if claim.Why != "" {
			row += " (" + oneLine(claim.Why) + ")"
		}
		if claim.Softened {
			row += ", which was hard until its holder went away"
		}
		rows = append(rows, row)
	}
	return bullets(rows)
}

func (b briefing) tasks() string {
	var rows, outputs []string
	for _, task := range b.Tasks {
		state := string(task.State)
		if task.Agent != "" {
			state += ", " + string(task.Agent)
		}
		row := fmt.Sprintf("%s (%s): %s", code(string(task.ID)), state, oneLine(task.Goal))
		if task.Recommendation != "" {
			row += " Recommended: " + oneLine(task.Recommendation)
		}
		if task.Reason != "" {
			row += " Last word: " + oneLine(task.Reason)
		}
		rows = append(rows, row)
		if proof := task.Proof; task.Agent == b.Agent && proof != nil && !proof.Passed() && proof.Output != "" {
			outputs = append(outputs, fmt.Sprintf("The check of %s failed. Its output ended:\n\n%s", code(string(task.ID)), display.Indent(proof.Output)))
		}
	}
	return joinBlocks(append([]string{bullets(rows)}, outputs...))
}
