package broker

import (
	"cmp"
	"strings"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

// reportedChars is how much of each note the report shows.
const reportedChars = 2_000

func (c *call) projectStatus(request proto.StatusRequest) (proto.Status, error) {
	if err := c.awaitRecord(request.After, request.Wait); err != nil {
		return proto.Status{}, err
	}
	// The position is read first, so that a follower may see a change twice but never misses one.
	broker := c.status()
	return look(c, func(v state.View) (proto.Status, error) {
		status := v.Status(request.ClaimsFrom)
		broker.Paused = status.Broker.Paused
		status.Broker = broker
		return status, nil
	})
}

// awaitRecord waits, if asked to, until the journal has gone past a record.
func (c *call) awaitRecord(after uint64, wait proto.Duration) error {
	// A view is taken under the ledger's lock, which also guards seq.
	_, err := c.await(waiting{topic: anyChange, limit: wait.Duration, idle: true}, func(state.View) bool { return c.ledger.seq != after })
	return err
}

func (c *call) report(request proto.ReportRequest) (proto.ReportReply, error) {
	reply := proto.ReportReply{Agents: []proto.AgentReport{}}
	accounts, _ := look(c, func(v state.View) (accounts []state.Account, _ error) {
		accounts, reply.Tasks = v.Accounts(request.Since)
		return accounts, nil
	})
	for _, account := range accounts {
		report := account.AgentReport
		if !c.who.Operator {
			report.Questions = nil // So far these are the operator's mail.
		}
		if stored := account.Note; stored != nil {
			document, _ := note.Parse([]byte(stored.Text)) // It was parsed before it was stored.
			report.NoteKind, report.Note, report.NotVerified = stored.Kind, shorten(stored.Text), shorten(document.Part(proto.MeaningNotVerified))
			if questions := shorten(document.Part(proto.MeaningOpenQuestions)); questions != "" {
				report.Questions = append(report.Questions, questions)
			}
			if stored.Evidence != nil {
				report.Branch = stored.Evidence.Branch
			}
		}
		report.NotVerified = cmp.Or(report.NotVerified, "the note does not say")
		if tree, ok := c.treeOf(report.Worktree); ok && report.Host == c.folder.host && tree.Root == report.Worktree {
			branch, _ := git.Run(c.ctx, tree.Root, "branch", "--show-current")
			report.Branch = cmp.Or(branch, report.Branch)
			if stat, err := git.Stat(c.ctx, tree.Root, cmp.Or(string(account.Began), "HEAD")); err == nil {
				report.Diffstat = &stat
			}
		}
		reply.Agents = append(reply.Agents, report)
	}
	return reply, nil
}

func shorten(text string) string {
	if runes := []rune(strings.TrimSpace(text)); len(runes) > reportedChars {
		return string(runes[:reportedChars]) + "…"
	}
	return strings.TrimSpace(text)
}
