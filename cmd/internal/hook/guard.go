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
func (v *visit) guard(ctx context.Context) {
	if v.meaning.Delegates {
		v.memos.write(delegatingMemo, "")
	}
	reading := v.client.Read(ctx, v.event)
	if err := v.mayAct(ctx, cmp.Or(reading.Act, actOf(v.meaning.BatonTool, v.event.Input))); err != nil {
		v.output = v.client.Deny("Baton: " + render.Error(err))
		return
	}
	var warnings []string
	for _, request := range claims.SplitEdit(reading.EditRequest) {
		reply, err := callBound(ctx, v, proto.OpEdit, request)
		if err != nil && !isVerdict(err) {
			v.judgeByLastKnown(ctx, reading.EditRequest, err)
			return
		} else if err != nil {
			v.refuse(err)
			return
		}
		warnings = append(warnings, reply.Warnings...)
	}
	if len(warnings) > 0 {
		v.tell("Baton: " + display.Printable(strings.Join(warnings, "\n")))
	}
	if reading.Unread != "" {
		v.unconfirmed(errors.New(reading.Unread), "could not check this change")
	}
}

// mayAct is asked here because only a hook can tell a subagent from its agent.
func (v *visit) mayAct(ctx context.Context, act proto.Act) error {
	if act == "" {
		return nil
	}
	_, err := callBound(ctx, v, proto.OpClientAct, proto.ActRequest{Act: act})
	if err != nil && !isVerdict(err) {
		if known, unknown := v.lastKnown(context.WithoutCancel(ctx)); unknown == nil {
			err = known.May(act)
		}
	}
	if !proto.HasCode(err, proto.CodeForbidden) {
		return nil
	}
	return err
}

func (v *visit) lastKnown(ctx context.Context) (*broker.LastKnown, error) {
	start, origin := v.starting(proto.SourceResume)
	return broker.OpenLastKnown(ctx, v.dir, origin, &start)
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

func (v *visit) refuse(err error) {
	v.output = v.client.Deny("Baton stopped this change: " + cut(explain(err), proto.MaxInjectedChars/2))
}

// judgeByLastKnown is for a broker that gave no verdict, for the reason that fault gives.
func (v *visit) judgeByLastKnown(ctx context.Context, request proto.EditRequest, fault error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), offlineWithin)
	defer cancel()
	known, err := v.lastKnown(ctx)
	if err != nil {
		v.unconfirmed(fault, "could not check this change")
	} else if _, err := known.Edit(request); proto.IsRefusal(err) {
		v.refuse(err)
	} else {
		v.unconfirmed(fault, "could check this change only against the last known claims")
	}
}

// unconfirmed allows a change with a warning, unless the user has asked otherwise.
func (v *visit) unconfirmed(cause error, what string) {
	reason := cut(explain(cause), proto.MaxInjectedChars/2)
	if settings, _ := config.LastGood(v.tree.DataDir()); settings.HookFailClosed {
		v.output = v.client.Deny(fmt.Sprintf("Baton %s, and hook_fail_closed is set: %s", what, reason))
		return
	}
	v.output.Warning = fmt.Sprintf("Baton %s, and let it through: %s", what, reason)
}

// isVerdict leaves out the refusal of a broker to start.
func isVerdict(err error) bool { return proto.IsRefusal(err) && !connect.FailedToStart(err) }

func explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		err = proto.Errorf(proto.CodeUnavailable, "the broker did not answer in time").WithHint("Find out why:  baton doctor")
	}
	return render.Error(err)
}
