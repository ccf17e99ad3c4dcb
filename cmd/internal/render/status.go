package render

import (
	"fmt"
	"strconv"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// Status shows the project as tables, leaving out the empty ones.
func Status(status proto.Status, now time.Time) string {
	var out text
	if status.Broker.Stale != "" {
		out.addf("Warning: this may be out of date: %s", status.Broker.Stale)
	}
	if status.Broker.Settings != "" {
		out.addf("Warning: the last good settings hold, because of %s", status.Broker.Settings)
	}
	if status.Broker.Paused {
		out.add("Spawning is paused:  baton resume")
	}
	if len(status.Agents)+status.Settled == 0 {
		out.paragraph("No agents yet. Start one:  baton run NAME -- COMMAND")
	}
	out.paragraph(agentTable(status.Agents, now))
	out.paragraph(settled(status.Settled, "status"))
	out.paragraph(claimTable(status.Claims, now))
	if status.NextClaims != 0 {
		out.add("There are more claims:  baton status")
	}
	out.paragraph(waiterTable(status.Waiters, now))
	out.paragraph(worktreeTable(status.Worktrees))
	out.paragraph(handoverTable(status.Handovers, now))
	out.paragraph(taskTable(status.Tasks))
	if status.OperatorUnread > 0 {
		out.paragraph(fmt.Sprintf("The operator has %s:  baton inbox", display.Count(status.OperatorUnread, "unread message")))
	}
	return out.String()
}

func settled(count int, command string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("Not shown: %s that ended with nothing open:  baton %s --all", display.Count(count, "agent"), command)
}

func agentTable(agents []proto.AgentStatus, now time.Time) string {
	heading := []string{"AGENT", "STATE", "GEN", "ROLE", "UNREAD", "ACTIVE"}
	counted := false
	for _, agent := range agents {
		counted = counted || agent.Context != nil
	}
	if counted {
		heading = append(heading, "CONTEXT")
	}
	var rows [][]string
	for _, agent := range agents {
		state := string(agent.State)
		if agent.Forward != "" {
			state += " → " + string(agent.Forward)
		} else if agent.State == proto.AgentEnded && agent.End != "" {
			state += fmt.Sprintf(" (%s)", agent.End)
		}
		rows = append(rows, []string{
			string(agent.Name), state, strconv.Itoa(agent.Generation), string(agent.Role),
			strconv.Itoa(agent.Unread), ago(agent.ActiveAt, now), contextUse(agent.Context),
		}[:len(heading)])
	}
	return Table(heading, rows)
}

func contextUse(use *proto.ContextUse) string {
	switch {
	case use == nil:
		return ""
	case use.Tokens == 0:
		return "unavailable"
	case use.Window == 0:
		return fmt.Sprintf("%d tokens", use.Tokens)
	}
	return fmt.Sprintf("%d of %d tokens", use.Tokens, use.Window)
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
		rows = append(rows, []string{string(waiter.Agent), display.List(waiter.Zones), string(waiter.Mode), ago(waiter.Since, now)})
	}
	return Table([]string{"WAITING", "FOR", "MODE", "SINCE"}, rows)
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
