package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Accept takes up a handover: the caller's own, one offered to it, or one that
// is parked in its worktree.
func (tx *Tx) Accept(who Who, request proto.AcceptRequest) (proto.AcceptReply, error) {
	if err := tx.May(who, proto.ActAccept); err != nil {
		return proto.AcceptReply{}, err
	}
	a, err := tx.acting(who)
	if err != nil {
		return proto.AcceptReply{}, err
	}
	if strings.TrimSpace(request.Restatement) == "" {
		return proto.AcceptReply{}, proto.Errorf(proto.CodeInvalid, "the restatement is empty").
			WithHint(`Say where the work stands and what you do next:  baton accept "..."`)
	}
	if err := checkLength("the restatement", request.Restatement); err != nil {
		return proto.AcceptReply{}, err
	}
	giver, err := tx.handoverSource(a, request.Agent)
	if err != nil {
		return proto.AcceptReply{}, err
	}
	if giver != a && giver.Handover.To == "" {
		if a, err = tx.mergeInto(a, giver.Name, ""); err != nil {
			return proto.AcceptReply{}, err
		}
	}
	if giver.Handover != nil {
		tx.acceptHandover(giver)
	}
	if giver != a {
		if tx.carryPrompt(giver); giver.hasGoal() {
			tx.carryPrompt(a)
		}
		tx.passNote(giver, a)
		tx.emit(proto.Event{Kind: proto.AgentMerged, Agent: giver.Name, Into: a.Name})
	}
	session := a.last()
	session.Restatement = request.Restatement
	tx.changeSession(session)
	lost := tx.restore(a)
	return proto.AcceptReply{
		Agent: a.Name, Generation: session.Generation, From: giver.Name,
		Claims: tx.claims.CountOf(a.Name), Unread: tx.mail.Count(a.Name), Lost: lost,
	}, nil
}

// handoverSource finds the agent whose handover a would accept.
func (v View) handoverSource(a *agent, named proto.Name) (*agent, error) {
	if a.mustAccept() {
		return a, nil
	}
	candidates := v.offeredTo(a.Name)
	if named != "" || len(candidates) == 0 && a.Unnamed {
		candidates = append(candidates, v.parkedBeside(a)...)
	}
	var names []proto.Name
	for _, candidate := range candidates {
		if named == "" && len(candidates) == 1 || strings.EqualFold(string(named), string(candidate.Name)) {
			return candidate, nil
		}
		names = append(names, candidate.Name)
	}
	if len(names) > 0 {
		return nil, proto.Errorf(proto.CodeInvalid, "say which handover you accept: %s", display.List(names)).
			WithHint(`For example:  baton accept "..." --agent %s`, names[0])
	}
	// A goal or a recovery note binds nobody to accept, but restating it is welcome.
	session := a.last()
	briefed := session.Generation > 1 && a.hasBrief() || (a.FirstPrompt != "" || a.Prompted) && session.Runner != ""
	if (named == "" || strings.EqualFold(string(named), string(a.Name))) && briefed && session.Restatement == "" {
		return a, nil
	}
	return nil, proto.Errorf(proto.CodeRefused, "there is no handover for %s to accept", a.Name).WithHint("See which are pending:  baton status")
}

// parkedBeside lists the parked handovers that a client started by hand could take.
func (v View) parkedBeside(a *agent) []*agent {
	var parked []*agent
	session := a.last()
	if session.Runner != "" || session.Binding.Client == "" {
		return nil
	}
	for _, other := range v.where((*agent).present) {
		if last := other.last(); other.parked() && last.Host == session.Host && last.Worktree == session.Worktree {
			parked = append(parked, other)
		}
	}
	return parked
}

// interruptedBeside lists the agents whose work a client started by hand could go on with.
func (v View) interruptedBeside(a *agent) (names []proto.Name) {
	session := a.last()
	if !a.Unnamed || session.Generation > 1 {
		return nil
	}
	others := v.where(func(other *agent) bool {
		last := other.last()
		return other.Prompted && other.ended() && other.recovering() && last.Host == session.Host && last.Worktree == session.Worktree &&
			v.Now.Sub(last.EndedAt) < day && !other.finishedWithoutLeaving()
	})
	slices.SortFunc(others, latestFirst)
	for _, other := range others[:min(len(others), 3)] {
		names = append(names, other.Name)
	}
	return names
}

// rename moves a bound client's session to another name.
func (tx *Tx) rename(who Who, name proto.Name, role proto.Role) (Joined, error) {
	if err := tx.May(who, proto.ActRename); err != nil {
		return Joined{}, err
	}
	a, err := tx.acting(who)
	if err != nil {
		return Joined{}, err
	}
	if a.Name == name {
		profile := a.Agent
		profile.Role, profile.Unnamed = cmp.Or(role, a.Role), false
		return tx.joined(tx.saveAgent(profile)), nil
	}
	if a, err = tx.mergeInto(a, name, role); err != nil {
		return Joined{}, err
	}
	return tx.joined(a), nil
}

// mergeInto makes a's live session the next generation of another name, which gets
// all that a held. The session keeps its id, and so its token.
func (tx *Tx) mergeInto(a *agent, name proto.Name, role proto.Role) (*agent, error) {
	session := a.last()
	if session.Runner != "" || a.Handover != nil {
		return nil, proto.Errorf(proto.CodeRefused, "this session was started as %s, and keeps that name", a.Name).
			WithHint("Start the other agent beside it:  baton spawn %s", name)
	}
	if err := tx.checkNameFree(name); err != nil {
		return nil, err
	}
	tx.retire(a, proto.EndRenamed, nil)
	target := tx.open(name, cmp.Or(role, a.Role))
	if target.FirstPrompt == "" && a.FirstPrompt != "" {
		profile := target.Agent
		profile.FirstPrompt = a.FirstPrompt
		tx.saveAgent(profile)
	}
	tx.emit(proto.Event{Kind: proto.AgentMerged, Agent: a.Name, Into: name})
	if a.Unnamed && !a.Used {
		tx.emit(proto.Event{Kind: proto.AgentForgotten, Agent: a.Name})
	}
	session.Restatement = ""
	tx.begin(target, session)
	tx.passNote(a, target)
	return target, nil
}
