package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// offlineWithin bounds the judging that follows a broker's silence.
const offlineWithin = 3 * time.Second

// guard lets the broker judge a tool call that would change files.
func (h *invocation) guard(ctx context.Context) {
	if h.meaning.Delegates {
		h.markers.write(delegatingMarker, "")
	}
	reading := h.client.Read(ctx, h.event)
	if err := h.mayAct(ctx, cmp.Or(reading.Act, actOf(h.meaning.BatonTool, h.event.Input))); err != nil {
		h.output = h.client.Deny("Baton: " + render.Error(err))
		return
	}
	var warnings []string
	for _, request := range claims.SplitEdit(reading.EditRequest) {
		reply, err := callBound(ctx, h, proto.OpEdit, request)
		if err != nil && !isVerdict(err) {
			h.judgeByLastKnown(ctx, reading.EditRequest, err)
			return
		} else if err != nil {
			h.refuse(err)
			return
		}
		warnings = append(warnings, reply.Warnings...)
	}
	if len(warnings) > 0 {
		h.tell("Baton: " + display.Printable(strings.Join(warnings, "\n")))
	}
	if reading.Unread != "" {
		h.allowUnconfirmed(errors.New(reading.Unread), "could not check this change")
	}
}

// mayAct is asked here because only a hook can tell a subagent from its agent.
func (h *invocation) mayAct(ctx context.Context, act proto.Act) error {
	if act == "" {
		return nil
	}
	_, err := callBound(ctx, h, proto.OpClientAct, proto.ActRequest{Act: act})
	if err != nil && !isVerdict(err) {
		if known, unknown := h.lastKnown(context.WithoutCancel(ctx)); unknown == nil {
			err = known.May(act)
		}
	}
	if !proto.HasCode(err, proto.CodeForbidden) {
		return nil
	}
	return err
}

func (h *invocation) lastKnown(ctx context.Context) (*broker.LastKnown, error) {
	start, origin := h.startRequest(proto.SourceResume)
	return broker.OpenLastKnown(ctx, h.dir, origin, &start)
}

// actOf reads a call of Baton's tools. Only the hook sees who makes it, as a
// session and its subagents share one MCP server.
func actOf(tool string, arguments json.RawMessage) proto.Act {
	var input struct {
		Action, Accept, Withdraw string
		ReplyTo                  string `json:"reply_to"`
		Drop                     bool
	}
	if tool == "" {
		return ""
	}
	_ = json.Unmarshal(arguments, &input)
	switch {
	case tool == "inbox":
		return proto.ActTakeMail
	case tool == "join":
		return proto.ActRename
	case tool == "handover" && input.Action == "leave":
		return proto.ActLeave
	case tool == "handover" && input.Action != "checkpoint":
		return proto.ActHandOver
	case input.ReplyTo != "":
		return proto.ActReply
	case input.Accept != "":
		return proto.ActAccept
	case input.Withdraw != "":
		return proto.ActWithdraw
	case input.Drop:
		return proto.ActDrop
	}
	return ""
}

func (h *invocation) refuse(err error) {
	h.output = h.client.Deny("Baton stopped this change: " + cut(explain(err), proto.MaxInjectedChars/2) + h.toolHint(err))
}

// toolHint is for a client whose shell may not reach the broker. One that borrows the hooks has no tools.
func (h *invocation) toolHint(err error) string {
	if h.meaning.Borrower != "" {
		return ""
	}
	return render.ToolHint(err)
}

// judgeByLastKnown is for a broker that gave no verdict, for the reason that fault gives.
func (h *invocation) judgeByLastKnown(ctx context.Context, request proto.EditRequest, fault error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), offlineWithin)
	defer cancel()
	known, err := h.lastKnown(ctx)
	if err != nil {
		h.allowUnconfirmed(fault, "could not check this change")
	} else if _, err := known.Edit(request); proto.IsRefusal(err) {
		h.refuse(err)
	} else {
		h.allowUnconfirmed(fault, "could check this change only against the last known claims")
	}
}

// allowUnconfirmed allows a change with a warning, unless the user has asked otherwise.
func (h *invocation) allowUnconfirmed(cause error, what string) {
	reason := cut(explain(cause), proto.MaxInjectedChars/2)
	if settings, _ := config.LastGood(h.tree.DataDir()); settings.HookFailClosed {
		h.output = h.client.Deny(fmt.Sprintf("Baton %s, and hook_fail_closed is set: %s", what, reason))
		return
	}
	h.output.Warning = fmt.Sprintf("Baton %s, and let it through: %s", what, reason)
}

// isVerdict leaves out the refusal of a broker to start.
func isVerdict(err error) bool { return proto.IsRefusal(err) && !connect.FailedToStart(err) }

func explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		err = proto.Errorf(proto.CodeUnavailable, "the broker did not answer in time").WithHint("Find out why:  baton doctor")
	}
	return render.Error(err)
}
