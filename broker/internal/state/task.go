package state

import (
	"slices"

	"github.com/baton/baton/proto"
)

func (s *State) putTask(task proto.Task) {
	if at := slices.IndexFunc(s.tasks, func(t proto.Task) bool { return t.ID == task.ID }); at >= 0 {
		s.tasks[at] = task
		return
	}
	s.tasks = append(s.tasks, task)
}

func (tx *Tx) setTask(task proto.Task) {
	tx.emit(proto.Event{Kind: task.State.Event(), Agent: task.Agent, Task: &task})
}

// reopenTasks frees the tasks of an agent that is gone for good.
func (tx *Tx) reopenTasks(name proto.Name) {
	for _, task := range tx.tasks {
		if task.Agent == name && task.State == proto.TaskClaimed {
			task.State, task.Agent = proto.TaskOpen, ""
			tx.setTask(task)
		}
	}
}

// tasksFor lists an agent's own tasks and the open ones.
func (v View) tasksFor(name proto.Name) []proto.Task {
	return slices.DeleteFunc(slices.Clone(v.tasks), func(task proto.Task) bool {
		return task.State != proto.TaskOpen && (task.Agent != name || task.State != proto.TaskClaimed)
	})
}
