package broker

import (
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

func (b *Broker) allRoutes() map[string]route {
	r := map[string]route{}

	serve(r, proto.OpJoin, (*call).join)
	serve(r, proto.OpLeave, (*call).leave)
	serve(r, proto.OpStop, (*call).stop)
	serve(r, proto.OpForget, (*call).forget)
	serve(r, proto.OpToken, (*call).token)
	serve(r, proto.OpSelf, func(c *call, _ proto.None) (proto.Self, error) {
		return look(c, func(v state.View) (proto.Self, error) { return v.Self(c.who) })
	})

	serve(r, proto.OpClientStart, (*call).clientStart)
	serve(r, proto.OpClientPrompt, (*call).prompt)
	serve(r, proto.OpTurnEnd, (*call).turnEnd)
	serve(r, proto.OpClientEnd, func(c *call, _ proto.None) (proto.None, error) {
		return c.act(func(tx *state.Tx) error { tx.ClientEnd(c.who); return nil })
	})
	serve(r, proto.OpClientAct, func(c *call, request proto.ActRequest) (proto.None, error) {
		return proto.None{}, c.who.May(request.Act)
	})
	serve(r, proto.OpAfterCommand, (*call).afterCommand)
	serve(r, proto.OpTell, (*call).tell)
	serve(r, proto.OpNudge, func(c *call, request proto.NudgeRequest) (proto.NudgeReply, error) {
		allowed, err := decide(c, func(tx *state.Tx) (bool, error) { return tx.Nudge(c.who, request.Nudge) })
		return proto.NudgeReply{Allowed: allowed}, err
	})

	serve(r, proto.OpSend, func(c *call, request proto.SendRequest) (proto.SendReply, error) {
		return decide(c, func(tx *state.Tx) (proto.SendReply, error) { return tx.Send(c.who, request) })
	})
	serve(r, proto.OpInbox, (*call).inbox)
	serve(r, proto.OpAck, func(c *call, request proto.MessagesRequest) (proto.AckReply, error) {
		return decide(c, func(tx *state.Tx) (proto.AckReply, error) { return tx.Ack(c.who, request.IDs) })
	})
	serve(r, proto.OpShown, func(c *call, request proto.MessagesRequest) (proto.None, error) {
		return c.act(func(tx *state.Tx) error { return tx.Shown(c.who, request) })
	})
	serve(r, proto.OpLetters, func(c *call, request proto.LettersRequest) (proto.LettersReply, error) {
		return look(c, func(v state.View) (proto.LettersReply, error) { return v.Letters(c.who, request) })
	})

	serve(r, proto.OpClaim, (*call).claim)
	serve(r, proto.OpRelease, (*call).release)
	serve(r, proto.OpUnqueue, func(c *call, _ proto.None) (proto.None, error) {
		return c.act(func(tx *state.Tx) error { return tx.Unqueue(c.who) })
	})
	serve(r, proto.OpCheck, (*call).check)
	serve(r, proto.OpEdit, (*call).edit)
	serve(r, proto.OpCommit, (*call).commit)

	serveWorktrees(r)
	servePruning(r)

	serve(r, proto.OpHandover, (*call).handover)
	serve(r, proto.OpCheckpoint, (*call).checkpoint)
	serve(r, proto.OpAmend, (*call).amend)
	serve(r, proto.OpBrief, (*call).brief)
	serve(r, proto.OpHistory, (*call).history)
	serve(r, proto.OpAccept, func(c *call, request proto.AcceptRequest) (proto.AcceptReply, error) {
		return decide(c, func(tx *state.Tx) (proto.AcceptReply, error) { return tx.Accept(c.who, request) })
	})
	serve(r, proto.OpDrop, func(c *call, request proto.AgentRequest) (proto.Handover, error) {
		return decide(c, func(tx *state.Tx) (proto.Handover, error) { return tx.Drop(c.who, request.Agent) })
	})
	serve(r, proto.OpWithdraw, func(c *call, request proto.WithdrawRequest) (proto.Carried, error) {
		return decide(c, func(tx *state.Tx) (proto.Carried, error) { return tx.Withdraw(c.who, request.ID) })
	})

	serve(r, proto.OpSpawn, (*call).spawn)
	serve(r, proto.OpPause, func(c *call, request proto.PauseRequest) (proto.PauseRequest, error) {
		return decide(c, func(tx *state.Tx) (proto.PauseRequest, error) { return request, tx.Pause(c.who, request.Paused) })
	})
	serve(r, proto.OpRunnerAttach, (*call).runnerAttach)
	serve(r, proto.OpRunnerNext, (*call).runnerNext)
	serve(r, proto.OpRunnerStarted, runnerReport((*state.Tx).Started))
	serve(r, proto.OpRunnerExited, runnerReport((*state.Tx).Exited))

	serveTasks(r)

	serve(r, proto.OpStatus, (*call).projectStatus)
	serve(r, proto.OpLog, (*call).auditLog)
	serve(r, proto.OpRadar, (*call).radar)
	serve(r, proto.OpReport, (*call).report)
	serve(r, proto.OpBackup, (*call).backup)
	serve(r, proto.OpVerify, (*call).verify)
	serve(r, proto.OpShutdown, (*call).shutdown)
	return r
}
