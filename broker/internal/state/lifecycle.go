package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// This file has an agent's two state machines, and every move between their states.
// The states are derived from stored fields. docs/architecture.md draws them.

// processState is how far an agent's last session has come.
type processState int

const (
	// processNone has had no session yet.
	processNone processState = iota
	// processLive is the only state in which a session can act.
	processLive
	// processExiting is retired, and may finish its turn.
	processExiting
	// processStopping is retired, and its process is being signalled.
	processStopping
	// processSaving is gone, and its uncommitted work is being saved.
	processSaving
	processEnded
)

func processStateOf(session *proto.Session) processState {
	switch {
	case session.Live():
		return processLive
	case session.Running && session.Stopping:
		return processStopping
	case session.Running:
		return processExiting
	case len(session.Unsaved) > 0:
		return processSaving
	}
	return processEnded
}

func (a *agent) process() processState {
	if len(a.Sessions) == 0 {
		return processNone
	}
	return processStateOf(a.Sessions[len(a.Sessions)-1])
}

// successionState is who continues an agent's work.
type successionState int

const (
	// successionNone has no handover pending.
	successionNone successionState = iota
	// successionStarting has a runner that starts a successor, once the last session has ended.
	successionStarting
	// successionWaiting has a runner too, and a cause for waiting that passes by itself.
	successionWaiting
	// successionAccepting has a successor, which must accept before it edits.
	successionAccepting
	// successionOffered waits for another agent to accept.
	successionOffered
	// successionParked waits for a person.
	successionParked
)

func (a *agent) succession() successionState {
	switch h := a.Handover; {
	case h == nil:
		return successionNone
	case h.State == proto.HandoverStarting:
		return successionStarting
	case h.State == proto.HandoverOffered && h.To == "":
		return successionAccepting
	case h.State == proto.HandoverOffered:
		return successionOffered
	case h.When == proto.WhenLater:
		return successionParked
	}
	return successionWaiting
}

func (a *agent) in(states ...successionState) bool { return slices.Contains(states, a.succession()) }

func (a *agent) live() bool { return a.process() == processLive }

// settling means that the last session's process or unsaved work still stands in the way of a successor.
func (a *agent) settling() bool {
	state := a.process()
	return state == processExiting || state == processStopping || state == processSaving
}

func (a *agent) mustAccept() bool { return a.in(successionAccepting) }

// parked is what users see of both states in which nobody continues yet.
func (a *agent) parked() bool { return a.in(successionWaiting, successionParked) }

// starting includes a spawn, which needs no handover.
func (a *agent) starting() bool {
	return a.in(successionStarting) || a.Runner != nil && a.Runner.Wanted
}

// present means that it is at work or has a successor to come.
func (a *agent) present() bool { return a.live() || !a.in(successionNone) || a.starting() }

// spawned means that the last session ran in the background, under the runner that the agent still has.
func (a *agent) spawned() bool {
	return a.Runner != nil && a.Runner.ID == a.last().Runner && !a.Runner.Terminal
}

// The moves of a session's process.

// begin admits the next generation, and offers it the pending handover.
func (tx *Tx) begin(a *agent, session proto.Session) {
	if session.ID == "" {
		session.ID = proto.SessionID(tx.NewID())
	}
	session.Agent, session.Generation, session.Host = a.Name, a.last().Generation+1, tx.Host
	session.StartedAt, session.ActiveAt = tx.Now, tx.Now
	tx.emit(proto.Event{Kind: proto.SessionStarted, Agent: a.Name, Session: &session})
	if a.Handover != nil {
		tx.offer(a, "")
	}
}

// reopen takes back a leave. The session is the same, as its process and its token are.
func (tx *Tx) reopen(session proto.Session) *agent {
	profile := tx.agents[session.Agent].Agent
	profile.Left = false
	session.End, session.EndedAt, session.ActiveAt = "", time.Time{}, tx.Now
	tx.emit(proto.Event{Kind: proto.SessionReopened, Agent: session.Agent, Session: &session})
	if session.Given && tx.Writer(session.Worktree).Writer == "" {
		tx.takeTree(session.Agent, session.Worktree)
	}
	return tx.saveAgent(profile)
}

// retire ends the live session, and whatever depended on its being there.
func (tx *Tx) retire(a *agent, reason proto.EndReason, change func(*proto.Session)) {
	session := a.last()
	session.End, session.EndedAt = reason, tx.Now
	if change != nil {
		change(&session)
	}
	tx.emit(proto.Event{Kind: proto.SessionEnded, Agent: a.Name, Session: &session})
	tx.unqueue(a.Name, "its session ended")
	for _, giver := range tx.offeredTo(a.Name) {
		tx.parkAndAlert(giver, obstacleOf(proto.ParkNotAccepted, "%s ended before accepting", a.Name), "")
	}
}

