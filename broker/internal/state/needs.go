package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// needChars bounds the text of a need.
const needChars = 400

// NeedFacts is what the broker knows beside the journal.
type NeedFacts struct {
	// Asked has the calls that wait for the user, and Signs each live agent's last sign of life.
	Asked map[proto.Name]proto.ToolCall
	Signs map[proto.Name]time.Time
	Base  string
	// Conflicts are the radar's, each with when it was first seen.
	Conflicts []Conflict
	// Faults are those of the set-up, since FaultsAt.
	Faults   []proto.Error
	FaultsAt time.Time
	// CleanSince reports whether a later scan found all of a worktree's changes committed.
	CleanSince func(root string, since time.Time) bool
	// Gone reports whether a worktree has been deleted.
	Gone func(root string) bool
	// Missing has the deleted homes of live agents.
	Missing map[proto.Name]MissingTree
}

// Conflict is a pair of worktrees that would not merge.
type Conflict struct {
	proto.RadarPair
	Since time.Time
}

// Needs is the one list of what waits for the person. An agent is not shown what is private to others.
func (v View) Needs(who Who, facts NeedFacts) []proto.Need { return v.needs(who, facts, v.shown()) }

func (v View) needs(who Who, facts NeedFacts, shown []*agent) []proto.Need {
	if !who.Operator {
		facts.Asked = nil
	}
	needs := slices.Concat([]proto.Need{}, v.requestNeeds(who), v.taskNeeds(), v.conflictNeeds(facts.Conflicts))
	plans := map[proto.Name]proto.Need{}
	planned := map[proto.Name]proto.Task{}
	for _, task := range v.tasks {
		if task.Plan != "" {
			planned[task.Agent] = task
		}
	}
	for _, a := range shown {
		need := v.needOf(a, facts)
		switch task, inCrew := planned[a.Name]; {
		case need.Kind == "":
		case !inCrew || a.present() && task.State == proto.TaskClaimed:
			needs = append(needs, need)
		case need.Kind == proto.NeedReady && task.State == proto.TaskDone && v.planIsDone(task.Plan):
			plans[task.Plan] = proto.Need{
				ID: "plan " + string(task.Plan) + " " + string(task.Proof.Commit), Agent: task.Plan, Kind: proto.NeedReady, Since: need.Since,
				Text: "every task of the plan is proven on " + task.Plan.PlanBranch(), Command: "baton land " + string(task.Plan),
			}
		}
	}
	for _, fault := range facts.Faults {
		_, command, _ := strings.Cut(fault.Hint, ":  baton ")
		needs = append(needs, proto.Need{
			ID: "set-up " + fault.Message, Kind: proto.NeedUnguarded, Since: facts.FaultsAt, Text: fault.Message, Command: "baton " + cmp.Or(strings.TrimPrefix(command, "hook git || exit 1"), "doctor"),
		})
	}
	needs = slices.AppendSeq(needs, maps.Values(plans))
	for i := range needs {
		needs[i].Text = display.OneLine(needs[i].Text, needChars)
	}
	slices.SortStableFunc(needs, func(a, b proto.Need) int {
		return cmp.Or(cmp.Compare(a.Kind.Rank(), b.Kind.Rank()), a.Since.Compare(b.Since), cmp.Compare(a.Agent, b.Agent))
	})
	return needs
}

func (v View) planIsDone(plan proto.Name) bool {
	return !slices.ContainsFunc(v.tasks, func(task proto.Task) bool {
		return task.Plan == plan && task.State != proto.TaskRefused && (task.State != proto.TaskDone || !task.Proven())
	})
}

// endID is that of the need which follows the end of an agent's last session, whatever its kind.
func (a *agent) endID() string { return "end " + string(a.last().ID) }

