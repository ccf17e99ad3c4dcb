package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// fewRows is how many claims or tasks a status lists, unless all are asked for.
const fewRows = 8

// Status shows what needs the person, then a line for each agent, and then the tables that are not empty.
func Status(status proto.Status, now time.Time, all bool) string {
	var out text
	out.add(Needs(status.Needs, now))
	var warnings text
	if status.Broker.Stale != "" {
		warnings.addf("Warning: this may be out of date: %s", status.Broker.Stale)
	}
	if status.Broker.Settings != "" {
		warnings.addf("Warning: the last good settings hold, because of %s", status.Broker.Settings)
	}
	if status.Broker.Paused {
		warnings.add("Spawning is paused:  baton resume")
	}
	for _, limit := range status.Limits {
		warnings.addf("Nothing is started with %s until %s.", limit.Launcher, moment(limit.Until))
	}
	out.paragraph(warnings.String())
	if len(status.Agents)+status.Settled == 0 {
		out.paragraph("No agents yet. Start one:  baton run NAME -- COMMAND")
	}
	out.paragraph(agentTable(status.Agents, now))
	out.paragraph(settled(status.Settled, "status"))
	out.paragraph(claims(status, now, all))
	out.paragraph(waiterTable(status.Waiters, now))
	out.paragraph(lockTable(status.Locks, now))
	trees, handovers, tasks := slices.Clone(status.Worktrees), slices.Clone(status.Handovers), slices.Clone(status.Tasks)
	if !all {
		// An agent's line says where it works, and a need why it is parked.
		trees = slices.DeleteFunc(trees, func(tree proto.Worktree) bool {
			return slices.ContainsFunc(status.Agents, func(a proto.AgentStatus) bool { return a.Name == tree.Writer && a.Worktree == tree.Path })
		})
		handovers = slices.DeleteFunc(handovers, func(h proto.Handover) bool {
			return h.State == proto.HandoverParked && slices.ContainsFunc(status.Needs, func(need proto.Need) bool {
				return need.Agent == h.Agent && need.Text != "" && strings.HasPrefix(need.Text, summary(h.Reason))
			})
		})
	}
	out.paragraph(worktreeTable(trees))
	out.paragraph(handoverTable(handovers, now))
	if !all && len(tasks) > fewRows {
		tasks = slices.DeleteFunc(tasks, func(task proto.Task) bool { return task.State == proto.TaskDone || task.State == proto.TaskRefused })
		tasks = tasks[:min(len(tasks), fewRows)]
	}
	out.paragraph(taskTable(tasks))
	if more := len(status.Tasks) - len(tasks); more > 0 {
		out.addf("And %s:  baton task list", display.Count(more, "more task"))
	}
	if status.OperatorUnread > 0 {
		out.paragraph(fmt.Sprintf("The operator has %s:  baton inbox", display.Count(status.OperatorUnread, "unread message")))
	}
	return out.String()
}

// Needs lists what waits for the person, each with the command that meets it.
func Needs(needs []proto.Need, now time.Time) string {
	var rows [][]string
	for _, need := range needs {
		age := ""
		if !need.Since.IsZero() {
			age = display.Age(need.Since, now)
		}
		rows = append(rows, []string{string(need.Agent), string(need.Kind), age, display.OneLine(need.Text, 110) + "  →  " + need.Command})
	}
	return Table([]string{"NEEDS YOU", "KIND", "FOR", "WHAT"}, rows)
}

// claims counts those that edits took, and lists the others.
func claims(status proto.Status, now time.Time, all bool) string {
	var out text
	asked := slices.DeleteFunc(slices.Clone(status.Claims), func(claim proto.Claim) bool { return !all && claim.ByEdit() })
	byEdit := len(status.Claims) - len(asked)
	listed := asked
	if !all && len(asked) > fewRows {
		slices.SortStableFunc(asked, func(a, b proto.Claim) int { return cmp.Compare(a.Mode, b.Mode) })
		listed = asked[:fewRows]
	}
	out.add(claimTable(listed, now))
	var rest []string
	if more := len(asked) - len(listed); more > 0 {
		rest = append(rest, display.Count(more, "more claim"))
	}
	if byEdit > 0 {
		rest = append(rest, display.Count(byEdit, "soft claim")+" that edits took")
	}
	if len(rest) > 0 {
		out.addf("Not listed: %s:  baton status --all", strings.Join(rest, ", and "))
	}
	return out.String()
}