// end closes a session that did not hand over or leave.
func (tx *Tx) end(a *agent, reason proto.EndReason, change func(*proto.Session)) {
	unaccepted := a.mustAccept()
	// A stopped client stays on record, or its next hook would start it afresh.
	idle := a.Unnamed && !a.Used && a.Runner == nil
	traceless := idle && !a.Prompted && reason != proto.EndStopped
	noteless := traceless || idle && reason == proto.EndQuit
	unsaved := tx.toSave(a)
	tx.retire(a, reason, func(session *proto.Session) {
		if !noteless && !unaccepted {
			session.Unsaved = unsaved
		}
		if change != nil {
			change(session)
		}
	})
	switch {
	case traceless:
		tx.returnMail(a)
		tx.emit(proto.Event{Kind: proto.AgentForgotten, Agent: a.Name})
	case noteless:
		tx.emit(proto.Event{Kind: proto.AgentLanded, Agent: a.Name})
	case unaccepted:
		tx.failStart(a)
	default:
		tx.recover(a)
	}
}

// replace ends a live session, for its agent's runner to start the next.
func (tx *Tx) replace(a *agent, reason proto.EndReason) {
	tx.end(a, reason, func(session *proto.Session) { session.Stopping = session.Running })
}

// interrupted means that a session ended through no fault or choice of its own, so that going on spends nothing.
func interrupted(session proto.Session) bool {
	return session.End == proto.EndUsedUp || session.End == proto.EndSwitched
}

func (tx *Tx) beginStop(session proto.Session) {
	if session.Running && !session.Stopping {
		session.Stopping = true
		tx.changeSession(session)
	}
}

// halt ends everything of an agent that runs. With abandon it does not wait for
// the process, whose host may be gone; that host stops it when it hears.
func (tx *Tx) halt(a *agent, reason proto.EndReason, abandon bool) {
	stop := func(session *proto.Session) {
		session.Stopping = session.Running
		if abandon {
			session.Running, session.Unsaved = false, nil
		}
	}
	if a.live() {
		tx.end(a, reason, stop)
		return
	}
	if session := a.last(); a.settling() {
		stop(&session)
		tx.changeSession(session)
	}
	if a.in(successionNone) {
		tx.releaseResources(a)
	} else if !a.in(successionParked) {
		tx.park(a, obstacleOf(proto.ParkStopped, "it %s", reason.Words()))
	}
}

// exited follows the end of the last session's process.
func (tx *Tx) exited(a *agent, reason proto.EndReason, exit *proto.Exit) {
	over := func(session *proto.Session) { session.Running, session.Stopping, session.Exit = false, false, exit }
	if a.live() {
		tx.end(a, reason, over)
		return
	}
	session := a.last()
	over(&session)
	tx.changeSession(session)
	if a.in(successionNone) || a.in(successionParked) && a.recovering() {
		tx.releaseResources(a)
	}
}

// Saved records the evidence of an ended session, which clears the way for the next.
func (tx *Tx) Saved(id proto.SessionID, evidence proto.Evidence) {
	session := tx.sessions[id]
	if session == nil || len(session.Unsaved) == 0 {
		return
	}
	if note := tx.agents[session.Agent].lastNote(); note != nil && note.Generation == session.Generation {
		tx.emit(proto.Event{Kind: proto.NoteEvidenced, Agent: session.Agent, Evidence: &evidence})
	}
	saved := *session
	saved.Unsaved = nil
	tx.changeSession(saved)
}

// releaseResources frees what an agent with nobody to continue would otherwise block. While
// its process is still being stopped, that has to wait.
func (tx *Tx) releaseResources(a *agent) {
	if a.last().Running {
		return
	}
	tx.dropRunner(a)
	tx.soften(a, "its session ended")
	if a.Handover == nil {
		tx.reopenTasks(a.Name)
	}
	tx.releaseTrees(a.Name)
	tx.tellUnanswered(a)
}

// The moves of a succession.

// handOver settles who continues after a session that has just retired with a note.
func (tx *Tx) handOver(a *agent, receiver proto.Name, request proto.HandoverRequest, successor Successor) {
	switch {
	case receiver != "":
		tx.offer(a, receiver)
	case request.When == proto.WhenLater:
		tx.park(a, obstacleOf(proto.ParkLater, "it was left for later"))
	case a.lastNote().NextStep == "":
		tx.park(a, obstacleOf(proto.ParkNoNextStep, "the note has no next step"))
	case !successor.Startable:
		tx.park(a, obstacleOf(proto.ParkNoLauncher, "no launcher started this session, and --spawn named none"))
	case successor.Fault != "":
		tx.park(a, obstacleOf(proto.ParkLauncherFails, "%s", successor.Fault))
	default:
		when := cmp.Or(request.When, proto.WhenNow)
		terminal := a.Runner != nil && a.Runner.Terminal && !successor.OwnRunner
		if tx.holdBack(a, when, tx.obstacleToStart(a, when, terminal), ""); !a.in(successionParked) {
			tx.arrangeRunner(a, successor.Launcher, successor.OwnRunner)
		}
	}
}