func (v View) needOf(a *agent, facts NeedFacts) proto.Need {
	if a.live() {
		return v.liveNeed(a, facts)
	}
	last := a.last()
	need := func(kind proto.NeedKind, text, command string) proto.Need {
		return proto.Need{ID: a.endID(), Agent: a.Name, Kind: kind, Text: text, Since: last.EndedAt, Command: command}
	}
	resume := a.resumeCommand(facts)
	var own proto.Work
	var branch string
	if note := a.lastNote(); note != nil && note.Evidence != nil && note.Evidence.Branch != facts.Base && !a.workLanded() && !a.onlyRead() {
		own, branch = note.Evidence.Own(), cmp.Or(note.Evidence.Branch, "a detached head")
	}
	if len(own.Uncommitted) > 0 && facts.CleanSince != nil && facts.CleanSince(last.Worktree, last.EndedAt) {
		own.Uncommitted, own.Committed = nil, true
	}
	var sentBack string
	for message := range v.mail.Open(a.Name, "") {
		if message.Automatic && branch != "" {
			sentBack, _, _ = strings.Cut(strings.Replace(message.Body, "Your work", "its work", 1), "\n")
		}
	}
	switch h := a.Handover; {
	case a.Forward != "" || a.process() == processNone:
	case a.parked() && h.Cause == proto.ParkUsageLimit && a.in(successionWaiting):
		return need(proto.NeedLimited, h.Reason+"; it then goes on by itself", v.switchCommand(a))
	case a.parked() && h.Cause == proto.ParkUsageLimit && v.limited(a.launcher()):
		return need(proto.NeedLimited, h.Reason, v.switchCommand(a))
	case a.in(successionWaiting) && h.Cause == proto.ParkPaused:
		return need(proto.NeedParked, h.Reason, "baton resume")
	case a.in(successionParked):
		return need(proto.NeedParked, h.Reason, resume)
	case a.present():
	case last.End == proto.EndStopped || last.End == proto.EndHandover:
		// The operator has stopped it, or dropped its handover.
	case a.died():
		return need(proto.NeedDied, "it "+describeEnd(last), resume)
	case sentBack != "":
		return need(proto.NeedBlocked, sentBack, resume)
	case len(own.Uncommitted) > 0:
		return need(proto.NeedParked, fmt.Sprintf("it %s with uncommitted work in %s", last.End.Words(), display.List(own.Uncommitted)), resume)
	case own.Committed:
		return need(proto.NeedReady, fmt.Sprintf("%s has %s changed, +%d -%d", branch, display.Count(own.Files, "file"), own.Insertions, own.Deletions), "baton land "+string(a.Name))
	}
	return proto.Need{}
}

// died means that its last session ended through nobody's choice, and that its work has not been taken up or merged.
func (a *agent) died() bool {
	if len(a.Sessions) == 0 || a.Merged == a.last().Generation {
		return false
	}
	return slices.Contains([]proto.EndReason{proto.EndCrashed, proto.EndDied}, a.last().End) || a.last().End == proto.EndExpired && !a.workLanded()
}

