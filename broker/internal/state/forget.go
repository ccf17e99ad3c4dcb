package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/proto"
)

// Forget erases ended agents. Open says, for those whose work has not landed, what is left of it.
func (tx *Tx) Forget(who Who, names []proto.Name, open map[proto.Name]string) (proto.ForgetReply, error) {
	reply := proto.ForgetReply{Forgotten: []proto.Name{}}
	if err := tx.OperatorOnly(who, "forget an agent"); err != nil {
		return reply, err
	}
	for _, name := range names {
		a, err := tx.find(name)
		if err == nil {
			err = tx.forgettable(a, open[a.Name])
		}
		if err != nil {
			return proto.ForgetReply{}, err
		}
		if !slices.Contains(reply.Forgotten, a.Name) {
			reply.Forgotten = append(reply.Forgotten, a.Name)
		}
	}
	for _, name := range reply.Forgotten {
		tx.forget(tx.agents[name])
	}
	return reply, nil
}

func (v View) forgettable(a *agent, openWork string) error {
	kept := func(format string, args ...any) *proto.Error {
		return proto.Errorf(proto.CodeRefused, "%s is not forgotten: %s", a.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case a.Handover != nil && !a.live():
		return kept("its handover is pending").WithHint("Resume it, or give it up:  baton drop %s", a.Name)
	case !a.ended():
		return kept("it is still at work").WithHint("End it first:  baton stop %s", a.Name)
	case !a.workLanded():
		return kept("%s", cmp.Or(openWork, "its work is on "+string(a.last().Host)+", and has not been seen to land")).
			WithHint("Merge or delete that work first. See it:  baton report")
	}
	for message := range v.mail.Open(a.Name, "") {
		if message.Kind != proto.KindNotice {
			return kept("it has not read %s from %s", message.ID, message.From).
				WithHint(`Resume it, or return its mail:  (eval "$(baton join %s --read-only)"; baton leave)`, a.Name)
		}
	}
	for request, asked := range v.mail.Requests() {
		if request.From == a.Name {
			return kept("its request %s to %s is open", request.ID, asked).WithHint("As %s, answer it or close it:  baton ack %s", asked, request.ID)
		}
	}
	for _, task := range v.tasks {
		if task.Agent == a.Name && !finished(task) {
			return kept("its task %s is %s", task.ID, task.State).WithHint("Finish it, or free it:  baton task reopen %s", task.ID)
		}
	}
	return nil
}

func (tx *Tx) forget(a *agent) {
	tx.releaseAll(a)
	tx.releaseTrees(a.Name)
	tx.returnMail(a)
	tx.emit(proto.Event{Kind: proto.AgentForgotten, Agent: a.Name})
}

// Prune forgets the agents that had settled before a time, and the others' generations
// and notes from before then, but for the last.
func (tx *Tx) Prune(before time.Time) {
	for _, a := range slices.SortedFunc(slices.Values(tx.where(tx.settledTest())), latestFirst) {
		if a.last().EndedAt.Before(before) || a.onlyTalked() && tx.Now.Sub(a.endedAt()) > talkKept {
			tx.forget(a)
		}
	}
	for _, a := range tx.agents {
		if len(a.Sessions) > 1 && a.Sessions[0].EndedAt.Before(before) || len(a.Notes) > 1 && a.Notes[0].At.Before(before) {
			tx.emit(proto.Event{Kind: proto.ProjectPruned, Before: before})
			return
		}
	}
}
