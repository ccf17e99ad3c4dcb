package broker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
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

	serveWorktrees(r)
	servePruning(r)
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

func decodeStrictly[T any](data []byte, into *T) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		err = errors.New("there is more after the first value")
	}
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "the request is malformed: %s", display.OneLine(err.Error(), 300)).
			WithHint("Send one JSON object, as docs/protocol.md describes.")
	}
	return nil
}

func (b *Broker) receive(request server.Request) []byte {
	c := &call{services: b.services, caller: request.Caller, present: request.Waiting}
	result, err := c.dispatch(b.routes, request.Op, request.Body)
	if err == nil && len(result) > proto.MaxRequestBytes-64 {
		err = proto.Errorf(proto.CodeLimit, "the reply is over the limit of %d MiB", proto.MaxRequestBytes>>20).WithHint("Ask for less at once.")
	}
	body := slices.Concat([]byte(`{"result":`), result, []byte("}"))
	if err != nil {
		if b.ctx.Err() != nil {
			return nil // The client asks the next broker.
		}
		failure := *proto.AsError(err)
		failure.Hint = cmp.Or(failure.Hint, "If the cause is not clear, look further:  baton doctor")
		body, _ = json.Marshal(proto.Response{Error: &failure}) // An Error always encodes.
	}
	return body
}

func (c *call) dispatch(routes map[string]route, op string, body []byte) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.log.Error("a request failed", "op", op, "cause", cause, "stack", string(debug.Stack()))
			err = proto.Errorf(proto.CodeFailed, "the broker failed on this request").
				WithHint("This is a fault in Baton. Please report it with the end of %s", c.folder.path("broker.log"))
		}
	}()
	c.lastCall.Store(time.Now().UnixNano())
	handle := routes[op]
	if handle == nil {
		nearest, _ := display.Nearest(display.OneLine(op, 40), slices.Sorted(maps.Keys(routes)))
		return nil, proto.Errorf(proto.CodeNotFound, "there is no operation %q", display.OneLine(op, 40)).WithHint("The nearest is %s.", nearest)
	}
	if err := decodeStrictly(body, &c.request); err != nil {
		return nil, err
	}
	if len(c.request.ID) > proto.MaxNameBytes {
		return nil, proto.Errorf(proto.CodeLimit, "the request's id is over the limit of %d bytes", proto.MaxNameBytes).WithHint("Use a UUID.")
	}
	c.settings.refresh()
	if err := c.identify(op); err != nil {
		return nil, err
	}
	c.request.Args = c.folder.tokens.RedactArguments(c.request.Args)
	return handle(c)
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
