package broker

import (
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// serveTasks needs no I/O: a done_when is text here, and is run by the operator's own command.
func serveTasks(r map[string]route) {
	serve(r, proto.OpTaskAdd, deciding((*state.Tx).AddTask))
	serve(r, proto.OpTaskTake, deciding((*state.Tx).TakeTask))
	serve(r, proto.OpTaskMark, deciding((*state.Tx).MarkTask))
	serve(r, proto.OpTaskRecord, deciding((*state.Tx).RecordTask))
	serve(r, proto.OpTaskList, func(c *call, request proto.TaskRequest) (proto.TasksReply, error) {
		return look(c, func(v state.View) (proto.TasksReply, error) { return v.Tasks(request.ID) })
	})
}

// deciding serves an operation that is one decision and nothing else.
func deciding[Request, Reply any](decision func(*state.Tx, state.Who, Request) (Reply, error)) func(*call, Request) (Reply, error) {
	return func(c *call, request Request) (Reply, error) {
		return decide(c, func(tx *state.Tx) (Reply, error) { return decision(tx, c.who, request) })
	}
}
