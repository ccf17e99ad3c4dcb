package state

import (
	"cmp"
	"slices"

	"github.com/baton/baton/proto"
)

const (
	claimsPerPage = 1_000
	crewShown     = 50
)

func (v View) stateOf(a *agent) proto.AgentState {
	switch last := a.last(); {
	case a.mustAccept() && v.silentFor(v.Rules.StallAfter, last):
		return proto.AgentStalled
	case a.mustAccept() || a.starting():
		return proto.AgentStarting
	case a.live() && v.silentFor(v.Rules.idleAfter(), last):
		return proto.AgentIdle
	case a.live():
		return proto.AgentActive
	case a.Handover != nil:
		return proto.AgentParked
	case a.Left:
		return proto.AgentLeft
	}
	return proto.AgentEnded
}

func (v View) statusOf(a *agent) proto.AgentStatus {
	last := a.last()
	status := proto.AgentStatus{
		Name: a.Name, State: v.stateOf(a), Generation: last.Generation, Role: a.Role, Host: last.Host, Worktree: last.Worktree,
		Launcher: a.Launcher, Client: last.Binding.Client, Transcript: last.Binding.Transcript,
		Unread: v.mail.Count(a.Name), ActiveAt: last.ActiveAt, End: last.End, Forward: a.Forward, Tokens: a.Tokens,
	}
	if status.Activity, status.ActivitySince = ActivityOf(last); last.Limit != nil {
		status.Resets = last.Limit.Resets
	}
	if note := a.lastNote(); note != nil && note.Evidence != nil && note.Evidence.Work != nil && !a.onlyRead() {
		if status.Branch = note.Evidence.Branch; a.Merged != last.Generation {
			status.Diffstat = new(note.Evidence.Work.Diffstat)
		}
	}
	if a.live() || last.Running {
		status.PID = last.Process.PID
	}
	return status
}

// Status describes the project, with one page of its claims.
func (v View) Status(who Who, request proto.StatusRequest, facts NeedFacts) proto.Status {
	shown := v.shown()
	needs := v.needs(who, facts, shown)
	if request.All {
		shown = v.roster()
	}
	status := proto.Status{
		Broker: proto.BrokerStatus{Host: v.Host, Paused: v.paused}, OperatorUnread: v.mail.Count(proto.Operator),
		Needs: needs, Agents: []proto.AgentStatus{}, Handovers: []proto.Handover{},
		Waiters:   append([]proto.Waiter{}, v.claims.Waiters()...),
		Worktrees: append([]proto.Worktree{}, v.trees.All()...),
		Tasks:     v.boardOf(shown), Settled: len(v.agents) - len(shown), Limits: v.Limits(), Locks: slices.Clone(v.locks),
	}
	for _, a := range shown {
		status.Agents = append(status.Agents, v.statusOf(a))
		if a.Handover != nil {
			status.Handovers = append(status.Handovers, *a.Handover)
		}
	}
	for i, waiter := range status.Waiters {
		verdict, _ := v.claims.Judge(waiter) // One that cannot be judged waits for nobody.
		blockers := oneEach(verdict.Blockers)
		status.Waiters[i].BlockedBy = blockers[:min(len(blockers), 5)]
	}
	held := v.claims.All()
	from := min(max(request.ClaimsFrom, 0), len(held))
	to := min(from+claimsPerPage, len(held))
	status.Claims = append([]proto.Claim{}, held[from:to]...)
	if to < len(held) {
		status.NextClaims = to
	}
	return status
}

// Goal is what the journal knows of an agent's purpose, if anything.
func (v View) Goal(name proto.Name) string {
	a := cmp.Or(v.agents[name], &agent{})
	if at := slices.IndexFunc(v.tasks, func(task proto.Task) bool {
		return task.Agent == name && (task.State == proto.TaskClaimed || task.Plan != "")
	}); at >= 0 {
		return v.tasks[at].Goal
	}
	for _, item := range slices.Backward(a.holding()) {
		if item.Meaning == proto.MeaningGoal {
			return item.Text
		}
	}
	return a.FirstPrompt
}

// Self describes a live session's own situation.
func (v View) Self(who Who) (proto.Self, error) {
	session, err := v.Session(who)
	if err != nil {
		return proto.Self{}, err
	}
	a := v.agents[session.Agent]
	held := v.claims.Of(a.Name)
	self := proto.Self{
		Session: session, Crew: []proto.AgentStatus{}, Claims: append([]proto.Claim{}, held[:min(len(held), claimsPerPage)]...),
		Unread: v.mail.Count(a.Name), MustAccept: a.mustAccept(), HasBrief: a.hasBrief(), Interrupted: v.interruptedBeside(a),
	}
	for _, other := range v.where((*agent).present) {
		if other != a && len(self.Crew) < crewShown {
			self.Crew = append(self.Crew, v.statusOf(other))
		}
	}
	for _, other := range v.parkedBeside(a) {
		self.Parked = append(self.Parked, *other.Handover)
	}
	return self, nil
}
