package crew

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// schedule decides which tasks may start. Once made, it does no I/O.
type schedule struct {
	jobs     int
	foldCase bool
	// folders are the zones that name a directory without a slash at the end.
	folders map[proto.Zone]bool
	waiting []proto.AddTaskRequest
	running []proto.AddTaskRequest
	done    map[proto.TaskID]bool
}

// schedule reads the plan's zones as the broker would in the checkout at root.
func (p Plan) schedule(ctx context.Context, root string, jobs int) schedule {
	s := schedule{jobs: jobs, foldCase: git.IgnoresCase(ctx, root), folders: map[proto.Zone]bool{}, done: map[proto.TaskID]bool{}}
	for _, task := range p.Tasks {
		for _, zone := range task.Zones {
			info, err := os.Stat(filepath.Join(root, string(zone)))
			s.folders[zone] = err == nil && info.IsDir() && !strings.HasSuffix(string(zone), "/")
		}
	}
	return s
}

func (s *schedule) meant(zone proto.Zone) proto.Zone {
	if s.folders[zone] {
		return zone + "/"
	}
	return zone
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
			if _, ok, err := claims.Overlap(s.meant(a), s.meant(b), s.foldCase); ok || err != nil {
				return true
			}
		}
	}
	return false
}

// Order lists the tasks that would run together, if each took the same time.
func (p Plan) Order(ctx context.Context, root string, jobs int) [][]proto.TaskID {
	s := p.schedule(ctx, root, jobs)
	s.waiting = slices.Clone(p.Tasks)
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