func settled(count int, command string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("Not shown: %s that ended with nothing open:  baton %s --all", display.Count(count, "agent"), command)
}

// agentTable leaves out the columns in which no agent has anything.
func agentTable(agents []proto.AgentStatus, now time.Time) string {
	heading := []string{"AGENT", "STATE", "GEN", "ROLE", "UNREAD", "BRANCH", "CONTEXT", "TOKENS", "WORK"}
	var rows [][]string
	for _, agent := range agents {
		change := agent.Branch
		if stat := agent.Diffstat; stat != nil && stat.Files > 0 {
			change += fmt.Sprintf(" +%d -%d", stat.Insertions, stat.Deletions)
		}
		work := display.OneLine(agent.Subject, 48)
		if agent.LastMessage != "" && (agent.Activity == proto.ActivityIdle || agent.Activity == "") {
			work = strings.TrimSpace(display.OneLine(agent.Subject, 24) + " “" + display.OneLine(agent.LastMessage, 40) + "”")
		}
		rows = append(rows, []string{
			string(agent.Name), stateWords(agent, now), strconv.Itoa(agent.Generation), string(agent.Role),
			count(agent.Unread), change, contextUse(agent.Context), count(agent.Tokens), work,
		})
	}
	for column := len(heading) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" }) {
			heading = slices.Delete(heading, column, column+1)
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return Table(heading, rows)
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return display.Short(n)
}

// stateWords gives the activity and its age, or for a session with no hooks the age of its last call.
func stateWords(agent proto.AgentStatus, now time.Time) string {
	switch {
	case agent.Forward != "":
		return fmt.Sprintf("%s → %s", agent.State, agent.Forward)
	case agent.State == proto.AgentEnded && agent.End != "":
		return fmt.Sprintf("%s (%s)", agent.State, agent.End)
	case agent.Activity == "":
		return string(agent.State)
	case agent.Activity == proto.ActivityUnknown:
		return fmt.Sprintf("%s %s", agent.State, display.Ago(agent.ActiveAt, now))
	}
	return fmt.Sprintf("%s %s", agent.Activity, display.Age(agent.ActivitySince, now))
}

func contextUse(use *proto.ContextUse) string {
	switch {
	case use == nil:
		return ""
	case use.Tokens == 0:
		return "unavailable"
	case use.Window == 0:
		return display.Short(use.Tokens)
	}
	return display.Short(use.Tokens) + " of " + display.Short(use.Window)
}

func claimTable(claims []proto.Claim, now time.Time) string {
	var rows [][]string
	for _, claim := range claims {
		rows = append(rows, []string{string(claim.Zone), string(claim.Agent), mode(claim), ago(claim.Since, now), display.OneLine(claim.Why, 60)})
	}
	return Table([]string{"CLAIM", "AGENT", "MODE", "SINCE", "WHY"}, rows)
}

func waiterTable(waiters []proto.Waiter, now time.Time) string {
	var rows [][]string
	for _, waiter := range waiters {
		var blockers []proto.Name
		for _, blocker := range waiter.BlockedBy {
			blockers = append(blockers, blocker.Claim.Agent)
		}
		rows = append(rows, []string{string(waiter.Agent), display.List(waiter.Zones), string(waiter.Mode), ago(waiter.Since, now), display.List(blockers)})
	}
	return Table([]string{"WAITING", "FOR", "MODE", "SINCE", "BEHIND"}, rows)
}

func lockTable(locks []proto.Lock, now time.Time) string {
	var rows [][]string
	for _, lock := range locks {
		state := "waits"
		if lock.Held {
			state = "holds it"
		}
		rows = append(rows, []string{string(lock.Name), string(lock.Agent), state, ago(lock.Since, now), display.OneLine(lock.Command, 60)})
	}
	return Table([]string{"LOCK", "AGENT", "STATE", "SINCE", "COMMAND"}, rows)
}

func handoverTable(handovers []proto.Handover, now time.Time) string {
	var rows [][]string
	for _, handover := range handovers {
		detail := handover.Reason
		if handover.To != "" {
			detail = "to " + string(handover.To)
		}
		rows = append(rows, []string{string(handover.Agent), string(handover.State), ago(handover.Since, now), summary(detail)})
	}
	return Table([]string{"HANDOVER", "STATE", "SINCE", "DETAIL"}, rows)
}

func ago(then, now time.Time) string {
	if then.IsZero() {
		return ""
	}
	return display.Ago(then, now)
}