func (v View) liveNeed(a *agent, facts NeedFacts) proto.Need {
	last, asked := a.last(), facts.Asked[a.Name]
	activity, since := ActivityOf(last)
	need := func(kind proto.NeedKind, text, command string) proto.Need {
		return proto.Need{ID: fmt.Sprint(kind, " ", last.ID, " ", since.UnixNano()), Agent: a.Name, Kind: kind, Text: text, Since: since, Command: command}
	}
	silence := v.silence(a, facts.Signs[a.Name])
	switch missing := facts.Missing[a.Name]; {
	case missing.Root != "":
		since = missing.Since
		return need(proto.NeedBlocked, "its worktree is gone", cmp.Or(a.rebuildCommand(missing), "baton stop "+string(a.Name)))
	case activity == proto.ActivityApproval && asked.Command != "":
		return need(proto.NeedApproval, "may it run "+asked.Command, terminalCommand(last))
	case activity == proto.ActivityApproval && asked.File != "":
		return need(proto.NeedApproval, "may it edit "+asked.File, terminalCommand(last))
	case activity == proto.ActivityApproval:
		return need(proto.NeedApproval, "may it use "+cmp.Or(asked.Tool, "a tool"), terminalCommand(last))
	case activity == proto.ActivityQuestion:
		return need(proto.NeedQuestion, cmp.Or(asked.Question, "it has asked you something"), terminalCommand(last))
	case activity == proto.ActivityLimited && (last.Runner != "" || last.Limit.SelfResumes):
		return need(proto.NeedLimited, DescribeLimit(*last.Limit)+"; it then goes on by itself", v.switchCommand(a))
	case activity == proto.ActivityLimited && v.limited(a.launcher()):
		return need(proto.NeedLimited, string(last.Limit.Launcher)+" is at a usage limit"+resetWords(*last.Limit), v.switchCommand(a))
	case activity == proto.ActivityLimited:
		return need(proto.NeedLimited, "it stopped at a usage limit, which may be over; tell it to go on", terminalCommand(last))
	case v.stateOf(a) == proto.AgentStalled && activity != proto.ActivityWorking:
		return need(proto.NeedStalled, "it has not accepted its handover", v.lookCommand(a))
	case silence > 0 && silence >= stalledAfter*v.Rules.StallAfter.Duration:
		stalled := need(proto.NeedStalled, "it has given no sign of life in the middle of its work", v.lookCommand(a))
		stalled.Since = v.Now.Add(-silence)
		return stalled
	}
	return proto.Need{}
}

func (v View) requestNeeds(who Who) (needs []proto.Need) {
	for message := range v.mail.Open(proto.Operator, "") {
		if message.Kind != proto.KindRequest {
			continue
		}
		need := proto.Need{
			ID: "mail " + string(message.ID), Agent: message.From, Kind: proto.NeedQuestion, Text: message.Body, Since: message.SentAt, Message: message.ID,
			Command: fmt.Sprintf(`baton send %s --reply-to %s "..."`, message.From, message.ID),
		}
		if a := v.agents[message.From]; a != nil && v.forwardedTo(a).Left {
			need.Command = "baton ack " + string(message.ID)
		}
		if !who.Operator {
			need.Text = "it has asked the operator something"
		}
		needs = append(needs, need)
	}
	return needs
}

func blockedID(task proto.Task) string {
	return fmt.Sprint("task ", task.ID, " ", task.BlockedAt.UnixNano())
}

func (v View) taskNeeds() (needs []proto.Need) {
	for _, task := range v.tasks {
		if task.State == proto.TaskBlocked {
			needs = append(needs, proto.Need{
				ID: blockedID(task), Agent: task.Agent, Kind: proto.NeedBlocked, Since: task.BlockedAt, Task: task.ID,
				Text: fmt.Sprintf("task %s: %s", task.ID, task.Reason), Command: "baton task reopen " + string(task.ID),
			})
		}
	}
	return needs
}

func (v View) conflictNeeds(conflicts []Conflict) (needs []proto.Need) {
	ownerOf := v.owners()
	for _, conflict := range conflicts {
		own, other := conflict.Worktrees[0], conflict.Worktrees[1]
		own.Writer, other.Writer = ownerOf(own.Path), ownerOf(other.Path)
		if own.Writer == "" || own.Main && other.Writer != "" {
			own, other = other, own
		}
		if own.Writer == "" || own.Writer == other.Writer {
			continue
		}
		theirs := cmp.Or(string(other.Writer), other.Branch, other.Path)
		need := proto.Need{
			ID: fmt.Sprint("conflict ", own.Writer, " ", theirs), Agent: own.Writer, Kind: proto.NeedConflict, Since: conflict.Since,
			Text: fmt.Sprintf("its work and that of %s would conflict in %s", theirs, display.List(conflict.Conflicts)), Command: "baton diff " + string(own.Writer),
		}
		if a := v.agents[own.Writer]; a.present() {
			need.Command = fmt.Sprintf("baton send %s %s", own.Writer, display.ShellWord("Settle your conflict with "+theirs))
		}
		needs = append(needs, need)
	}
	return needs
}
