package state

import "github.com/baton/baton/proto"

// mainThreadOnly words what a subagent may not do. It shares its session's claims and worktree.
func mainThreadOnly(act proto.Act) string {
	return map[proto.Act]string{
		proto.ActTakeMail: "take its agent's mail",
		proto.ActReply:    "answer its agent's mail",
		proto.ActRename:   "rename its agent",
		proto.ActAccept:   "accept a handover",
		proto.ActHandOver: "hand over",
		proto.ActLeave:    "leave",
		proto.ActDrop:     "drop a handover",
		proto.ActWithdraw: "withdraw a carried item",
		proto.ActStop:     "stop an agent",
	}[act]
}

// May refuses a caller an act that is not its to do.
func (v View) May(who Who, act proto.Act) error {
	switch act {
	case proto.ActDropSaved:
		return v.OperatorOnly(who, "drop saved work")
	case proto.ActPushSaved:
		return v.OperatorOnly(who, "push saved work")
	case proto.ActRepairJournal:
		return v.OperatorOnly(who, "repair the journal")
	case proto.ActRestoreJournal:
		return v.OperatorOnly(who, "restore the journal")
	}
	if words := mainThreadOnly(act); words == "" {
		return proto.Errorf(proto.CodeInvalid, "there is no act %q", act).WithHint("Restart the broker from this version:  baton shutdown")
	} else if who.Subagent {
		return proto.Errorf(proto.CodeForbidden, "a subagent cannot %s", words).WithHint("Report back, and leave it to the agent that started you.")
	}
	return nil
}

// OperatorOnly refuses an agent something that is the person's to decide.
func (v View) OperatorOnly(who Who, what string) error {
	if who.Operator {
		return nil
	}
	if _, err := v.Session(who); err != nil {
		return err
	}
	return proto.Errorf(proto.CodeForbidden, "only the operator can %s", what).
		WithHint("Ask for it:  baton send operator --request \"...\"\nIf you are the operator, run it where %s is not set.", proto.EnvSession)
}
