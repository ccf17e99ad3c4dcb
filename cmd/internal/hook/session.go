package hook

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/connect"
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

func (h *invocation) start(ctx context.Context) {
	if h.event.Subagent != "" {
		return
	}
	h.markers.removeOld()
	h.markers.remove(delegatingMarker)
	source := h.event.Source
	binding := source
	switch source {
	case proto.SourceResume, proto.SourceClear, proto.SourceCompact:
	case "fork": // an agent of its own only in a process of its own
		source, binding = proto.SourceStartup, proto.SourceResume
	default:
		source, binding = proto.SourceStartup, proto.SourceStartup
	}
	if h.meaning.Replaces && h.parent.mode == adapter.Interactive {
		binding = proto.SourceClear
	}
	if h.meaning.Idle {
		h.markers.write(idleMarker, "")
	}
	started, err := h.bind(ctx, binding)
	h.exportToShell(started)
	switch {
	case proto.HasCode(err, proto.CodeRetired):
		h.tell("Baton: " + render.Error(err))
	case err != nil:
		h.markers.write(unannouncedMarker, string(source))
		h.output.Warning = "Baton could not admit this session, and will try again: " + explain(err)
	case h.meaning.Unheard:
		h.markers.write(unannouncedMarker, string(source))
	default:
		h.markers.remove(unannouncedMarker)
		h.introduce(ctx, started, source)
		if h.meaning.Opens { // The prompt shows the mail.
			return
		}
		if mail, err := call(ctx, h, proto.OpInbox, proto.InboxRequest{Unshown: true}); err == nil {
			h.tell(h.showMail(mail))
		}
	}
}

// exportToShell gives a client that was started by hand its worktree's variables, if it has a way to take them.
func (h *invocation) exportToShell(started proto.ClientStartReply) {
	path := os.Getenv(h.client.Facts().EnvFileVariable)
	if path == "" || started.Port == 0 || started.Session.Runner != "" {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		defer file.Close()
		for _, variable := range started.Env {
			fmt.Fprintln(file, "export", display.ShellWord(variable))
		}
	}
}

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

// compact saves the state of the worktree before the model forgets how it came about.
func (h *invocation) compact(ctx context.Context) {
	if h.isSubagent() {
		return
	}
	if h.event.Trigger == "auto" {
		h.markers.write(compactedMarker, "")
	}
	if h.meaning.Restarts {
		h.markers.write(unannouncedMarker, string(proto.SourceCompact))
	}
	_, _ = call(ctx, h, proto.OpCheckpoint, proto.CheckpointRequest{Evidence: true})
}

func (h *invocation) end(ctx context.Context) {
	if h.event.Subagent != "" {
		return
	}
	defer h.markers.discard() // The broker reads the transcript once more.
	os.Remove(projectLink(h.kind, h.event.Conversation))
	// After a clear, the next conversation goes on as the same agent.
	if h.event.Reason != "clear" && connect.Answers(h.tree) {
		_, _ = call(ctx, h, proto.OpClientEnd, proto.None{})
	}
}
