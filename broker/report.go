package broker

import (
	"cmp"
	"strings"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

func (c *call) report(request proto.ReportRequest) (proto.ReportReply, error) {
	var reply proto.ReportReply
	facts := c.needFacts(c.followAll())
	accounts, _ := answerFromState(c, func(v state.View) (accounts []state.ReportFacts, _ error) {
		accounts, reply = v.ReportFacts(c.who, request, facts)
		return accounts, nil
	})
	// However many agents there are, the reply must fit.
	shorten := func(text string) string { return shorten(text, min(reportedChars, (1<<18)/len(accounts))) }
	for _, account := range accounts {
		report := account.AgentReport
		c.describe(&report.AgentStatus, min(reportedChars, (1<<18)/len(accounts)))
		if !c.who.Operator {
			report.Questions = nil // So far these are the operator's mail.
		}
		if stored := account.Note; stored != nil {
			document, _ := note.Parse([]byte(stored.Text)) // It was parsed before it was stored.
			for _, other := range cmp.Or(stored.Evidence, &proto.Evidence{}).Others {
				report.OtherBranches = append(report.OtherBranches, cmp.Or(other.Branch, string(other.Head)))
			}
			report.NoteKind, report.NotVerified = stored.Kind, shorten(document.Part(proto.MeaningNotVerified))
			report.Note = strings.TrimSpace(withNextStep(shorten(stored.Text), *stored))
			if questions := shorten(document.Part(proto.MeaningOpenQuestions)); questions != "" {
				report.Questions = append(report.Questions, questions)
			}
		}
		if report.Note == "" {
			report.NotVerified = "unknown: there is no note"
		}
		report.NotVerified = cmp.Or(report.NotVerified, "the note does not say")
		if !account.OnlyRead {
			report.Branch, report.Diffstat = c.measure(account)
		}
		reply.Agents = append(reply.Agents, report)
	}
	return reply, nil
}

// measure gives an agent's branch and the size of its change. What became of
// the worktree after the agent ended is not the agent's work.
func (c *call) measure(account state.ReportFacts) (string, *proto.Diffstat) {
	var evidence proto.Evidence
	if account.Note != nil && account.Note.Evidence != nil {
		evidence = *account.Note.Evidence
	}
	here := account.Host == c.folder.host
	if here && (account.State.Working() || evidence.Worktree == "") && git.Intact(account.Worktree) {
		var writer proto.Name
		c.read(func(v state.View) { writer = v.Writer(account.Worktree).Writer })
		work, branch, err := git.OwnWork(c.ctx, account.Worktree, c.tenureIn(account.Name, account.Worktree))
		switch {
		case err != nil:
			return branch, nil
		case writer != "" && writer != account.Name:
			return branch, &cmp.Or(evidence.Work, &proto.Work{}).Diffstat
		}
		return branch, &work.Diffstat
	}
	if evidence.Work != nil {
		return evidence.Branch, &evidence.Work.Diffstat
	} else if !here {
		return evidence.Branch, nil
	}
	return evidence.Branch, c.recordedStat(c.tenureIn(account.Name, account.Worktree).Began, evidence)
}

// recordedStat measures up to the commit that holds the work as it was left, if git still has it.
func (c *call) recordedStat(began proto.CommitID, evidence proto.Evidence) *proto.Diffstat {
	_, left := evidence.Pushed("")
	if began == "" || left == "" {
		return nil
	}
	stat, err := git.StatBetween(c.ctx, c.home(), began, left)
	if err != nil {
		return nil
	}
	return &stat
}
