package render

import (
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// ReportReply tells what became of each agent.
func ReportReply(reply proto.ReportReply) string {
	var out text
	for _, agent := range reply.Agents {
		out.paragraph(agentReport(agent))
	}
	out.paragraph(taskTable(reply.Tasks))
	out.paragraph(settled(reply.Settled, "report"))
	if len(out) == 0 {
		return "No agent was at work in that time."
	}
	return out.String()
}

func agentReport(agent proto.AgentReport) string {
	var out text
	out.addf("%s, generation %d: %s", agent.Name, agent.Generation, agent.Outcome)
	if agent.Branch != "" {
		out.addf("  Branch: %s", agent.Branch)
	}
	if stat := agent.Diffstat; stat != nil {
		out.addf("  Changed: %s, +%d -%d", display.Count(stat.Files, "file"), stat.Insertions, stat.Deletions)
	}
	if len(agent.OtherBranches) > 0 {
		out.addf("  Also held: %s", display.List(agent.OtherBranches))
	}
	if agent.Note != "" {
		out.addf("  Last note (%s):", agent.NoteKind)
		out.quote(agent.Note)
	}
	if agent.NotVerified != "" {
		out.add("  Not verified:")
		out.quote(agent.NotVerified)
	}
	for _, question := range agent.Questions {
		out.add("  Question:")
		out.quote(question)
	}
	if agent.Reopen != "" {
		out.addf("  Reopen:  %s", agent.Reopen)
	}
	return out.String()
}
