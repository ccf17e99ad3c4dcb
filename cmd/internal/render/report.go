package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// ReportReply tells what needs the person, and then what became of each agent, the worst first.
func ReportReply(reply proto.ReportReply, now time.Time) string {
	var out text
	var tally []string
	var reports text
	for _, verdict := range []proto.Verdict{proto.VerdictDied, proto.VerdictBlocked, proto.VerdictReady, proto.VerdictProven, proto.VerdictWorking, proto.VerdictFinished} {
		agents := slices.DeleteFunc(slices.Clone(reply.Agents), func(agent proto.AgentReport) bool { return agent.Verdict != verdict })
		if len(agents) > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", len(agents), verdictWords(verdict)))
		}
		for _, agent := range agents {
			reports.paragraph(agentReport(agent))
		}
	}
	if len(tally) > 0 {
		out.add(strings.Join(tally, ", ") + ".")
	}
	out.paragraph(Needs(reply.Needs, now))
	out.paragraph(reports.String())
	out.paragraph(taskTable(reply.Tasks))
	out.paragraph(settled(reply.Settled, "report"))
	if len(out) == 0 {
		return "No agent was at work in that time."
	}
	return out.String()
}

func verdictWords(verdict proto.Verdict) string {
	return cmp.Or(map[proto.Verdict]string{proto.VerdictReady: "ready to land", proto.VerdictWorking: "at work", proto.VerdictFinished: "ended"}[verdict], string(verdict))
}

func agentReport(agent proto.AgentReport) string {
	var out text
	out.addf("%s: %s, generation %d: %s", strings.ToUpper(verdictWords(agent.Verdict)), agent.Name, agent.Generation, agent.Outcome)
	if agent.Why != "" && !strings.Contains(agent.Outcome, agent.Why) {
		out.addf("  Why: %s", agent.Why)
	}
	if agent.Branch != "" {
		out.addf("  Branch: %s", agent.Branch)
	}
	if stat := agent.Diffstat; stat != nil {
		out.addf("  Changed: %s, +%d -%d", display.Count(stat.Files, "file"), stat.Insertions, stat.Deletions)
	}
	if len(agent.OtherBranches) > 0 {
		out.addf("  Also held: %s", display.List(agent.OtherBranches))
	}
	if agent.Tokens > 0 {
		out.addf("  Tokens: %s", display.Short(agent.Tokens))
	}
	if agent.LastMessage != "" && (agent.NoteKind != proto.NoteClosing || agent.Note == "") {
		out.add("  Last message:")
		out.quote(agent.LastMessage)
	}
	if agent.Note != "" {
		out.addf("  Last note (%s):", agent.NoteKind)
		out.quote(agent.Note)
	}
	if agent.Note != "" && agent.Verdict != proto.VerdictProven {
		out.add("  Not verified:")
		out.quote(agent.NotVerified)
	}
	for _, question := range agent.Questions {
		out.add("  Question:")
		out.quote(question)
	}
	if agent.Remedy != "" {
		out.addf("  Next:  %s", agent.Remedy)
	} else if agent.Reopen != "" && agent.Verdict != proto.VerdictProven {
		out.addf("  Reopen:  %s", agent.Reopen)
	}
	return out.String()
}
