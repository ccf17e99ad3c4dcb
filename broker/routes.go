package broker

import (
	"encoding/json"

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
	serve(r, proto.OpSelf, (*call).self)

	serve(r, proto.OpClientStart, (*call).clientStart)
	serve(r, proto.OpClientEvent, (*call).clientEvent)
	serve(r, proto.OpTurnEnd, (*call).turnEnd)
	serve(r, proto.OpClientEnd, (*call).clientEnd)
	serve(r, proto.OpClientAct, func(c *call, request proto.ActRequest) (proto.None, error) {
		return query(c.services, func(v state.View) (proto.None, error) { return proto.None{}, v.May(c.who, request.Act) })
	})
	serve(r, proto.OpAdvice, deciding((*state.Tx).Advise))
	serve(r, proto.OpTell, (*call).tell)
	serve(r, proto.OpNudge, func(c *call, request proto.NudgeRequest) (proto.NudgeReply, error) {
		allowed, err := decide(c, func(tx *state.Tx) (bool, error) { return tx.Nudge(c.who, request.Nudge) })
		return proto.NudgeReply{Allowed: allowed}, err
	})

	serve(r, proto.OpSend, (*call).send)
	serve(r, proto.OpInbox, (*call).inbox)
	serve(r, proto.OpAck, deciding((*state.Tx).Ack))
	serve(r, proto.OpShown, acting((*state.Tx).Shown))
	serve(r, proto.OpLetters, reading(state.View.Letters))

	serve(r, proto.OpClaim, (*call).claim)
	serve(r, proto.OpRelease, (*call).release)
	serve(r, proto.OpUnqueue, acting(func(tx *state.Tx, who state.Who, _ proto.None) error { return tx.Unqueue(who) }))
	serve(r, proto.OpLock, (*call).lock)
	serve(r, proto.OpCheck, (*call).check)
	serve(r, proto.OpEdit, (*call).edit)
	serve(r, proto.OpCommit, (*call).commit)

	serve(r, proto.OpWorktreeNew, (*call).newWorktree)
	serve(r, proto.OpWorktreeSetUp, (*call).setUpWorktree)
	serve(r, proto.OpWorktreeList, (*call).listWorktrees)
	serve(r, proto.OpWorktreeTake, (*call).takeWorktree)
	serve(r, proto.OpWorktreeRemove, (*call).removeWorktree)
	serve(r, proto.OpWorktreePrune, (*call).pruneWorktrees)
	serve(r, proto.OpWork, (*call).work)
	serve(r, proto.OpDiff, (*call).diff)
	serve(r, proto.OpLanded, (*call).landed)
	serve(r, proto.OpSendBack, (*call).sendBack)

	serve(r, proto.OpHandover, (*call).handover)
	serve(r, proto.OpCheckpoint, (*call).checkpoint)
	serve(r, proto.OpAmend, (*call).amend)
	serve(r, proto.OpBrief, (*call).brief)
	serve(r, proto.OpHistory, (*call).history)
	serve(r, proto.OpAccept, (*call).accept)
	serve(r, proto.OpDrop, deciding((*state.Tx).Drop))
	serve(r, proto.OpWithdraw, (*call).withdraw)

	serve(r, proto.OpSpawn, (*call).spawn)
	serve(r, proto.OpSwitch, (*call).switchLauncher)
	serve(r, proto.OpPause, func(c *call, request proto.PauseRequest) (proto.PauseRequest, error) {
		return decide(c, func(tx *state.Tx) (proto.PauseRequest, error) { return request, tx.Pause(c.who, request.Paused) })
	})
	serve(r, proto.OpRunnerAttach, (*call).runnerAttach)
	serve(r, proto.OpRunnerNext, (*call).runnerNext)
	serve(r, proto.OpRunnerStarted, runnerReport((*state.Tx).Started))
	serve(r, proto.OpRunnerExited, runnerReport((*state.Tx).Exited))

	// A done_when is only text here. The operator's own command runs it.
	serve(r, proto.OpTaskAdd, deciding((*state.Tx).AddTask))
	serve(r, proto.OpTaskTake, deciding((*state.Tx).TakeTask))
	serve(r, proto.OpTaskMark, deciding((*state.Tx).MarkTask))
	serve(r, proto.OpTaskRecord, deciding((*state.Tx).RecordTask))
	serve(r, proto.OpTaskList, (*call).listTasks)
	serve(r, proto.OpProgress, (*call).progress)

	serve(r, proto.OpStatus, (*call).projectStatus)
	serve(r, proto.OpLog, (*call).auditLog)
	serve(r, proto.OpRadar, (*call).readRadar)
	serve(r, proto.OpReport, (*call).report)
	serve(r, proto.OpBackup, (*call).backup)
	serve(r, proto.OpVerify, (*call).verify)
	serve(r, proto.OpShutdown, (*call).shutdown)
	return r
}

// route serves one operation.
type route func(*call) (json.RawMessage, error)

func serve[Request, Reply any](routes map[string]route, op proto.Op[Request, Reply], handle func(*call, Request) (Reply, error)) {
	routes[string(op)] = func(c *call) (json.RawMessage, error) {
		var request Request
		if err := decodeStrictly(c.request.Args, &request); err != nil {
			return nil, err
		}
		reply, err := handle(c, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply)
	}
}

// deciding serves an operation that is one decision and nothing else.
func deciding[Request, Reply any](decision func(*state.Tx, state.Who, Request) (Reply, error)) func(*call, Request) (Reply, error) {
	return func(c *call, request Request) (Reply, error) {
		return decide(c, func(tx *state.Tx) (Reply, error) { return decision(tx, c.who, request) })
	}
}

// reading is deciding for an operation that changes nothing.
func reading[Request, Reply any](answer func(state.View, state.Who, Request) (Reply, error)) func(*call, Request) (Reply, error) {
	return func(c *call, request Request) (Reply, error) {
		return answerFromState(c, func(v state.View) (Reply, error) { return answer(v, c.who, request) })
	}
}

// acting is deciding for an operation with nothing to reply.
func acting[Request any](decision func(*state.Tx, state.Who, Request) error) func(*call, Request) (proto.None, error) {
	return func(c *call, request Request) (proto.None, error) {
		return c.decideNoReply(func(tx *state.Tx) error { return decision(tx, c.who, request) })
	}
}
