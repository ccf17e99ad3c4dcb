package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

// usualIdle is the silence after which a session counts as idle, where nothing better is known.
const usualIdle = 5 * time.Minute

// An agent in a turn is stalled after so many times stall_after with no sign of life, and a crew gives up on it later.
const stalledAfter, givenUpAfter = 6, 15

func (r Rules) idleAfter() proto.Duration {
	return cmp.Or(r.YieldAfter, proto.Duration{Duration: usualIdle})
}

// ActivityOf is what a live session is doing, and since when.
func ActivityOf(session proto.Session) (proto.Activity, time.Time) {
	switch {
	case !session.Live():
		return "", time.Time{}
	case session.Limit != nil:
		return proto.ActivityLimited, session.Limit.Since
	case session.Activity == "":
		return proto.ActivityUnknown, session.StartedAt
	}
	return session.Activity, session.ActivitySince
}

// SetActivity records a change. Each prompt for the user is a change, even straight after another.
func (tx *Tx) SetActivity(id proto.SessionID, activity proto.Activity) {
	if session := tx.sessions[id]; session != nil && session.Live() && activity != "" && (activity != session.Activity || activity.Asks()) {
		tx.emit(proto.Event{Kind: proto.SessionActivity, Agent: session.Agent, Activity: activity})
	}
}

// silence is how long an agent that should be at work has given no sign of life. Sign is the latest that the broker has seen.
func (v View) silence(a *agent, sign time.Time) time.Duration {
	last := a.last()
	activity, since := ActivityOf(last)
	if last.Host != v.Host || activity != proto.ActivityWorking && (activity != proto.ActivityUnknown || !a.spawned()) {
		return 0
	}
	return v.Now.Sub(slices.MaxFunc([]time.Time{sign, since, v.Awake, last.ActiveAt.Add(v.ActivityInterval())}, time.Time.Compare))
}

// Progress tells whether an agent is at work, and if not, whether something halted it. Sign is its last sign of life.
func (v View) Progress(name proto.Name, sign time.Time) proto.Progress {
	a := cmp.Or(v.agents[name], &agent{})
	last := a.last()
	progress := proto.Progress{Started: last.Generation > 0, Busy: v.stateOf(a).Working() || last.Running && last.Process.PID != 0}
	switch {
	case a.live() && last.Process.PID != 0:
		progress.Working = last.Generation
		if silence, unit := v.silence(a, sign), v.Rules.StallAfter.Duration; silence > 0 && silence >= stalledAfter*unit {
			progress.Silent.Duration, progress.GivenUp = silence, silence >= givenUpAfter*unit
		}
	case progress.Busy:
	case a.in(successionWaiting) && a.Handover.Cause == proto.ParkUsageLimit:
		progress.Busy, progress.Waiting = true, a.Handover.Reason
	case a.parked() && a.Handover.Cause == proto.ParkBudget:
		progress.Halted, progress.OverBudget = "is parked", a.Handover.Reason
	case a.Forward != "":
		progress.Halted = "handed the work to " + string(a.Forward)
	case slices.Contains([]proto.EndReason{proto.EndStopped, proto.EndQuit, proto.EndUsedUp, proto.EndRecovered}, last.End):
		progress.Halted = last.End.Words()
	case a.Handover != nil:
		progress.Halted = "is parked: " + a.Handover.Reason
	}
	return progress
}
