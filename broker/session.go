package broker

import (
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

// settleMargin is allowed, beyond the grace times, for saving a tree.
const settleMargin = 15 * time.Second

func (c *call) join(request proto.JoinRequest) (proto.JoinReply, error) {
	kind, place := server.LocalSession, state.TreeFacts{Elsewhere: true}
	if server.IsRemote(c.caller) {
		kind = server.RemoteSession
		if !strings.EqualFold(string(c.caller), server.RemoteAgent+string(request.Agent)) || request.PID != 0 {
			return proto.JoinReply{}, proto.Errorf(proto.CodeForbidden, "this token can join only as the agent it was made for, and without a pid").
				WithHint("The operator makes one for each agent:  baton token NAME")
		}
	}
	var process proto.Process
	var err error
	if request.PID != 0 {
		if process, err = launch.Identify(request.PID); err != nil {
			return proto.JoinReply{}, err
		}
	}
	if err := c.awaitPredecessor(request.Agent); err != nil {
		return proto.JoinReply{}, err
	}
	if !server.IsRemote(c.caller) {
		place = c.callerTree()
	}
	joined, err := decide(c, func(tx *state.Tx) (state.Joined, error) { return tx.Join(c.who, request, place, process) })
	joined.Session = c.folder.tokens.Issue(proto.Caller(kind + string(joined.ID)))
	joined.Port = c.portOf(joined.Worktree)
	return joined.JoinReply, err
}

// awaitPredecessor lets what is ending end, before a new session of an agent is asked
// for: a death that the next tick would notice, an exit, the saving of a tree.
func (c *call) awaitPredecessor(name proto.Name) error {
	if err := c.noticeDeaths(); err != nil {
		return err
	}
	_, err := c.awaitSettled(name)
	return err
}

// noticeDeaths does now what the next tick would.
func (s *services) noticeDeaths() error {
	gone := s.goneProcesses()
	if len(gone) == 0 {
		return nil
	}
	return s.loop.Change(s.ctx, func(tx *state.Tx) { tx.Tick(gone) })
}

func (c *call) awaitSettled(name proto.Name) (bool, error) {
	rules := c.settings.now().Rules
	limit := rules.TurnGrace.Duration + rules.StopGrace.Duration + settleMargin
	return c.await(waitSpec{topic: foldName(name), limit: limit}, func(v state.View) bool { return !v.Settling(name) })
}

// foldName is a name as it is stored, from one as it was typed.
func foldName(typed proto.Name) proto.Name { return proto.Name(strings.ToLower(string(typed))) }

func (c *call) stop(request proto.AgentRequest) (proto.StopReply, error) {
	reply, err := decide(c, func(tx *state.Tx) (proto.StopReply, error) { return tx.Stop(c.who, request.Agent) })
	if err != nil || !c.who.Operator {
		return reply, err
	}
	settled, err := c.awaitSettled(reply.Agent)
	if err == nil && !settled {
		err = proto.Errorf(proto.CodeTimeout, "%s is retired, but its process has not ended yet", reply.Agent).
			WithHint("If its baton run is suspended, bring that to the foreground:  fg")
	}
	return reply, err
}

func (c *call) token(request proto.AgentRequest) (proto.TokenReply, error) {
	if err := c.operatorOnly("make a token"); err != nil {
		return proto.TokenReply{}, err
	}
	name, err := proto.ParseName(string(request.Agent))
	return proto.TokenReply{Token: c.folder.tokens.Issue(proto.Caller(server.RemoteAgent + string(name)))}, err
}

func (c *call) self(proto.None) (proto.Self, error) {
	self, err := answerFromState(c, func(v state.View) (proto.Self, error) { return v.Self(c.who) })
	return c.withPorts(self), err
}

func (s *services) withPorts(self proto.Self) proto.Self {
	if root := self.Session.Worktree; root != "" {
		self.Port, self.Env = s.portOf(root), s.treeEnv(root, self.Session.Agent)
	}
	return self
}

// awaitSaved waits for the evidence of a session that has just died.
func (c *call) awaitSaved(name proto.Name) error {
	_, err := c.await(waitSpec{topic: foldName(name), limit: settleMargin}, func(v state.View) bool {
		last, _ := v.Last(name)
		return last.Running || !v.Settling(name)
	})
	return err
}

func (c *call) forget(request proto.ForgetRequest) (proto.ForgetReply, error) {
	if err := c.operatorOnly("forget an agent"); err != nil {
		return proto.ForgetReply{}, err
	}
	for _, name := range request.Agents {
		if err := c.awaitPredecessor(name); err != nil {
			return proto.ForgetReply{}, err
		}
	}
	c.takeUndelivered()
	open := c.markLanded(c.newOpenWorkSurvey(), func(work state.Unlanded) bool {
		return slices.ContainsFunc(request.Agents, func(typed proto.Name) bool { return foldName(typed) == work.Agent })
	})
	reply, err := decide(c, func(tx *state.Tx) (proto.ForgetReply, error) { return tx.Forget(c.who, request.Agents, open) })
	if err == nil {
		c.pruneSaves()
	}
	return reply, err
}
