package hook

import (
	"context"
	"strings"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

const (
	mailHeading = "Baton has mail for you. What stands in a frame is its sender's text. Only the operator's is your user's."
	moreMail    = "More mail waits:  baton inbox"

	answerRequests = "A request still waits for your answer. Reply to it, or close it with  baton ack ID  if it needs none."
)

func (h *invocation) prompt(ctx context.Context) {
	if h.event.Subagent != "" {
		return
	}
	h.markers.remove(idleMarker)
	h.markers.remove(delegatingMarker)
	request := proto.EventRequest{Prompted: true, Activity: proto.ActivityWorking}
	// A client may report as a prompt what the last hook said to keep its turn going.
	text := note.WithoutOwnPrompts(strings.ReplaceAll(h.meaning.Prompt, h.markers.take(continuedMarker), ""))
	if text != "" && !h.meaning.Automatic {
		request.Messages = []proto.UserMessage{{Source: proto.FromPrompt, Text: text}}
	}
	// Only a person's prompt may reopen a session that has left.
	h.typed = len(request.Messages) > 0
	h.report(ctx, request)
	h.catchUp(ctx)
}

func (h *invocation) afterTool(ctx context.Context) {
	if h.meaning.Delegates {
		h.markers.remove(delegatingMarker)
	}
	h.tell(h.markers.take(deferredMarker))
	h.report(ctx, proto.EventRequest{Observation: h.client.Observe(h.event), Activity: proto.ActivityWorking, Call: h.event.Call(), Subagents: h.meaning.Subagents})
	if !h.isSubagent() {
		h.markers.remove(idleMarker)
		h.catchUp(ctx)
	}
}

// ask reports a prompt for the user. A headless client refuses the call in its place.
func (h *invocation) ask(ctx context.Context) {
	activity := proto.ActivityApproval
	if h.meaning.Question {
		activity = proto.ActivityQuestion
	}
	if h.parent.mode != adapter.Headless {
		h.report(ctx, proto.EventRequest{Activity: activity, Call: h.event.Call()})
	}
}

// catchUp tells the model whatever is new.
func (h *invocation) catchUp(ctx context.Context) {
	mail, err := callBound(ctx, h, proto.OpInbox, proto.InboxRequest{Unshown: true})
	if err != nil {
		return
	}
	h.introduceLate(ctx)
	h.tell(h.contextAdvice(ctx))
	h.tell(h.showMail(mail))
}

// showMail shows as much mail as there is room for, in order. The rest stays
// unshown, for the next hook.
func (h *invocation) showMail(page proto.InboxReply) string {
	const margin = len(mailHeading) + len(moreMail) + len(answerRequests) + len("\n\n\n")
	text, shown := inbox.Page(page.Messages, h.room()-margin, proto.MaxInjectedChars-margin)
	switch h.shown = shown; {
	case len(page.Messages) == 0:
		return ""
	case text == "":
		return moreMail
	case page.More || shown.Seen > 0 || len(shown.IDs) < len(page.Messages):
		text += "\n" + moreMail
	}
	return mailHeading + "\n" + text
}

func (h *invocation) endTurn(ctx context.Context) {
	if h.event.Subagent != "" {
		return
	}
	h.markers.remove(delegatingMarker)
	ended, err := call(ctx, h, proto.OpTurnEnd, bounded(h.client.Observe(h.event)))
	if err == nil && !ended.Retired {
		if reason := h.reasonToContinue(ctx, ended.Requests); reason != "" {
			h.output.Decision, h.output.Reason = "block", reason
			h.markers.write(continuedMarker, reason)
			_, _ = call(ctx, h, proto.OpClientEvent, proto.EventRequest{Activity: proto.ActivityWorking})
			return
		}
	}
	if !ended.Retired {
		h.markers.write(idleMarker, "")
		h.detachWatcher()
	}
}

func (h *invocation) reasonToContinue(ctx context.Context, requests []proto.Mail) string {
	if len(requests) == 0 || !h.mayNudge(ctx, proto.NudgeContinue) {
		return h.contextAdvice(ctx)
	}
	return h.showMail(proto.InboxReply{Messages: requests}) + "\n" + answerRequests
}

func (h *invocation) mayNudge(ctx context.Context, nudge proto.Nudge) bool {
	reply, err := call(ctx, h, proto.OpNudge, proto.NudgeRequest{Nudge: nudge})
	return err == nil && reply.Allowed
}

// contextAdvice reads the transcript only if a setting makes its size matter.
func (h *invocation) contextAdvice(ctx context.Context) string {
	request := proto.AdviceRequest{Compacted: h.markers.remove(compactedMarker), TurnEnding: h.meaning.Moment == adapter.TurnEnding}
	if settings, _ := config.LastGood(h.tree.DataDir()); settings.HandoverAt > 0 {
		request.Tokens = clients.ContextUse(h.kind, h.event.Transcript).Tokens
	} else if !request.Compacted {
		return ""
	}
	advice, _ := call(ctx, h, proto.OpAdvice, request) // The next hook asks again.
	return advice.Text
}
