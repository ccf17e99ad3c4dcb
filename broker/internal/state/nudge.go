package state

import (
	"cmp"
	"fmt"
	"time"

	"github.com/baton/baton/proto"
)

// nudge records when a session was last nudged, and how often about one thing.
type nudge struct {
	At    time.Time `json:"at"`
	About string    `json:"about,omitempty"`
	Times int       `json:"times"`
}

func (a *agent) countNudge(e proto.Event) {
	if a.Nudged == nil {
		a.Nudged = map[proto.Nudge]nudge{}
	}
	times := 1
	if last := a.Nudged[e.Nudge]; last.About == e.Detail {
		times += last.Times
	}
	a.Nudged[e.Nudge] = nudge{At: e.At, About: e.Detail, Times: times}
}

// Nudge reports whether the caller's client may be made to spend more, and counts it.
func (tx *Tx) Nudge(who Who, kind proto.Nudge) (bool, error) {
	session, err := tx.Session(who)
	if err != nil || who.Subagent {
		return false, err
	}
	a := tx.agents[session.Agent]
	last, about := a.Nudged[kind], ""
	switch kind {
	case proto.NudgeWake:
		if session.Limit != nil && (session.Limit.SelfResumes || tx.limited(a.launcher())) {
			return false, nil
		}
		found := cmp.Or(tx.pause(), tx.overStartCap(a))
		if tx.OverBudget(session.ID) {
			found = tx.overBudget()
		}
		if found.cause != "" {
			tx.TellOnce(proto.Operator, "not woken "+string(session.ID), string(a.Name)+" has mail but is not woken: "+found.words+".")
			return false, nil
		}
		tx.emit(proto.Event{Kind: proto.AgentCounted, Agent: a.Name})
		return true, nil
	case proto.NudgeContinue:
		for message := range tx.mail.Open(a.Name, "") {
			if message.Kind == proto.KindRequest {
				about = string(message.ID)
			}
		}
		if tx.Rules.MaxContinuings == 0 || last.About == about && last.Times >= tx.Rules.MaxContinuings {
			return false, nil
		}
	case proto.NudgeCheckpoint, proto.NudgeHandover:
		if a.mustAccept() || tx.Now.Sub(last.At) < tx.Rules.NudgeEvery.Duration {
			return false, nil
		}
	default:
		return false, proto.Errorf(proto.CodeInvalid, "there is no nudge %q", kind).WithHint("Use wake, continue, checkpoint or handover.")
	}
	tx.emit(proto.Event{Kind: proto.SessionNudged, Agent: a.Name, Nudge: kind, Detail: about})
	return true, nil
}

const (
	askHandover = "Finish the step in hand, then hand over to a fresh session (the baton handover tool), " +
		"saying what is done, what is in flight and the next step. If the work is finished, there is nothing to hand over."
	askCheckpoint = "Save a checkpoint now (the baton handover tool, action checkpoint) with the goal, " +
		"your decisions and the next step, and then go on."
)

// Advise asks for a handover when the context is as full as the user allows or
// has been compacted, and for a checkpoint on the way there.
func (tx *Tx) Advise(who Who, context proto.AdviceRequest) (proto.AdviceReply, error) {
	session, err := tx.Session(who)
	limit := tx.Rules.HandoverAt
	size := fmt.Sprintf("Baton: your context holds %d tokens, and handover_at is %d. ", context.Tokens, limit)
	var text string
	kind := proto.NudgeHandover
	switch {
	// A person who started the client decides for themselves when it hands over.
	case context.Compacted && tx.Rules.HandoverAfterCompaction && session.Runner != "":
		text = "Baton: your context was compacted, and detail has been lost. " + askHandover
	case limit > 0 && context.Tokens >= limit:
		text = size + askHandover
	case limit > 0 && context.Tokens > limit/4*3 && !context.TurnEnding:
		kind, text = proto.NudgeCheckpoint, size+askCheckpoint
	default:
		return proto.AdviceReply{}, err
	}
	if allowed, err := tx.Nudge(who, kind); !allowed {
		return proto.AdviceReply{}, err
	}
	return proto.AdviceReply{Text: text}, nil
}
