package state

import (
	"cmp"
	"fmt"

	"github.com/baton/baton/proto"
)

// Successor is how the next session would be started.
type Successor struct {
	// Launcher is empty where baton run starts its own command.
	Launcher  proto.LauncherName
	Startable bool
	// The broker finds out the rest. Fault says why the launcher would not work, and
	// OwnRunner that the session's present runner cannot start it.
	Fault     string
	OwnRunner bool
}

// SuccessorOf picks the launcher for the caller's handover.
func (v View) SuccessorOf(who Who, spawn proto.LauncherName) Successor {
	session := v.sessions[who.Session]
	if session == nil || session.Runner == "" {
		return Successor{Launcher: spawn, Startable: spawn != ""}
	}
	a := v.agents[session.Agent]
	if a.Runner != nil {
		return Successor{Launcher: cmp.Or(spawn, a.Runner.Launcher), Startable: true}
	}
	launcher := cmp.Or(spawn, a.Launcher)
	return Successor{Launcher: launcher, Startable: launcher != ""}
}

// Handover retires the caller's session, stores its note and settles who continues.
func (tx *Tx) Handover(who Who, request proto.HandoverRequest, writing CheckedNote, checked Successor) (proto.HandoverReply, error) {
	receiver, err := tx.CheckHandover(who, request)
	if err != nil {
		return proto.HandoverReply{}, err
	}
	a := tx.agents[tx.sessions[who.Session].Agent]
	if err := a.checkCarriedLimit(writing.Carried, nil); err != nil {
		return proto.HandoverReply{}, err
	}
	successor := tx.SuccessorOf(who, request.Spawn)
	successor.Fault, successor.OwnRunner = checked.Fault, checked.OwnRunner
	unsaved := tx.toSave(a)
	tx.store(a, proto.NoteHandover, writing)
	tx.retire(a, proto.EndHandover, func(session *proto.Session) {
		if session.Running {
			session.Unsaved = unsaved
		}
	})
	tx.handOver(a, receiver, request, successor)
	if a.in(successionParked) && request.Spawn != "" && successor.Fault == "" {
		profile := a.Agent
		profile.Launcher = request.Spawn
		tx.saveAgent(profile)
	}
	return proto.HandoverReply{Handover: *a.Handover, Continues: a.continues(), NextStep: writing.Note.NextStep}, nil
}

// CheckHandover refuses a handover that cannot go ahead, and returns the agent of --to.
func (v View) CheckHandover(who Who, request proto.HandoverRequest) (proto.Name, error) {
	if err := cmp.Or(v.May(who, proto.ActHandOver), v.Working(who)); err != nil {
		return "", err
	}
	switch request.When {
	case "", proto.WhenNow, proto.WhenOnDemand, proto.WhenLater:
	default:
		return "", proto.Errorf(proto.CodeInvalid, "%q is no time for a successor", request.When).WithHint("Use now, on_demand or later.")
	}
	if request.To == "" {
		return "", nil
	}
	if request.Spawn != "" || request.When != "" && request.When != proto.WhenNow {
		return "", proto.Errorf(proto.CodeInvalid, "--to cannot go with --spawn, --on-demand or --later").WithHint("Give only one of them.")
	}
	receiver, err := v.find(request.To)
	if err != nil {
		return "", err
	}
	if !receiver.live() || receiver.Handover != nil || receiver.last().ID == who.Session || len(v.offeredTo(receiver.Name)) > 0 {
		return "", proto.Errorf(proto.CodeRefused, "%s cannot take this: it must be another live agent with no handover pending", receiver.Name).
			WithHint("Name another, or park it:  baton handover FILE --later")
	}
	return receiver.Name, nil
}

// Parked is an agent's handover and the words on who continues, if it waits for a person.
func (v View) Parked(name proto.Name) (_ proto.Handover, continues string, parked bool) {
	if a := v.agents[name]; a != nil && a.in(successionParked) {
		return *a.Handover, a.continues(), true
	}
	return proto.Handover{}, "", false
}

// continues says who takes up the pending handover, or how to resume it.
func (a *agent) continues() string {
	h := a.Handover
	switch {
	case a.in(successionOffered):
		return fmt.Sprintf("%s continues, once it accepts.", h.To)
	case a.in(successionStarting) && a.Runner.Terminal:
		return "A successor continues in the same terminal, once this session has ended."
	case a.in(successionStarting):
		return fmt.Sprintf("A successor from the launcher %s continues.", a.Runner.Launcher)
	case a.in(successionWaiting):
		return fmt.Sprintf("Nobody continues yet: %s. A successor then starts by itself. To start one now:  %s", h.Reason, a.reopenCommand())
	}
	words := fmt.Sprintf("Nobody continues: %s. To resume:  %s", h.Reason, a.reopenCommand())
	if client := a.last(); client.Binding.Client != "" && !client.Running {
		words += ", or type /clear in this client"
	}
	if a.lastNote().NextStep == "" {
		words += fmt.Sprintf("\nGive a next step with --next (now:  baton amend %[1]s --next TEXT). Finished work ends with baton leave (now:  baton drop %[1]s).", a.Name)
	}
	return words
}

func (v View) offeredTo(name proto.Name) []*agent {
	var givers []*agent
	for _, a := range v.agents {
		if a.Handover != nil && a.Handover.To == name {
			// CheckHandover admits one offer at a time, so the order is no matter.
			givers = append(givers, a)
		}
	}
	return givers
}

// Drop ends a pending handover with no successor, and frees what the agent held.
// From the agent that it was offered to, it declines the offer.
func (tx *Tx) Drop(who Who, request proto.AgentRequest) (proto.Handover, error) {
	caller, err := tx.activeSpeaker(who)
	if err = cmp.Or(err, tx.May(who, proto.ActDrop)); err != nil {
		return proto.Handover{}, err
	}
	a, err := tx.subject(who, request.Agent)
	if err != nil {
		return proto.Handover{}, err
	}
	if a.Handover == nil {
		return proto.Handover{}, proto.Errorf(proto.CodeNotFound, "%s has no pending handover", a.Name).WithHint("See which are pending:  baton status")
	}
	if caller == a.Handover.To {
		tx.parkAndAlert(a, obstacleOf(proto.ParkNotAccepted, "%s declined it", caller), "")
		return *a.Handover, nil
	}
	if caller != a.Name {
		if err := tx.OperatorOnly(who, "drop another agent's handover"); err != nil {
			return proto.Handover{}, err
		}
	}
	if a.live() && who.Operator {
		tx.halt(a, proto.EndStopped, a.last().Host != tx.Host)
	}
	return tx.dropHandover(a), nil
}