// recover leaves a recovery note, and restarts a spawned session that crashed, or any that was interrupted.
func (tx *Tx) recover(a *agent) {
	session := a.last()
	note := tx.inherit(a, proto.NoteRecovery)
	note.Cause = describeEnd(session)
	tx.saveNote(a, note, nil)
	switch {
	case a.spawned() && session.End == proto.EndCrashed, a.Runner != nil && interrupted(session):
		tx.startSuccessor(a, 0, time.Time{})
		return
	case session.End == proto.EndBudget:
		tx.parkAndAlert(a, tx.overBudget(), "")
		return
	case session.End == proto.EndUsedUp:
		tx.parkAndAlert(a, obstacleOf(proto.ParkUsageLimit, "%s", DescribeLimit(*session.Limit)), outputOf(session))
		return
	case a.spawned() && session.End == proto.EndExited && !tx.inCrew(a.Name):
		tx.alert(a, "%s exited without handing over or leaving, and is not restarted.%s", a.Name, outputOf(session))
	case session.Runner != "" && a.Launcher != "" && session.End == proto.EndDied:
		tx.alert(a, "%s has ended, and is not restarted: %s.\nTo resume:  %s", a.Name, environmentLost, a.reopenCommand())
	}
	tx.releaseResources(a)
}

// holdBack moves to the state that an obstacle calls for, or to starting if there is none.
func (tx *Tx) holdBack(a *agent, when proto.When, found obstacle, output string) {
	switch h := a.pendingHandover(); {
	case found.cause == "" && !a.in(successionStarting):
		tx.startSuccessor(a, h.Failures, h.NotBefore)
	case found.cause == "":
	case !found.passes():
		tx.parkAndAlert(a, found, output)
	case found.cause != h.Cause || found.words != h.Reason:
		tx.moveHandover(a, proto.HandoverParked, func(h *proto.Handover) { h.When, h.Cause, h.Reason = when, found.cause, found.words })
	}
}

// advance gives an idle runner its next session, keeps it waiting, or ends it.
func (tx *Tx) advance(a *agent) {
	runner, last := *a.Runner, a.last()
	switch {
	case runner.Wanted:
		if runner.Process.PID != 0 {
			runner.Wanted = false
			tx.setRunner(runner)
			tx.begin(a, proto.Session{Runner: runner.ID, Running: true, Worktree: runner.Worktree, Head: runner.Head, ReadOnly: runner.ReadOnly, Given: runner.Given})
		}
		return
	case !a.in(successionStarting, successionWaiting):
		tx.dropRunner(a)
		return
	case a.Handover.When == proto.WhenOnDemand && !tx.inDemand(a), tx.Now.Before(a.Handover.NotBefore):
		return
	}
	if next := tx.nextLauncher(a); next != "" && next != a.launcher() {
		tx.relayTo(a, next, false)
	}
	tx.holdBack(a, a.Handover.When, cmp.Or(tx.atLimit(a), tx.obstacleToStart(a, proto.WhenNow, runner.Terminal)), outputOf(last))
	if !a.in(successionStarting) || runner.Process.PID == 0 {
		return
	}
	head := last.Head
	if note := a.lastNote(); note != nil && note.Evidence != nil {
		head = note.Evidence.Head
	}
	if !a.startsFree() {
		tx.emit(proto.Event{Kind: proto.AgentCounted, Agent: a.Name})
	}
	if !last.ReadOnly {
		tx.takeTree(a.Name, last.Worktree)
	}
	tx.begin(a, proto.Session{Runner: runner.ID, Running: true, Worktree: last.Worktree, Head: head, ReadOnly: last.ReadOnly, Given: last.Given})
}

// failStart follows a successor that ended before accepting.
func (tx *Tx) failStart(a *agent) {
	session := a.last()
	failed := obstacleOf(proto.ParkNotAccepted, "the successor %s before accepting", describeEnd(session))
	switch session.End {
	case proto.EndUsedUp:
		failed.cause = proto.ParkUsageLimit
	case proto.EndBudget:
		failed = tx.overBudget()
	default:
	}
	switch failures := a.Handover.Failures + 1; {
	case a.Runner != nil && interrupted(session), tx.passOver(a):
		tx.startSuccessor(a, a.Handover.Failures, time.Time{})
	case !a.spawned() || session.End == proto.EndStopped || session.End == proto.EndRecovered:
		tx.park(a, failed)
	case session.End != proto.EndCrashed:
		tx.parkAndAlert(a, failed, outputOf(session))
	case failures > tx.Rules.StartRetries:
		failed.words += fmt.Sprintf(", %s in a row", display.Count(failures, "time"))
		tx.parkAndAlert(a, failed, outputOf(session))
	default:
		tx.startSuccessor(a, failures, tx.Now.Add(tx.Rules.Backoff.Duration<<min(failures-1, 10)))
	}
}

