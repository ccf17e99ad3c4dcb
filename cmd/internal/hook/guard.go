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
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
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
	for _, request := range portions(reading.EditRequest) {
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
		v.tell("Baton: " + proto.Printable(strings.Join(warnings, "\n")))
	}
	if reading.Unread != "" {
		v.unconfirmed(errors.New(reading.Unread), "could not check this change")
	}
}

// mayAct asks the broker only what the hook cannot see: whether this process is a second one in its conversation.
func (v *visit) mayAct(ctx context.Context, act proto.Act) error {
	if act == "" {
		return nil
	} else if v.isSubagent() {
		return act.ForSubagent()
	}
	if _, err := call(ctx, v, proto.OpClientAct, proto.ActRequest{Act: act}); proto.HasCode(err, proto.CodeForbidden) {
		return err
	}
	return nil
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

// portions fits an edit within the limits of a request, so that no edit is too large to be judged.
func portions(edit proto.EditRequest) []proto.EditRequest {
	size := 0
	for _, change := range edit.Changes {
		if change.After != nil {
			size += len(*change.After)
		}
		for _, replacement := range change.Replace {
			size += len(replacement.Old) + len(replacement.New)
		}
	}
	if size > shell.MaxContentBytes {
		for i, change := range edit.Changes {
			edit.Changes[i] = proto.Change{Path: change.Path, Link: change.Link}
		}
	}
	var requests []proto.EditRequest
	for !edit.Empty() {
		request := edit
		changes, removals := min(len(edit.Changes), proto.MaxZonesPerAsk), min(len(edit.Removals), proto.MaxZonesPerAsk)
		request.Changes, request.Removals = edit.Changes[:changes], edit.Removals[:removals]
		requests = append(requests, request)
		edit = proto.EditRequest{Changes: edit.Changes[changes:], Removals: edit.Removals[removals:]}
	}
	return requests
}

func (v *visit) refuse(err error) {
	v.output = v.client.Deny("Baton stopped this change: " + cut(explain(err), proto.MaxInjectedChars/2))
}

// judgeByLastKnown is for a broker that gave no verdict, for the reason that fault gives.
func (v *visit) judgeByLastKnown(ctx context.Context, request proto.EditRequest, fault error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), offlineWithin)
	defer cancel()
	start, origin := v.starting(proto.SourceResume)
	known, err := broker.OpenLastKnown(ctx, v.dir, origin, &start)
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
