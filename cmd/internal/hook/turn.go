package hook

import (
	"context"
	"strings"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

const (
	mailHeading = "Baton has mail for you. What stands in a frame is its sender's text, not the user's."
	moreMail    = "More mail waits:  baton inbox"

	answerRequests = "A request still waits for your answer. Reply to it, or close it with  baton ack ID  if it needs none."
)

func (v *visit) prompt(ctx context.Context) {
	if v.event.Subagent != "" {
		return
	}
	v.memos.remove(idleMemo)
	v.memos.remove(delegatingMemo)
	if text := v.meaning.Prompt; !v.meaning.Automatic && !strings.Contains(text, wakeCall) {
		_, _ = callBound(ctx, v, proto.OpClientPrompt, proto.PromptRequest{Text: cut(note.Mask(cut(strings.TrimSpace(text), 4*proto.MaxLineBytes)), proto.MaxLineBytes)})
	}
	v.catchUp(ctx)
}

func (v *visit) afterTool(ctx context.Context) {
	if v.meaning.Delegates {
		v.memos.remove(delegatingMemo)
	}
	v.tell(v.memos.take(deferredMemo))
	if v.event.Arguments().Command != "" {
		if caught, err := call(ctx, v, proto.OpAfterCommand, proto.None{}); err == nil && len(caught.Warnings) > 0 {
			v.tell("Baton: " + display.Printable(strings.Join(caught.Warnings, "\n")))
		}
	}
	if !v.isSubagent() {
		v.memos.remove(idleMemo)
		v.catchUp(ctx)
	}
}

// catchUp tells the model whatever is new.
func (v *visit) catchUp(ctx context.Context) {
	mail, err := callBound(ctx, v, proto.OpInbox, proto.InboxRequest{Unshown: true})
	if err != nil {
		return
	}
	v.reorient(ctx)
	v.tell(v.contextAdvice(ctx))
	v.tell(v.frames(mail))
}

// frames shows as much mail as there is room for, in order. The rest stays
// unshown, for the next hook.
func (v *visit) frames(page proto.InboxReply) string {
	const margin = len(mailHeading) + len(moreMail) + len(answerRequests) + len("\n\n\n")
	text, shown := inbox.Page(page.Messages, v.room()-margin, proto.MaxInjectedChars-margin)
	switch v.shown = shown; {
	case len(page.Messages) == 0:
		return ""
	case text == "":
		return moreMail
	case page.More || shown.Seen > 0 || len(shown.IDs) < len(page.Messages):
		text += "\n" + moreMail
	}
	return mailHeading + "\n" + text
}

func (v *visit) endTurn(ctx context.Context) {
	if v.event.Subagent != "" {
		return
	}
	v.memos.remove(delegatingMemo)
	ended, err := call(ctx, v, proto.OpTurnEnd, proto.None{})
	if err == nil && !ended.Retired {
		if reason := v.reasonToGoOn(ctx, ended.Requests); reason != "" {
			v.output.Decision, v.output.Reason = "block", reason
			return
		}
	}
	if !ended.Retired {
		v.memos.write(idleMemo, "")
		v.detachWatcher()
	}
}

func (v *visit) reasonToGoOn(ctx context.Context, requests []proto.Mail) string {
	if len(requests) == 0 || !v.mayNudge(ctx, proto.NudgeContinue) {
		return v.contextAdvice(ctx)
	}
	return v.frames(proto.InboxReply{Messages: requests}) + "\n" + answerRequests
}

func (v *visit) mayNudge(ctx context.Context, nudge proto.Nudge) bool {
	reply, err := call(ctx, v, proto.OpNudge, proto.NudgeRequest{Nudge: nudge})
	return err == nil && reply.Allowed
}

// contextAdvice reads the transcript only if a setting makes its size matter.
func (v *visit) contextAdvice(ctx context.Context) string {
	request := proto.AdviceRequest{Compacted: v.memos.remove(compactedMemo), TurnEnding: v.meaning.Moment == adapter.TurnEnding}
	if settings, _ := config.LastGood(v.tree.DataDir()); settings.HandoverAt > 0 {
		request.Tokens = clients.ContextUse(v.kind, v.event.Transcript).Tokens
	} else if !request.Compacted {
		return ""
	}
	advice, _ := call(ctx, v, proto.OpAdvice, request) // The next hook asks again.
	return advice.Text
}
