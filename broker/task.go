package broker

import (
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

func (c *call) listTasks(request proto.TaskRequest) (proto.TasksReply, error) {
	return answerFromState(c, func(v state.View) (proto.TasksReply, error) { return v.Tasks(request.ID) })
}

func (c *call) progress(request proto.ProgressRequest) (reply proto.Progress, err error) {
	c.syncCluster()
	_, err = c.await(waitSpec{topic: request.Agent, limit: request.Wait.Duration, idle: true}, func(v state.View) bool {
		reply = v.Progress(request.Agent)
		return !reply.Busy || reply.Working > request.After
	})
	return reply, err
}
