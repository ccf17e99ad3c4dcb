package render

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/proto"
)

func TestForeignTextCannotSteerATerminalOrForgeALine(t *testing.T) {
	const foreign = "x\x1b[2J\u202e\r\nFORGED"
	claim := proto.Claim{Agent: "a", Zone: foreign, Why: foreign}
	letters := proto.LettersReply{Messages: []proto.Letter{{Message: proto.Message{Body: foreign}}}}
	for name, output := range map[string]string{
		"status":  Status(proto.Status{Claims: []proto.Claim{claim}, Worktrees: []proto.Worktree{{Path: foreign}}}, time.Now(), true),
		"claim":   ClaimReply(proto.ClaimReply{Claims: []proto.Claim{claim}}),
		"inbox":   InboxReply(proto.InboxReply{Messages: []proto.Mail{{Message: proto.Message{Body: foreign}}}}),
		"sent":    LettersReply(letters),
		"thread":  Thread(letters),
		"prune":   PruneReply(proto.PruneReply{Kept: []proto.Skipped{{Path: foreign, Reason: foreign}}}),
		"report":  ReportReply(proto.ReportReply{Agents: []proto.AgentReport{{Verdict: proto.VerdictBlocked, Why: foreign, Note: foreign, NotVerified: foreign, Questions: []string{foreign}}}}, time.Time{}),
		"history": HistoryReply(proto.HistoryReply{Generations: []proto.Generation{{Notes: []proto.Note{{Text: foreign}}}}, Carried: []proto.Carried{{Text: foreign}}}),
	} {
		assert.Contains(t, output, "FORGED", name)
		assert.NotContains(t, output, "\nFORGED", name)
		assert.False(t, strings.ContainsAny(output, "\x1b\u202e\r"), "%s: %q", name, output)
	}
}

func TestStatusIsAlignedAndLeavesOutEmptyTables(t *testing.T) {
	now := time.Now()
	status := proto.Status{
		Agents: []proto.AgentStatus{
			{Name: "auth", State: proto.AgentActive, Activity: proto.ActivityUnknown, Generation: 2, Unread: 1, ActiveAt: now},
			{Name: "db", State: proto.AgentEnded, End: proto.EndCrashed, Generation: 1, Role: "data", ActiveAt: now.Add(-time.Hour)},
		},
		Claims: []proto.Claim{{Agent: "auth", Zone: "src/auth/", Mode: proto.Hard, Why: "OAuth", Since: now.Add(-12 * time.Minute)}},
	}
	assert.Equal(t, `AGENT  STATE            GEN  ROLE  UNREAD
auth   active just now  2    -     1
db     ended (crashed)  1    data  -

CLAIM      AGENT  MODE  SINCE       WHY
src/auth/  auth   hard  12 min ago  OAuth`, Status(status, now, true))
}

func TestTheStatusOfTenBusyAgentsFitsOneScreen(t *testing.T) {
	now, long := time.Now(), strings.Repeat("many words ", 30)
	status := proto.Status{Settled: 40, OperatorUnread: 2}
	for i := range 10 {
		name := proto.Name(fmt.Sprint("agent-", i))
		status.Agents = append(status.Agents, proto.AgentStatus{
			Name: name, State: proto.AgentActive, Activity: proto.ActivityIdle, ActivitySince: now, Worktree: string(name), Subject: long, LastMessage: long + "\n" + long,
		})
		status.Worktrees = append(status.Worktrees, proto.Worktree{Path: string(name), Writer: name})
		for file := range 30 {
			status.Claims = append(status.Claims, proto.Claim{Agent: name, Zone: proto.Zone(fmt.Sprint(name, file)), Mode: proto.Soft, Why: proto.WhyEdited})
		}
	}
	for _, agent := range status.Agents[:3] {
		status.Needs = append(status.Needs, proto.Need{Agent: agent.Name, Kind: proto.NeedQuestion, Text: long + "\n" + long})
	}
	assert.LessOrEqual(t, strings.Count(Status(status, now, false), "\n")+1, 24)
}
