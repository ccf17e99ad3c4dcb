package crew

import (
	"slices"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
)

// schedule decides which tasks may start. It does no I/O.
type schedule struct {
	jobs     int
	foldCase bool
	waiting  []proto.AddTaskRequest
	running  []proto.AddTaskRequest
	done     map[proto.TaskID]bool
}

// start moves the tasks that are ready from waiting to running, and returns them.
func (s *schedule) start() []proto.AddTaskRequest {
	before := len(s.running)
	s.waiting = slices.DeleteFunc(s.waiting, func(task proto.AddTaskRequest) bool {
		ready := len(s.running) < s.jobs &&
			!slices.ContainsFunc(task.After, func(id proto.TaskID) bool { return !s.done[id] }) &&
			!slices.ContainsFunc(s.running, func(other proto.AddTaskRequest) bool { return s.overlap(task.Zones, other.Zones) })
		if ready {
			s.running = append(s.running, task)
		}
		return ready
	})
	return slices.Clone(s.running[before:])
}

func (s *schedule) finish(id proto.TaskID, done bool) {
	s.running = slices.DeleteFunc(s.running, func(task proto.AddTaskRequest) bool { return task.ID == id })
	s.done[id] = done
}

// overlap counts zones that are too intricate to compare as overlapping.
func (s *schedule) overlap(these, those []proto.Zone) bool {
	for _, a := range these {
		for _, b := range those {
			if _, ok, err := claims.Overlap(a, b, s.foldCase); ok || err != nil {
				return true
			}
		}
	}
	return false
}

// Order lists the tasks that would run together, if each took the same time.
func (p Plan) Order(jobs int, foldCase bool) [][]proto.TaskID {
	s := schedule{jobs: jobs, foldCase: foldCase, waiting: slices.Clone(p.Tasks), done: map[proto.TaskID]bool{}}
	var rounds [][]proto.TaskID
	for tasks := s.start(); len(tasks) > 0; tasks = s.start() {
		var round []proto.TaskID
		for _, task := range tasks {
			round = append(round, task.ID)
			s.finish(task.ID, true)
		}
		rounds = append(rounds, round)
	}
	return rounds
}
