package hook

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/hook/shell"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

// guard lets the broker judge a tool call that would change files.
func (v *visit) guard(ctx context.Context) {
	if v.kind == proto.Gemini && v.event.Tool == geminiDelegation {
		v.memos.write(delegatingMemo, "")
	}
	if v.isSubagent() && actsForSession(v.event) {
		v.client.deny(&v.output, "Baton: a subagent cannot take its parent's mail, rename it, accept, hand over or leave. Report to your parent instead.")
		return
	}
	var warnings []string
	for _, request := range portions(v.client.edit(ctx, v.event)) {
		reply, err := callBound(ctx, v, proto.OpEdit, request)
		if err != nil {
			v.refuse(err)
			return
		}
		warnings = append(warnings, reply.Warnings...)
	}
	if len(warnings) > 0 {
		v.tell("Baton: " + proto.Printable(strings.Join(warnings, "\n")))
	}
}

// actsForSession picks out the calls of Baton's tools that are not a subagent's
// to make. Only the hook sees who makes them: both share one MCP server.
func actsForSession(e event) bool {
	var input struct {
		Action, Accept string
		Drop           bool
	}
	_ = json.Unmarshal(e.Input, &input)
	switch strings.TrimPrefix(strings.TrimPrefix(e.Tool, claudeTools), geminiTools) {
	case e.Tool:
		return false
	case "inbox", "join":
		return true
	case "handover":
		return input.Action != "checkpoint"
	}
	return input.Accept != "" || input.Drop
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

// refuse denies what the broker refused. What it could not judge is allowed
// with a warning, unless the user has asked otherwise.
func (v *visit) refuse(err error) {
	reason := cut(explain(err), proto.MaxInjectedChars/2)
	if isVerdict(err) {
		v.client.deny(&v.output, "Baton stopped this change: "+reason)
		return
	}
	if settings, _ := config.Load(v.tree.DataDir()); settings.HookFailClosed {
		v.client.deny(&v.output, "Baton could not check this change, and hook_fail_closed is set: "+reason)
		return
	}
	v.output.Warning = "Baton could not check this change, and let it through: " + reason
}

func isVerdict(err error) bool {
	code := proto.AsError(err).Code
	return code == proto.CodeRetired || code.ExitCode() == proto.CodeRefused.ExitCode()
}

func explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		err = proto.Errorf(proto.CodeUnavailable, "the broker did not answer in time").WithHint("Find out why:  baton doctor")
	}
	return render.Error(err)
}
