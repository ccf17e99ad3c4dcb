package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

// attachWithin is how long a runner has to report after it was asked for.
var attachWithin = proto.Duration{Duration: 20 * time.Second}

func (tx *Tx) setRunner(runner proto.Runner) {
	tx.emit(proto.Event{Kind: proto.RunnerChanged, Agent: runner.Agent, Runner: &runner})
}

func (tx *Tx) dropRunner(a *agent) {
	if a.Runner != nil {
		tx.emit(proto.Event{Kind: proto.RunnerEnded, Agent: a.Name})
	}
}

// arrangeRunner sees to it that a retired session's successor has a runner.
func (tx *Tx) arrangeRunner(a *agent, launcher proto.LauncherName, own bool) {
	session := a.last()
	runner := proto.Runner{Agent: a.Name, Host: tx.Host, Since: tx.Now}
	if a.Runner != nil && !own {
		runner = *a.Runner
	} else {
		runner.ID = proto.RunnerID(tx.NewID())
	}
	runner.Launcher, runner.Worktree, runner.ReadOnly = launcher, session.Worktree, session.ReadOnly
	tx.setRunner(runner)
	if launcher != a.Launcher {
		profile := a.Agent
		profile.Launcher = launcher
		tx.saveAgent(profile)
	}
}

func (tx *Tx) advanceRunners() {
	if len(tx.runners) == 0 {
		return
	}
	for _, a := range slices.SortedFunc(maps.Values(tx.runners), func(a, b *agent) int { return cmp.Compare(a.Name, b.Name) }) {
		if a.Runner != nil && a.Runner.Host == tx.Host && !a.live() && !a.settling() {
			tx.advance(a)
		}
	}
}

// inDemand reports whether an agent that is parked on demand is being asked for.
func (v View) inDemand(a *agent) bool {
	for message, delivery := range v.mail.Open(a.Name, "") {
		if message.Kind == proto.KindRequest && delivery.State == proto.Queued {
			return true
		}
	}
	return slices.ContainsFunc(v.claims.Waiters(), func(waiter proto.Waiter) bool {
		verdict, _ := v.claims.Judge(waiter) // One that cannot be judged waits for nobody.
		return slices.ContainsFunc(verdict.Blockers, func(c proto.Conflict) bool { return c.Claim.Agent == a.Name })
	})
}

// Runner returns a runner that has not been superseded.
func (v View) Runner(id proto.RunnerID) (proto.Runner, bool) {
	if a := v.runners[id]; a != nil {
		return *a.Runner, true
	}
	return proto.Runner{}, false
}

// RunnerOf returns an agent's runner.
func (v View) RunnerOf(name proto.Name) (proto.Runner, bool) {
	if a := v.agents[name]; a != nil && a.Runner != nil {
		return *a.Runner, true
	}
	return proto.Runner{}, false
}

// Attach registers a runner's process. Only the first to ask is the runner.
func (tx *Tx) Attach(report proto.RunnerReport) (proto.Name, error) {
	runner, ok := tx.Runner(report.Runner)
	if !ok || report.Process.PID == 0 || runner.Process.PID != 0 && runner.Process != report.Process {
		return "", proto.Errorf(proto.CodeRefused, "this launch has been superseded").WithHint("See who runs the agent:  baton status")
	}
	if runner.Process.PID == 0 {
		runner.Process, runner.Window = report.Process, report.Terminal
		tx.setRunner(runner)
	}
	return runner.Agent, nil
}

// Order says what a runner is to do, or false if there is nothing new for it.
func (v View) Order(report proto.RunnerReport) (proto.Order, bool) {
	if report.Session != "" {
		session := v.sessions[report.Session]
		return proto.Order{Action: proto.ActionStop, Grace: v.Rules.StopGrace}, session == nil || session.Stopping
	}
	a := v.runners[report.Runner]
	switch {
	case a == nil:
		return proto.Order{Action: proto.ActionExit, Reason: v.exitReason(report.Runner)}, true
	case a.live() && a.last().Runner == report.Runner:
		return proto.Order{Action: proto.ActionStart, Session: a.last(), Grace: v.Rules.StopGrace}, true
	case a.last().Running && a.last().Runner == report.Runner:
		// The session was stopped before its command began.
		return proto.Order{Action: proto.ActionStop, Session: a.last()}, true
	case a.in(successionWaiting):
		return proto.Order{Action: proto.ActionWait, Reason: a.Handover.Reason}, a.Handover.Reason != report.Waiting
	}
	return proto.Order{}, false
}

func (v View) exitReason(id proto.RunnerID) string {
	for _, a := range v.agents {
		if a.last().Runner == id && a.parked() {
			return fmt.Sprintf("%s's handover is parked: %s. To resume:  %s", a.Name, a.Handover.Reason, a.reopenCommand())
		}
	}
	return ""
}

// Started records the process of a session that a runner has started.
func (tx *Tx) Started(report proto.RunnerReport) {
	if session := tx.sessions[report.Session]; session != nil && session.Runner == report.Runner && session.Process != report.Process {
		started := *session
		started.Process = report.Process
		tx.changeSession(started)
	}
}

// Exited records that a session's process and all its leftovers are gone.
func (tx *Tx) Exited(report proto.RunnerReport) {
	if session := tx.sessions[report.Session]; session != nil && session.Runner == report.Runner && session.Running {
		a := tx.agents[session.Agent]
		if session.Live() && session.Limit == nil && (report.Limit.Limited || report.Exit.Status == proto.LimitStatus) {
			tx.meetLimit(a, report.Limit)
		}
		tx.exited(a, reasonFor(report, *session), &report.Exit)
	}
	if a := tx.runners[report.Runner]; a != nil && report.Quit {
		tx.loseRunner(a, "its runner was ended by a person")
	}
}

// LoseRunner gives up on a runner that could not be started.
func (tx *Tx) LoseRunner(id proto.RunnerID, why string) {
	if a := tx.runners[id]; a != nil && a.Runner.Process.PID == 0 {
		tx.loseRunner(a, why)
	}
}
