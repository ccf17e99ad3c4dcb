package broker

import (
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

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
