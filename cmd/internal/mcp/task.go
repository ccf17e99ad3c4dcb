package mcp

import (
	"context"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
)

type taskAction string

const (
	taskList   taskAction = "list"
	taskAdd    taskAction = "add"
	taskTake   taskAction = "take"
	taskDone   taskAction = "done"
	taskBlock  taskAction = "block"
	taskRefuse taskAction = "refuse"
	taskReopen taskAction = "reopen"
)

type taskArgs struct {
	Action    taskAction     `json:"action"`
	ID        proto.TaskID   `json:"id,omitempty" jsonschema:"Default: the next ready task for take, else the one you hold"`
	Text      string         `json:"text,omitempty" jsonschema:"The goal or question to add; the blocker, reason or outcome"`
	Recommend string         `json:"recommend,omitempty" jsonschema:"Your answer to an unsettled question that you add"`
	After     []proto.TaskID `json:"after,omitempty" jsonschema:"Tasks that an added one waits for"`
}

func (s *server) addTask() {
	tool[taskArgs]{
		name: "task", description: "The shared task list. A task that has a done_when is not yours to mark done: commit, and it is checked.",
		choices: map[string][]string{"action": words(taskList, taskAdd, taskTake, taskDone, taskBlock, taskRefuse, taskReopen)},
		run:     task,
	}.addTo(s)
}

func task(ctx context.Context, c *caller, args taskArgs) (string, error) {
	switch args.Action {
	case taskList:
		return ask(ctx, c, proto.OpTaskList, proto.TaskRequest{ID: args.ID}, render.TasksReply)
	case taskAdd:
		request := proto.AddTaskRequest{ID: args.ID, Goal: args.Text, Recommendation: args.Recommend, After: args.After}
		return ask(ctx, c, proto.OpTaskAdd, request, render.TaskState)
	case taskTake:
		return ask(ctx, c, proto.OpTaskTake, proto.TakeTaskRequest{ID: args.ID}, render.TakeTaskReply)
	}
	states := map[taskAction]proto.TaskState{taskDone: proto.TaskDone, taskBlock: proto.TaskBlocked, taskRefuse: proto.TaskRefused, taskReopen: proto.TaskOpen}
	return ask(ctx, c, proto.OpTaskMark, proto.MarkTaskRequest{ID: args.ID, State: states[args.Action], Reason: args.Text}, render.TaskState)
}
