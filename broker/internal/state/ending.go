package state

import (
	"cmp"
	"slices"

	"github.com/baton/baton/proto"
)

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
		tx.parkAndAlert(giver, string(a.Name)+" ended before accepting", "")
	}
}

// end closes a session that did not hand over or leave.
func (tx *Tx) end(a *agent, reason proto.EndReason, change func(*proto.Session)) {
	unaccepted := a.mustAccept()
	// A stopped client stays on record, or its next hook would start it afresh.
	traceless := a.Unnamed && !a.Used && reason != proto.EndStopped
	unsaved := tx.toSave(a)
	tx.retire(a, reason, func(session *proto.Session) {
		if !traceless && !unaccepted {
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
	case unaccepted:
		tx.failStart(a)
	default:
		tx.recover(a)
	}
}

// Trees lists the worktrees of the caller's live session, the one it works in first.
func (v View) Trees(who Who) []string {
	session, err := v.Session(who)
	if err != nil {
		return nil
	}
	return v.toSave(v.agents[session.Agent])
}

// toSave lists the trees to gather evidence from, the session's own first.
func (v View) toSave(a *agent) []string {
	session := a.last()
	if session.Host != v.Host || session.Worktree == "" {
		return nil
	}
	roots := []string{session.Worktree}
	for _, tree := range v.trees.Of(a.Name) {
		if tree.Host == v.Host && !slices.Contains(roots, tree.Path) {
			roots = append(roots, tree.Path)
		}
	}
	return roots
}

// recover leaves a recovery note, and restarts a spawned session that crashed.
func (tx *Tx) recover(a *agent) {
	session := a.last()
	note := tx.inherit(a, proto.NoteRecovery)
	note.Cause = describeEnd(session)
	tx.saveNote(a, note, nil)
	spawned := a.Runner != nil && a.Runner.ID == session.Runner && !a.Runner.Terminal
	switch {
	case spawned && session.End == proto.EndCrashed:
		tx.setHandover(proto.Handover{Agent: a.Name, State: proto.HandoverStarting, From: session.Generation, When: proto.WhenNow})
		return
	case session.End == proto.EndUsedUp:
		tx.setHandover(proto.Handover{Agent: a.Name, State: proto.HandoverStarting, From: session.Generation})
		tx.parkAndAlert(a, "its client reached a usage limit", outputOf(session))
		return
	case spawned && session.End == proto.EndExited:
		tx.notice(proto.Operator, "%s exited without handing over or leaving, and is not restarted.%s", a.Name, outputOf(session))
	case session.Runner != "" && a.Launcher != "" && session.End == proto.EndDied:
		tx.notice(proto.Operator, "%s has ended, and is not restarted: %s.\nTo resume:  %s", a.Name, environmentLost, a.reopenCommand())
	}
	tx.letGo(a)
}

// letGo frees what an agent with nobody to continue would otherwise block. While
// its process is still being stopped, that has to wait.
func (tx *Tx) letGo(a *agent) {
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

// tellUnanswered spares those who asked an agent something a wait for nobody.
func (tx *Tx) tellUnanswered(a *agent) {
	for message := range tx.openMail(a.Name) {
		if message.Kind == proto.KindRequest {
			tx.TellOnce(message.From, "unanswered "+string(message.ID),
				string(a.Name)+" ended before answering your request "+string(message.ID)+". It waits for the next generation.")
		}
	}
}

// Leave ends an agent's work for good, with an optional closing note.
func (tx *Tx) Leave(who Who, closing Writing) (proto.LeaveReply, error) {
	if err := who.May(proto.ActLeave); err != nil {
		return proto.LeaveReply{}, err
	}
	a, err := tx.working(who)
	if err != nil {
		return proto.LeaveReply{}, err
	}
	if a.roomFor(closing.Carried, nil) != nil {
		closing.Carried = nil // They stay in the note's text, and bind no successor.
	}
	tx.store(a, proto.NoteClosing, closing)
	reply := proto.LeaveReply{Agent: a.Name, Released: tx.claims.CountOf(a.Name)}
	tx.retire(a, proto.EndLeft, nil)
	tx.releaseAll(a)
	tx.releaseTrees(a.Name)
	tx.reopenTasks(a.Name)
	reply.Returned = tx.returnMail(a)
	profile := a.Agent
	profile.Left = true
	tx.saveAgent(profile)
	return reply, nil
}

// Stop ends an agent's session and any start that is under way. No successor follows.
func (tx *Tx) Stop(who Who, name proto.Name) (proto.StopReply, error) {
	a, err := tx.subject(who, name)
	if err = cmp.Or(err, who.May(proto.ActStop)); err != nil {
		return proto.StopReply{}, err
	}
	if !a.live() || a.last().ID != who.Session {
		if err := tx.OperatorOnly(who, "stop an agent"); err != nil {
			return proto.StopReply{}, err
		}
	}
	if !a.live() && !a.settling() && a.Runner == nil && !a.handoverIs(proto.HandoverOffered) {
		return proto.StopReply{}, proto.Errorf(proto.CodeFailed, "%s is not running: it is %s", a.Name, tx.stateOf(a)).
			WithHint("See who is:  baton status")
	}
	reply := proto.StopReply{Agent: a.Name, Signalled: a.last().Running}
	tx.halt(a, proto.EndStopped, a.last().Host != tx.Host)
	return reply, nil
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
	switch {
	case a.Handover == nil:
		tx.letGo(a)
	case a.Handover.When != proto.WhenLater || !a.handoverIs(proto.HandoverParked):
		tx.park(a, "it "+reason.Words())
	}
}

// RetireAll ends every session, after the journal was repaired or restored.
func (tx *Tx) RetireAll() {
	for _, a := range tx.roster() {
		if a.present() || a.settling() || a.Runner != nil {
			tx.halt(a, proto.EndRecovered, true)
		}
	}
}

// Unsaved lists the ended sessions of this host whose work is ready to be saved.
func (v View) Unsaved() []proto.Session {
	var sessions []proto.Session
	for _, a := range v.agents {
		if last := a.last(); last.Host == v.Host && len(last.Unsaved) > 0 && !last.Running {
			sessions = append(sessions, last)
		}
	}
	return sessions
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
