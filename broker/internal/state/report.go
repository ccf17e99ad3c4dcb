package state

import (
	"cmp"
	"slices"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// ReportFacts is what the state knows for an agent's part of the report.
type ReportFacts struct {
	proto.AgentReport
	Note *proto.Note
	// OnlyRead is set if no generation could write, so that no change is its work.
	OnlyRead bool
}

// ReportFacts tells what became of the agents. Its reply has all but their reports.
func (v View) ReportFacts(who Who, request proto.ReportRequest, facts NeedFacts) ([]ReportFacts, proto.ReportReply) {
	shown := v.shown()
	needs, urgent, tasks := v.needs(who, facts, shown), map[proto.Name]proto.Need{}, map[proto.Name]proto.Task{}
	for _, need := range slices.Backward(needs) {
		if urgent[need.Agent] = cmp.Or(urgent[need.Agent], need); need.Message == "" && need.Kind != proto.NeedConflict {
			urgent[need.Agent] = need
		}
	}
	for _, task := range v.tasks {
		tasks[task.Agent] = task
	}
	if request.All || !request.Since.IsZero() {
		shown = v.roster()
	}
	var accounts []ReportFacts
	for _, a := range shown {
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
	return accounts, proto.ReportReply{Needs: needs, Agents: []proto.AgentReport{}, Tasks: v.boardOf(shown), Settled: len(v.agents) - len(shown)}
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
	activity, _ := ActivityOf(a.last())
	switch state := v.stateOf(a); {
	case state == proto.AgentActive && activity == proto.ActivityIdle:
		return "is idle"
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
