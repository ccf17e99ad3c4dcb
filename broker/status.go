package broker

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

// How much of each note the report shows, and of each text a status.
const reportedChars, statusChars = 2_000, 300

func (c *call) projectStatus(request proto.StatusRequest) (proto.Status, error) {
	if err := c.awaitRecord(request.After, request.Wait); err != nil {
		return proto.Status{}, err
	}
	if request.Wait.Duration == 0 {
		// Work can be merged or thrown away without a word to Baton.
		commit.Signal(c.effects.landingDue)
	}
	c.followAll()
	// The position is read first, so that a follower may see a change twice but never misses one.
	broker, facts := c.status(), c.needFacts()
	status, err := answerFromState(c, func(v state.View) (proto.Status, error) {
		status := v.Status(c.who, request, facts)
		broker.Paused = status.Broker.Paused
		status.Broker = broker
		return status, nil
	})
	c.rescanNeeds(status, facts.Conflicts)
	status.Locks = slices.DeleteFunc(status.Locks, func(lock proto.Lock) bool { return lock.Host == broker.Host && !launch.Alive(lock.Process) })
	if request.ClaimsFrom == 0 {
		writers := c.measureWriters(request.Wait.Duration == 0 && c.who.Operator)
		for i := range status.Agents {
			agent := &status.Agents[i]
			if m := writers[agent.Name]; m.stat != nil {
				agent.Branch, agent.Diffstat = m.branch, m.stat
			} else {
				agent.Branch = cmp.Or(agent.Branch, m.branch)
			}
			c.describe(agent, min(statusChars, (1<<18)/len(status.Agents)))
		}
	}
	return status, err
}

// describe adds to an agent's line what only this broker knows, in texts of a number of characters.
func (c *call) describe(agent *proto.AgentStatus, chars int) {
	var last proto.Session
	var allowed bool
	var goal, subject string
	c.read(func(v state.View) {
		last, _ = v.Last(agent.Name)
		allowed, goal = v.MayReadRecord(c.who, agent.Name), v.Goal(agent.Name)
	})
	if last.Live() && last.Host == c.folder.host {
		_, _, unsaved := c.observed(last.ID)
		agent.Tokens += unsaved
	}
	if allowed {
		var message string
		subject, message = c.records.Gist(agent.Name)
		agent.Subject, agent.LastMessage = display.OneLine(cmp.Or(subject, goal), min(chars, statusChars)), shorten(message, chars)
	}
}

// awaitRecord waits, if asked to, until the journal has gone past a record.
func (c *call) awaitRecord(after uint64, wait proto.Duration) error {
	// A view is taken under the state's lock.
	_, err := c.await(waitSpec{topic: commit.AnyChange, limit: wait.Duration, idle: true}, func(state.View) bool { seq, _ := c.loop.Position(); return seq != after })
	return err
}

func (c *call) report(request proto.ReportRequest) (proto.ReportReply, error) {
	var reply proto.ReportReply
	c.followAll()
	facts := c.needFacts()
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
	tenure := func() (tenure proto.Tenure) {
		c.read(func(v state.View) { tenure = v.TenureIn(account.Name, account.Worktree) })
		return tenure
	}
	here := account.Host == c.folder.host
	if here && (account.State.Working() || evidence.Worktree == "") && git.Intact(account.Worktree) {
		var writer proto.Name
		c.read(func(v state.View) { writer = v.Writer(account.Worktree).Writer })
		work, branch, err := git.OwnWork(c.ctx, account.Worktree, tenure())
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
	return evidence.Branch, c.recordedStat(tenure().Began, evidence)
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

func shorten(text string, limit int) string {
	if runes := []rune(strings.TrimSpace(text)); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return strings.TrimSpace(text)
}

func (c *call) listTasks(request proto.TaskRequest) (proto.TasksReply, error) {
	return answerFromState(c, func(v state.View) (proto.TasksReply, error) { return v.Tasks(request.ID) })
}

func (c *call) progress(request proto.ProgressRequest) (reply proto.Progress, err error) {
	c.syncCluster()
	var sign time.Time
	look := func(v state.View) bool {
		reply = v.Progress(request.Agent, sign)
		return !reply.Busy || reply.Working > request.After || reply.Waiting != request.Waiting
	}
	// Silence is no event, so it is looked for as often as it could count.
	wait := min(request.Wait.Duration, max(c.settings.now().StallAfter.Duration, calmTick))
	if _, err = c.await(waitSpec{topic: request.Agent, limit: wait, idle: true}, look); err == nil {
		var last proto.Session
		c.read(func(v state.View) { last, _ = v.Last(request.Agent) })
		sign = c.lastSign(last)
		c.read(func(v state.View) { look(v) })
	}
	return reply, err
}
