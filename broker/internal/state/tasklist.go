package state

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// fullBoardBytes is the text beyond which a list of tasks is abridged, to fit a reply.
const fullBoardBytes = 512 << 10

// putTask makes room, once the board is full, by forgetting the oldest finished task.
func (s *State) putTask(task proto.Task) {
	if at := slices.IndexFunc(s.tasks, func(t proto.Task) bool { return t.ID == task.ID }); at >= 0 {
		s.tasks[at] = task
		return
	}
	if oldest := slices.IndexFunc(s.tasks, finished); len(s.tasks) >= proto.MaxTasks && oldest >= 0 {
		s.tasks = slices.Delete(s.tasks, oldest, oldest+1)
	}
	s.tasks = append(s.tasks, task)
}

// Tasks lists every task, or the named one in full.
func (v View) Tasks(id proto.TaskID) (proto.TasksReply, error) {
	if id == "" {
		return proto.TasksReply{Tasks: v.board()}, nil
	}
	task, err := v.findTask(id)
	return proto.TasksReply{Tasks: []proto.Task{task}}, err
}

// board is a copy of the tasks, oldest first.
func (v View) board() []proto.Task { return shortenedToFit(append([]proto.Task{}, v.tasks...)) }

// boardOf leaves out the tasks of the agents that are not shown, which are all finished.
func (v View) boardOf(shown []*agent) []proto.Task {
	return shortenedToFit(slices.DeleteFunc(append([]proto.Task{}, v.tasks...), func(task proto.Task) bool { return v.hidden(shown, task.Agent) }))
}

// shortenedToFit cuts each task to its gist, in place, if the list is too large for a reply.
func shortenedToFit(tasks []proto.Task) []proto.Task {
	size := 0
	for _, task := range tasks {
		size += len(task.Goal) + len(task.Recommendation) + len(task.Reason) + len(task.DoneWhen) + len(task.After)*proto.MaxNameBytes
		for _, zone := range task.Zones {
			size += len(zone)
		}
		if task.Proof != nil {
			size += len(task.Proof.Command) + len(task.Proof.Output)
		}
	}
	if size > fullBoardBytes {
		for i, task := range tasks {
			tasks[i] = proto.Task{
				ID: task.ID, State: task.State, Agent: task.Agent, Plan: task.Plan, After: task.After[:min(len(task.After), 5)],
				Goal: display.OneLine(task.Goal, 200), Recommendation: display.OneLine(task.Recommendation, 200), Reason: display.OneLine(task.Reason, 200),
			}
		}
	}
	return tasks
}

// tasksFor lists an agent's own tasks, and the open ones that it could take.
func (v View) tasksFor(name proto.Name) []proto.Task {
	return slices.DeleteFunc(v.board(), func(task proto.Task) bool {
		return (task.State != proto.TaskOpen || task.Plan != "") && (task.Agent != name || finished(task))
	})
}

func (v View) taskByID(id proto.TaskID) (proto.Task, bool) {
	if at := slices.IndexFunc(v.tasks, func(task proto.Task) bool { return task.ID == id }); at >= 0 {
		return v.tasks[at], true
	}
	return proto.Task{}, false
}

// findTask looks a task up by an id as it was typed. A plan's task also answers
// to its id in the plan, if no other does.
func (v View) findTask(typed proto.TaskID) (proto.Task, error) {
	id := proto.TaskID(strings.ToLower(display.OneLine(string(typed), 2*proto.MaxNameBytes)))
	if task, found := v.taskByID(id); found {
		return task, nil
	}
	var all, short []proto.TaskID
	for _, task := range v.tasks {
		all = append(all, task.ID)
		if task.Plan != "" && task.ID == task.Plan.Task(string(id)) {
			short = append(short, task.ID)
		}
	}
	if len(short) == 1 {
		return v.findTask(short[0])
	}
	unknown := proto.Errorf(proto.CodeNotFound, "there is no task %q", id)
	if len(short) > 1 {
		return proto.Task{}, unknown.WithHint("Say which: %s", display.List(short))
	}
	if nearest, _ := display.Nearest(id, all); nearest != "" {
		return proto.Task{}, unknown.WithHint("The nearest is %s. All of them:  baton task list", nearest)
	}
	return proto.Task{}, unknown.WithHint("There are none yet. File one:  baton task add GOAL")
}

// resolveTask is the named task, or else the only one that the agent holds.
func (v View) resolveTask(name proto.Name, id proto.TaskID) (proto.Task, error) {
	if id != "" {
		return v.findTask(id)
	}
	held := slices.DeleteFunc(slices.Clone(v.tasks), func(task proto.Task) bool { return task.Agent != name || task.State != proto.TaskClaimed })
	if len(held) != 1 {
		return proto.Task{}, proto.Errorf(proto.CodeInvalid, "no task was named, and %s holds %s", name, display.Count(len(held), "task")).
			WithHint("Add the task's id. They are listed by:  baton task list")
	}
	return held[0], nil
}

// ready refuses a task that waits for another.
func (v View) ready(task proto.Task) error {
	for _, id := range task.After {
		if before, known := v.taskByID(id); known && before.State != proto.TaskDone {
			return proto.Errorf(proto.CodeRefused, "task %s waits for %s, which is %s", task.ID, id, before.State).
				WithHint("Take one that is ready:  baton task take")
		}
	}
	return nil
}

func (v View) inCrew(name proto.Name) bool {
	return slices.ContainsFunc(v.tasks, func(task proto.Task) bool { return task.Agent == name && task.Plan != "" && !finished(task) })
}