// loseRunner follows a runner that has gone, or never came.
func (tx *Tx) loseRunner(a *agent, why string) {
	runner := *a.Runner
	tx.dropRunner(a)
	if last := a.last(); last.Running && last.Runner == runner.ID && last.Process.PID == 0 {
		tx.exited(a, proto.EndDied, nil)
	}
	switch automatic := a.in(successionStarting, successionWaiting); {
	case a.live():
	case automatic && runner.Terminal:
		tx.park(a, obstacleOf(proto.ParkRunnerLost, "baton run has ended"))
	case automatic:
		tx.parkAndAlert(a, obstacleOf(proto.ParkRunnerLost, "%s", why), "")
	case runner.Wanted:
		tx.notice(proto.Operator, "%s was not started: %s.", a.Name, why)
		tx.releaseResources(a)
	}
}

// startSuccessor has the agent's runner start one, at once or after a failed start's backoff.
func (tx *Tx) startSuccessor(a *agent, failures int, notBefore time.Time) {
	tx.moveHandover(a, proto.HandoverStarting, func(h *proto.Handover) { h.When, h.Failures, h.NotBefore = proto.WhenNow, failures, notBefore })
}

// offer asks another agent to accept, or with no receiver the agent's own new session.
func (tx *Tx) offer(a *agent, receiver proto.Name) {
	tx.moveHandover(a, proto.HandoverOffered, func(h *proto.Handover) { h.To = receiver })
	if receiver != "" {
		tx.notifyUrgent(receiver, "%[1]s offers you its work, with its claims, worktrees and unread mail.\nRead it:      baton brief %[1]s\nThen accept:  baton accept \"<the situation in one line>\"", a.Name)
	}
}

// park leaves a handover for a person. Nobody chose to keep what a crashed
// session held, so that is released.
func (tx *Tx) park(a *agent, found obstacle) {
	tx.moveHandover(a, proto.HandoverParked, func(h *proto.Handover) {
		h.When, h.To, h.Cause, h.Reason = proto.WhenLater, "", found.cause, found.words
	})
	tx.tellUnanswered(a)
	if !a.last().Running {
		tx.dropRunner(a)
	}
	if a.recovering() {
		tx.releaseResources(a)
	}
}

func (tx *Tx) parkAndAlert(a *agent, found obstacle, output string) {
	tx.park(a, found)
	tx.alert(a, "%s's handover is parked: %s. Its note is kept.%s\nTo resume:  %s", a.Name, found.words, output, a.reopenCommand())
}

// gainNextStep follows an amendment that gives a note the step that it lacked.
func (tx *Tx) gainNextStep(a *agent) {
	// Format 1 stored no cause.
	if a.in(successionParked) && (a.Handover.Cause == proto.ParkNoNextStep || a.Handover.Cause == "") {
		tx.park(a, obstacleOf(proto.ParkLater, "it was amended, and waits for a person"))
	}
}

func (tx *Tx) acceptHandover(a *agent) { tx.moveHandover(a, proto.HandoverAccepted, nil) }

// dropHandover ends a succession with no successor, and frees what the agent held.
func (tx *Tx) dropHandover(a *agent) proto.Handover {
	dropped := tx.moveHandover(a, proto.HandoverDropped, nil)
	if !a.live() {
		tx.emit(proto.Event{Kind: proto.AgentCleared, Agent: a.Name})
		tx.releaseAll(a)
		tx.reopenTasks(a.Name)
		tx.releaseResources(a)
	}
	return dropped
}

// pendingHandover is a copy of the agent's, or a new one from its last session.
func (a *agent) pendingHandover() proto.Handover {
	if a.Handover != nil {
		return *a.Handover
	}
	return proto.Handover{Agent: a.Name, From: a.last().Generation, When: proto.WhenLater}
}

// moveHandover records a move. Only this file calls it.
func (tx *Tx) moveHandover(a *agent, to proto.HandoverState, change func(*proto.Handover)) proto.Handover {
	handover := a.pendingHandover()
	handover.State, handover.Cause, handover.Reason, handover.Since = to, "", "", tx.Now
	if change != nil {
		change(&handover)
	}
	tx.emit(proto.Event{Kind: to.Event(), Agent: a.Name, Handover: &handover})
	return handover
}
