package state

import (
	"cmp"
	"slices"

	"github.com/baton/baton/proto"
)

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
func (tx *Tx) Leave(who Who, closing CheckedNote) (proto.LeaveReply, error) {
	if err := tx.May(who, proto.ActLeave); err != nil {
		return proto.LeaveReply{}, err
	}
	a, err := tx.working(who)
	if err != nil {
		return proto.LeaveReply{}, err
	}
	if a.checkCarriedLimit(closing.Carried, nil) != nil {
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
	if err = cmp.Or(err, tx.May(who, proto.ActStop)); err != nil {
		return proto.StopReply{}, err
	}
	if !a.live() || a.last().ID != who.Session {
		if err := tx.OperatorOnly(who, "stop an agent"); err != nil {
			return proto.StopReply{}, err
		}
	}
	if !a.live() && !a.settling() && a.Runner == nil && !a.in(successionOffered, successionAccepting) {
		return proto.StopReply{}, proto.Errorf(proto.CodeFailed, "%s is not running: it is %s", a.Name, tx.stateOf(a)).
			WithHint("See who is:  baton status")
	}
	reply := proto.StopReply{Agent: a.Name, Signalled: a.last().Running}
	tx.halt(a, proto.EndStopped, a.last().Host != tx.Host)
	return reply, nil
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
		if last := a.last(); last.Host == v.Host && a.process() == processSaving {
			sessions = append(sessions, last)
		}
	}
	return sessions
}
