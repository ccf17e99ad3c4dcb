package state

import (
	"cmp"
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
		if found := cmp.Or(tx.pause(), tx.overStartCap(a)); found.cause != "" {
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
