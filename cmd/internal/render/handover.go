package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// HandoverReply says that the session is over, and who continues.
func HandoverReply(reply proto.HandoverReply) string {
	var out text
	out.addf("Handed over: generation %d of %s is retired and can change nothing more.", reply.From, reply.Agent)
	out.add(reply.Continues)
	out.nextStep(reply.NextStep)
	if reply.Copy != "" {
		out.addf("Copy of the note: %s", reply.Copy)
	}
	if reply.Saved != nil { // The warnings name what it lacks.
		out.saved(&proto.SavedWork{Ref: reply.Saved.Ref})
	}
	out.add(Findings(reply.Findings))
	out.warn(reply.Warnings)
	return out.String()
}

// CheckpointReply says what was stored.
func CheckpointReply(reply proto.CheckpointReply) string {
	var out text
	out.addf("Stored for the successors of %s.", reply.Agent)
	out.nextStep(reply.NextStep)
	for _, item := range reply.Carried {
		out.add(Carried(item))
	}
	out.saved(reply.Saved)
	out.add(Findings(reply.Findings))
	out.warn(reply.Warnings)
	return out.String()
}

// BriefReply is the whole brief.
func BriefReply(reply proto.BriefReply) string {
	return strings.TrimRight(display.Printable(reply.Text), "\n")
}

// AcceptReply says who the caller is now, and what it holds.
func AcceptReply(reply proto.AcceptReply) string {
	var out text
	out.addf("Accepted the handover of %s. You are %s, generation %d, and hold %s.",
		reply.From, reply.Agent, reply.Generation, display.Count(reply.Claims, "claim"))
	for _, lost := range reply.Lost {
		out.addf("Not yours: %s.", conflict(lost))
	}
	if out.unread(reply.Unread); reply.UserWords != "" {
		out.paragraph("The user's words to " + string(reply.From) + ". " + reply.UserWords)
	}
	return out.String()
}

// HistoryReply tells the chain of generations, oldest first.
func HistoryReply(reply proto.HistoryReply) string {
	var out text
	for _, generation := range reply.Generations {
		out.paragraph(generationStory(generation))
	}
	if len(reply.Carried) > 0 {
		out.paragraph("Carried down the chain:")
	}
	for _, item := range reply.Carried {
		out.add("  " + Carried(item))
	}
	if len(out) == 0 {
		out.addf("%s has had no session yet.", reply.Agent)
	}
	return out.String()
}

func generationStory(generation proto.Generation) string {
	var out text
	end := "is at work"
	if !generation.Live() {
		end = generation.End.Words() + " " + moment(generation.EndedAt)
	}
	if generation.Exit != nil && generation.End == proto.EndCrashed {
		end += fmt.Sprintf(" (status %d)", generation.Exit.Status)
	}
	out.addf("Generation %d of %s began %s and %s.", generation.Generation, generation.Agent, moment(generation.StartedAt), end)
	if generation.Restatement != "" {
		out.addf("  Restatement: %s", generation.Restatement)
	}
	for _, note := range generation.Notes {
		out.addf("  Note (%s, %s):", note.Kind, moment(note.At))
		out.quote(note.Text)
		if note.NextStep != "" {
			out.addf("  Next step: %s", summary(note.NextStep))
		}
	}
	return out.String()
}

// Carried shows one carried item with its id.
func Carried(item proto.Carried) string {
	words := fmt.Sprintf("%s (%s, generation %d): %s", item.ID, item.Meaning, item.Generation, item.Text)
	if item.Meaning == proto.MeaningOther {
		words = fmt.Sprintf("%s (the user to %s): %s", item.ID, item.Agent, summary(item.Text))
	}
	if item.Why != "" {
		words += " Why: " + item.Why
	}
	if item.WithdrawnBy != "" {
		words += fmt.Sprintf(" [withdrawn by %s]", item.WithdrawnBy)
	}
	return line(words)
}

// Findings lists what the checks say of a note, each with its line and remedy.
func Findings(findings []proto.Finding) string {
	var out text
	for _, finding := range findings {
		out.addf("line %d: %s: %s [%s]", finding.Line, finding.Severity, finding.Message, finding.Rule)
		if finding.Remedy != "" {
			out.addf("  %s", finding.Remedy)
		}
	}
	return out.String()
}

func (t *text) nextStep(step string) {
	if step != "" {
		t.addf("Next step: %s", summary(step))
	}
}

func (t *text) saved(work *proto.SavedWork) {
	if work == nil {
		return
	}
	t.addf("Uncommitted work is saved at %s", work.Ref)
	for _, skipped := range work.Skipped {
		t.addf("Not saved: %s (%s)", skipped.Path, skipped.Reason)
	}
}

func moment(at time.Time) string { return at.Local().Format(time.DateTime) }
