package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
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
		status.Branch, status.Diffstat = note.Evidence.Branch, new(note.Evidence.Work.Diffstat)
	}
	if a.live() || last.Running {
		status.PID = last.Process.PID
	}
	return status
}

// Status describes the project, with one page of its claims.
func (v View) Status(who Who, request proto.StatusRequest, facts NeedFacts) proto.Status {
	hidden := v.hidden()
	needs := v.needs(who, facts, hidden)
	if request.All {
		hidden = nil
	}
	status := proto.Status{
		Broker: proto.BrokerStatus{Host: v.Host, Paused: v.paused}, OperatorUnread: v.mail.Count(proto.Operator),
		Needs: needs, Agents: []proto.AgentStatus{}, Handovers: []proto.Handover{},
		Waiters:   append([]proto.Waiter{}, v.claims.Waiters()...),
		Worktrees: append([]proto.Worktree{}, v.trees.All()...),
		Tasks:     v.boardWithout(hidden), Settled: len(hidden), Limits: v.Limits(), Locks: slices.Clone(v.locks),
	}
	for _, a := range v.where(func(a *agent) bool { return !hidden[a.Name] }) {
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

// ReportFacts is what the state knows for an agent's part of the report.
type ReportFacts struct {
	proto.AgentReport
	Note *proto.Note
	// OnlyRead is set if no generation could write, so that no change is its work.
	OnlyRead bool
}

// ReportFacts tells what became of the agents. Its reply has all but their reports.
func (v View) ReportFacts(who Who, request proto.ReportRequest, facts NeedFacts) ([]ReportFacts, proto.ReportReply) {
	var hidden map[proto.Name]bool
	if !request.All && request.Since.IsZero() {
		hidden = v.hidden()
	}
	needs, urgent, tasks := v.Needs(who, facts), map[proto.Name]proto.Need{}, map[proto.Name]proto.Task{}
	for _, need := range slices.Backward(needs) {
		if urgent[need.Agent] = cmp.Or(urgent[need.Agent], need); need.Message == "" && need.Kind != proto.NeedConflict {
			urgent[need.Agent] = need
		}
	}
	for _, task := range v.tasks {
		tasks[task.Agent] = task
	}
	var accounts []ReportFacts
	for _, a := range v.where(func(a *agent) bool { return !hidden[a.Name] }) {
		last := a.last()
		if !a.present() && last.EndedAt.Before(request.Since) || a.Unnamed && !a.Used && urgent[a.Name].Kind == "" {
			continue
		}
		account := ReportFacts{
			AgentReport: proto.AgentReport{AgentStatus: v.statusOf(a), Outcome: v.outcome(a)},
			Note:        a.lastNote(), OnlyRead: a.onlyRead(),
		}
		if !account.State.Working() && a.Forward == "" {
			account.Reopen = a.reopenCommand()
		}
		need, task := urgent[a.Name], tasks[a.Name]
		if account.Verdict, account.Remedy = verdictOf(account.State, need, task), need.Command; account.Verdict == proto.VerdictBlocked {
			account.Why = need.Text
		} else if account.Verdict == proto.VerdictProven {
			account.Remedy = cmp.Or(need.Command, urgent[task.Plan].Command)
		}
		for message := range v.mail.Open(proto.Operator, "") {
			if message.From == a.Name && message.Kind == proto.KindRequest {
				account.Questions = append(account.Questions, display.OneLine(message.Body, 1000)+" ("+string(message.ID)+")")
			}
		}
		accounts = append(accounts, account)
	}
	return accounts, proto.ReportReply{Needs: needs, Agents: []proto.AgentReport{}, Tasks: v.boardWithout(hidden), Settled: len(hidden)}
}

func verdictOf(state proto.AgentState, need proto.Need, task proto.Task) proto.Verdict {
	switch {
	case need.Kind == proto.NeedDied:
		return proto.VerdictDied
	case task.State == proto.TaskDone && task.Proven() && !state.Working():
		return proto.VerdictProven
	case need.Kind == proto.NeedReady:
		return proto.VerdictReady
	case need.Kind != "" && (!state.Working() || need.Message == "" && need.Kind != proto.NeedConflict):
		return proto.VerdictBlocked
	case state.Working() || state == proto.AgentParked:
		return proto.VerdictWorking
	}
	return proto.VerdictFinished
}

func (v View) outcome(a *agent) string {
	switch state := v.stateOf(a); {
	case state.Working():
		return "is " + string(state)
	case a.Forward != "":
		return "passed its work to " + string(a.Forward)
	case a.Handover != nil:
		return "is parked: " + cmp.Or(a.Handover.Reason, "it is offered to "+string(a.Handover.To))
	case a.last().End == proto.EndHandover:
		return "handed over, and the handover was dropped"
	case a.workLanded() && a.changedSomething():
		return describeEnd(a.last()) + "; its work has landed"
	}
	return cmp.Or(describeEnd(a.last()), "was never started")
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
