package hook

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

const (
	// listed is how many agents or claims the opening names.
	listed = 12
	// mailRoom is what a brief leaves for the mail that follows it.
	mailRoom = 1_000

	workflow = "Your edits are checked against other agents' claims, and their mail is shown to you as it arrives. " +
		"Where a message names a baton command, the baton tools do the same, and they also work where your shell cannot reach Baton."
)

// introduceLate makes up for a start at which the model could not be told who it is.
func (h *invocation) introduceLate(ctx context.Context) {
	source := h.markers.read(unannouncedMarker)
	if source == "" {
		return
	}
	if self, err := call(ctx, h, proto.OpSelf, proto.None{}); err == nil {
		h.markers.remove(unannouncedMarker)
		h.introduce(ctx, proto.ClientStartReply{Self: self}, proto.StartSource(source))
	}
}

// introduce gives the brief first, since its next step matters most, and then the situation.
func (h *invocation) introduce(ctx context.Context, started proto.ClientStartReply, source proto.StartSource) {
	situation := cut(describe(started), proto.MaxInjectedChars/3)
	// A resumed conversation still knows all that its last note would tell it.
	if started.MustAccept || source != proto.SourceResume {
		brief, err := call(ctx, h, proto.OpBrief, proto.AgentRequest{})
		launchedWithGoal := started.Session.Runner != "" && brief.FirstPrompt != ""
		// A first prompt that comes before the introduction is still in the model's context.
		recalls := len(brief.Record.Messages)+len(brief.Record.Todos) > 0 && (source == proto.SourceCompact || brief.Generation > 1)
		if err == nil && (len(brief.Carried) > 0 || brief.Note != nil || launchedWithGoal || recalls) {
			h.tell(summary(brief, h.room()-len(situation)-mailRoom))
		}
	}
	h.tell(situation)
}

// summary fits a brief into a number of bytes, whatever its alphabet.
func summary(brief proto.BriefReply, room int) string {
	for limit := room; limit > room/8; limit = limit * 3 / 4 {
		if text := note.Summary(brief.Brief, time.Now(), brief.File, limit); len(text) <= room {
			return text
		}
	}
	return ""
}

func describe(started proto.ClientStartReply) string {
	session := started.Session
	lines := []string{
		fmt.Sprintf("Baton coordinates the agents in this repository. You are %s, generation %d.", session.Agent, session.Generation),
		workflow,
		"Other agents: " + listSome(started.Crew, func(agent proto.AgentStatus) string { return fmt.Sprintf("%s (%s)", agent.Name, agent.State) }),
		"Your claims: " + listSome(started.Claims, func(claim proto.Claim) string { return fmt.Sprintf("%s (%s)", line(claim.Zone), claim.Mode) }),
		fmt.Sprintf("Unread mail: %d.", started.Unread),
	}
	if started.Port != 0 {
		lines = append(lines, render.Ports(started.Port))
	}
	if len(started.Lost) > 0 {
		lines = append(lines, "Lost while you were away: "+listSome(started.Lost, func(lost proto.Conflict) string {
			return fmt.Sprintf("%s (now %s's)", line(lost.Zone), lost.Claim.Agent)
		}))
	}
	for _, parked := range started.Parked {
		lines = append(lines, fmt.Sprintf("A handover of %[1]s is parked in this worktree. "+
			"Only if you are asked to continue that work: read it with  baton brief %[1]s  and take it with  baton accept \"ONE-LINE RESTATEMENT\"", parked.Agent))
	}
	for _, name := range started.Interrupted {
		lines = append(lines, fmt.Sprintf("%[1]s ended in this worktree without a handover. "+
			"Only if you are asked to continue that work: take its place with  baton join %[1]s  and then read  baton brief", name))
	}
	return strings.Join(lines, "\n")
}

func line(zone proto.Zone) string { return display.OneLine(string(zone), 120) }

func listSome[Item any](items []Item, word func(Item) string) string {
	if len(items) == 0 {
		return "none."
	}
	var words []string
	for _, item := range items[:min(len(items), listed)] {
		words = append(words, word(item))
	}
	if len(items) > listed {
		words = append(words, fmt.Sprintf("and %d more (baton status)", len(items)-listed))
	}
	return strings.Join(words, ", ") + "."
}
