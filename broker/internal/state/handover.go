package state

import (
	"cmp"
	"fmt"

	"github.com/baton/baton/proto"
)

const noNextStep = "the note has no next step"

// Succession is what the broker found out about starting a successor.
type Succession struct {
	// Obstacle says why the launcher would not work.
	Obstacle string
	// OwnRunner means that the session's present runner cannot start this launcher.
	OwnRunner bool
}

// SuccessorLauncher names the launcher that a handover would use, and says
// whether it would start a successor at all.
func (v View) SuccessorLauncher(who Who, spawn proto.LauncherName) (proto.LauncherName, bool) {
	session := v.sessions[who.Session]
	if session == nil || session.Runner == "" {
		return spawn, spawn != ""
	}
	a := v.agents[session.Agent]
	if a.Runner != nil {
		return cmp.Or(spawn, a.Runner.Launcher), true
	}
	launcher := cmp.Or(spawn, a.Launcher)
	return launcher, launcher != ""
}

// Handover retires the caller's session, stores its note and settles who continues.
func (tx *Tx) Handover(who Who, request proto.HandoverRequest, writing Writing, succession Succession) (proto.HandoverReply, error) {
	heir, err := tx.CheckHandover(who, request)
	if err != nil {
		return proto.HandoverReply{}, err
	}
	a := tx.agents[tx.sessions[who.Session].Agent]
	if err := a.roomFor(writing.Carried, nil); err != nil {
		return proto.HandoverReply{}, err
	}
	launcher, startable := tx.SuccessorLauncher(who, request.Spawn)
	unsaved := tx.toSave(a)
	tx.store(a, proto.NoteHandover, writing)
	tx.retire(a, proto.EndHandover, func(session *proto.Session) {
		if session.Running {
			session.Unsaved = unsaved
		}
	})
	handover := proto.Handover{Agent: a.Name, State: proto.HandoverParked, From: a.last().Generation, When: proto.WhenLater}
	spent := tx.spent(a)
	if request.When != proto.WhenOnDemand {
		spent = cmp.Or(spent, tx.treeTaken(a))
	}
	switch {
	case heir != "":
		handover.State, handover.To = proto.HandoverOffered, heir
		tx.press(heir, "%[1]s offers you its work, with its claims, worktrees and unread mail.\nRead it:      baton brief %[1]s\nThen accept:  baton accept \"<the situation in one line>\"", a.Name)
	case request.When == proto.WhenLater:
		handover.Reason = "it was left for later"
	case writing.Note.NextStep == "":
		handover.Reason = noNextStep
	case !startable:
		handover.Reason = "no launcher started this session, and --spawn named none"
	case succession.Obstacle != "":
		handover.Reason = succession.Obstacle
	case spent != "":
		handover.Reason = spent
		tx.alert(a, spent, "")
	default:
		tx.arrangeRunner(a, launcher, succession.OwnRunner)
		handover.When = cmp.Or(request.When, proto.WhenNow)
		if handover.When == proto.WhenOnDemand {
			handover.Reason = "it waits until a request arrives for it, or an agent waits for its claim"
		} else if handover.Reason = tx.heldBack(a); handover.Reason == "" {
			handover.State = proto.HandoverStarting
		}
	}
	tx.setHandover(handover)
	if heir == "" && handover.When == proto.WhenLater {
		tx.tellUnanswered(a)
		if request.Spawn != "" && succession.Obstacle == "" {
			profile := a.Agent
			profile.Launcher = request.Spawn
			tx.saveAgent(profile)
		}
	}
	return proto.HandoverReply{Handover: *a.Handover, Continues: a.continues(), NextStep: writing.Note.NextStep}, nil
}

// CheckHandover refuses a handover that cannot go ahead, and returns the agent of --to.
func (v View) CheckHandover(who Who, request proto.HandoverRequest) (proto.Name, error) {
	if err := cmp.Or(who.May(proto.ActHandOver), v.Working(who)); err != nil {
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
	heir, err := v.find(request.To)
	if err != nil {
		return "", err
	}
	if !heir.live() || heir.Handover != nil || heir.last().ID == who.Session || len(v.offeredTo(heir.Name)) > 0 {
		return "", proto.Errorf(proto.CodeRefused, "%s cannot take this: it must be another live agent with no handover pending", heir.Name).
			WithHint("Name another, or park it:  baton handover FILE --later")
	}
	return heir.Name, nil
}

// continues says who takes up the pending handover, or how to resume it.
func (a *agent) continues() string {
	h := a.Handover
	switch {
	case h.To != "":
		return fmt.Sprintf("%s continues, once it accepts.", h.To)
	case h.State == proto.HandoverStarting && a.Runner.Terminal:
		return "A successor continues in the same terminal, once this session has ended."
	case h.State == proto.HandoverStarting:
		return fmt.Sprintf("A successor from the launcher %s continues.", a.Runner.Launcher)
	case h.When != proto.WhenLater:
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

func (tx *Tx) setHandover(handover proto.Handover) {
	handover.Since = tx.Now
	tx.emit(proto.Event{Kind: handover.State.Event(), Agent: handover.Agent, Handover: &handover})
}

func (tx *Tx) moveHandover(a *agent, to proto.HandoverState, change func(*proto.Handover)) proto.Handover {
	handover := *a.Handover
	handover.State, handover.Reason = to, ""
	if change != nil {
		change(&handover)
	}
	tx.setHandover(handover)
	return handover
}

// park leaves a handover for a person. Nobody chose to keep what a crashed
// session held, so that is let go.
func (tx *Tx) park(a *agent, reason string) {
	tx.moveHandover(a, proto.HandoverParked, func(h *proto.Handover) { h.When, h.To, h.Reason = proto.WhenLater, "", reason })
	tx.tellUnanswered(a)
	if !a.last().Running {
		tx.dropRunner(a)
	}
	if note := a.lastNote(); note != nil && note.Kind == proto.NoteRecovery {
		tx.letGo(a)
	}
}

func (tx *Tx) parkAndAlert(a *agent, reason, output string) {
	tx.park(a, reason)
	tx.alert(a, reason, output)
}

func (tx *Tx) alert(a *agent, reason, output string) {
	tx.notice(proto.Operator, "%s's handover is parked: %s. Its note is kept.%s\nTo resume:  %s", a.Name, reason, output, a.reopenCommand())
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
func (tx *Tx) Drop(who Who, name proto.Name) (proto.Handover, error) {
	caller, err := tx.speaking(who)
	if err = cmp.Or(err, who.May(proto.ActDrop)); err != nil {
		return proto.Handover{}, err
	}
	a, err := tx.subject(who, name)
	if err != nil {
		return proto.Handover{}, err
	}
	if a.Handover == nil {
		return proto.Handover{}, proto.Errorf(proto.CodeNotFound, "%s has no pending handover", a.Name).WithHint("See which are pending:  baton status")
	}
	if caller == a.Handover.To {
		tx.parkAndAlert(a, string(caller)+" declined it", "")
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
	dropped := tx.moveHandover(a, proto.HandoverDropped, nil)
	if !a.live() {
		tx.releaseAll(a)
		tx.reopenTasks(a.Name)
		tx.letGo(a)
	}
	return dropped, nil
}
