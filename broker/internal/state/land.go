package state

import (
	"cmp"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// WorkOf finds an agent's work as far as the journal knows it, or a plan's. The broker asks git for the rest.
func (v View) WorkOf(who Who, typed proto.Name) (work proto.AgentWork, began proto.CommitID, err error) {
	if plan, _ := proto.ParseName(string(typed)); v.agents[plan] == nil && len(v.agentsOf(plan)) > 0 {
		return proto.AgentWork{Agent: plan, Branch: plan.PlanBranch()}, "", nil
	}
	a, err := v.subject(who, typed)
	if err != nil {
		return work, "", err
	}
	a = v.forwardedTo(a)
	last := a.last()
	if last.Host != v.Host || last.Worktree == "" || a.onlyRead() {
		return work, "", proto.Errorf(proto.CodeRefused, "%s has written no worktree in this clone", a.Name).WithHint("See where it works:  baton status --all")
	}
	work = proto.AgentWork{Agent: a.Name, Worktree: last.Worktree}
	evidence := v.LastEvidence(a.Name, last.Worktree)
	if work.Branch, work.Head = evidence.Branch, evidence.Head; evidence.Saved != nil && !a.workLanded() {
		work.Saved = evidence.Saved.Commit
	}
	// What is in the worktree now may be another's.
	if owner := v.OwnerOf(last.Worktree); owner != "" && owner != a.Name && work.Head != "" {
		work.Worktree = ""
	}
	return work, v.TenureIn(a.Name, last.Worktree).Began, nil
}

// agentsOf lists those of a plan's tasks that are done.
func (v View) agentsOf(plan proto.Name) (names []proto.Name) {
	for _, task := range v.tasks {
		if plan != "" && task.Plan == plan && task.State == proto.TaskDone && v.agents[task.Agent] != nil {
			names = append(names, task.Agent)
		}
	}
	return names
}

// Landing lists the agents whose work lands under a name.
func (v View) Landing(name proto.Name) []proto.Name {
	if v.agents[name] != nil {
		return []proto.Name{name}
	}
	return v.agentsOf(name)
}

// MidTurn names a worktree's writer, unless that is known to be between turns.
func (v View) MidTurn(root string) proto.Name {
	a := v.agents[v.Writer(root).Writer]
	if a == nil || !a.live() && !a.starting() && !a.last().Running {
		return ""
	}
	if activity, _ := ActivityOf(a.last()); activity == proto.ActivityIdle || activity == proto.ActivityLimited {
		return ""
	}
	return a.Name
}

// WorkLanded follows the landing of an agent's work, and reports whether the agent goes on.
// With all, nothing is left in its worktree. With no files, the work was there already.
func (tx *Tx) WorkLanded(name proto.Name, landed proto.LandedRequest, all bool) (working bool) {
	a, onto, head := tx.agents[name], landed.Onto, landed.Head
	if a == nil || len(landed.Files) == 0 && !a.ended() {
		return a != nil
	}
	if len(landed.Files) > 0 {
		tx.emit(proto.Event{Kind: proto.AgentMergedIn, Agent: name, Detail: "on " + onto})
	}
	var answered []proto.MessageID
	for message := range tx.openMail(name) {
		if message.Automatic {
			answered = append(answered, message.ID)
		}
	}
	tx.markMail(proto.MailAcked, name, answered)
	if !a.ended() {
		tx.notice(name, "Your work up to %.10s has landed on %s. To go on from there:  git merge %[2]s", head, onto)
		return true
	}
	if all {
		tx.releaseAll(a)
		tx.MarkLanded([]Unlanded{{Agent: name, Generation: a.last().Generation, Merged: true}})
	}
	return false
}

// TellOverlap tells a worktree's agent that landed work has changed files that it has changed too, and names that agent.
func (tx *Tx) TellOverlap(root string, landed proto.Name, onto string, files []string) proto.Name {
	a := tx.agents[tx.OwnerOf(root)]
	if a == nil || a.Name == landed || !a.present() {
		return ""
	}
	tx.notice(a.Name, "%s's work has landed on %s, and changes %s, as yours does. Commit, then bring it in:  git merge %[2]s", landed, onto, display.List(files))
	return a.Name
}

// SentBack is a request that has been delivered, and how its agent is to be started if it has to be.
type SentBack struct {
	proto.SendBackReply
	Worktree string             `json:"worktree"`
	Launcher proto.LauncherName `json:"launcher"`
	// Spawn means that the launcher started it before. Otherwise it is switched to, which widens nothing.
	Spawn bool `json:"spawn"`
}

// SendBack reopens an agent, and gives it a request that wakes it.
func (tx *Tx) SendBack(who Who, request proto.SendBackRequest) (SentBack, error) {
	a, err := tx.find(request.Agent)
	if err = cmp.Or(tx.OperatorOnly(who, "land work"), err, checkSend(proto.SendRequest{Body: request.Text})); err != nil {
		return SentBack{}, err
	}
	if err := tx.mail.Room(a.Name, len(request.Text)); err != nil {
		return SentBack{}, err
	}
	sent, last := SentBack{}, a.last()
	if sent.Continues = "It is asked to put that right."; !a.live() && !a.starting() && !a.in(successionWaiting) {
		sent.Continues = "The request waits for it. To resume:  " + a.reopenCommand()
		if a.Launcher != "" && a.Runner == nil {
			sent.Worktree, sent.Launcher, sent.Spawn = last.Worktree, a.Launcher, true
		} else if tx.Rules.Allow(a.relay().Permissions) != proto.MustAsk {
			sent.Launcher = proto.LauncherName(last.Binding.Client)
		}
	}
	if a.Left {
		profile := a.Agent
		profile.Left = false
		tx.saveAgent(profile)
	}
	message := proto.Message{From: proto.Operator, To: proto.Address(a.Name), Kind: proto.KindRequest, Body: note.Mask(request.Text), Automatic: true}
	sent.Message = tx.deliver(message, []proto.Name{a.Name})
	return sent, nil
}
