package launch

import (
	"sync"
	"syscall"
	"time"

	"github.com/baton/baton/proto"
)

// groupMemory is how long a group's id is trusted after it was last known to be
// ours. To be wrong, the group would have to empty, the pids wrap around, and a
// stranger take the id, fork and exit, all within this time.
const groupMemory = 2 * walkInterval

// member is a process known to descend from a tree's leader.
type member struct {
	proto.Process
	// from is the parent it was first seen with, or else its group's founder.
	// The link outlasts that process, so an orphan keeps its line of descent.
	from *member
}

// liveProcess is a living member as one survey found it.
type liveProcess struct {
	*member
	group  int
	orphan bool
}

// group is a process group that a member founded.
type group struct {
	founder *member
	seen    time.Time
}

// processTree is a group leader and all that is known to descend from it.
type processTree struct {
	leader *member

	mu        sync.Mutex
	members   map[int]*member
	groups    map[int]group
	strangers map[int]bool
}

func newProcessTree(leader proto.Process) *processTree {
	root := &member{Process: leader}
	return &processTree{leader: root, members: map[int]*member{leader.PID: root}, groups: map[int]group{}}
}

// walk notes new descendants cheaply: it does not read again what it has
// already found to be a stranger.
func (t *processTree) walk() {
	t.mu.Lock()
	defer t.mu.Unlock()
	strangers := make(map[int]bool, len(t.strangers))
	table, err := processTable(func(pid int) bool {
		if t.strangers[pid] {
			strangers[pid] = true
		}
		return !t.strangers[pid]
	})
	if err != nil {
		return
	}
	t.update(table, time.Now())
	for _, row := range table {
		if t.members[row.PID] == nil {
			strangers[row.PID] = true
		}
	}
	t.strangers = strangers
}

// liveMembers reads the whole process table and returns the living members.
func (t *processTree) liveMembers() ([]liveProcess, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	table, err := processTable(func(int) bool { return true })
	if err != nil {
		return nil, err
	}
	t.strangers = nil
	return t.update(table, time.Now()), nil
}

// leaderReaped notes who is left in the leader's group. Its zombie has reserved
// the group's id until this moment.
func (t *processTree) leaderReaped() {
	t.mu.Lock()
	t.groups[t.leader.PID] = group{t.leader, time.Now()}
	t.mu.Unlock()
	_, _ = t.liveMembers()
}

// update forgets members that are gone, adopts the children of members and the
// processes in members' groups, and returns the living, elders first.
func (t *processTree) update(table []processInfo, now time.Time) []liveProcess {
	rows := make(map[int]processInfo, len(table))
	children, grouped := map[int][]int{}, map[int][]int{}
	for _, row := range table {
		rows[row.PID] = row
		children[row.parent] = append(children[row.parent], row.PID)
		grouped[row.group] = append(grouped[row.group], row.PID)
	}
	for pid, m := range t.members {
		if rows[pid].Process != m.Process {
			delete(t.members, pid)
		} else if g, ok := t.groups[rows[pid].group]; ok {
			// A group's id is not reused while a process remains in it.
			t.groups[rows[pid].group] = group{g.founder, now}
		}
	}
	for id, g := range t.groups {
		holder, taken := rows[id]
		if taken && holder.Process != g.founder.Process || now.Sub(g.seen) > groupMemory {
			delete(t.groups, id)
		}
	}

	var living []liveProcess
	visited := map[int]bool{}
	var visit func(pid int, from *member)
	visit = func(pid int, from *member) {
		if visited[pid] {
			return
		}
		visited[pid] = true
		row := rows[pid]
		if t.members[pid] == nil {
			t.members[pid] = &member{row.Process, from}
		}
		m := t.members[pid]
		if row.group == pid {
			t.groups[pid] = group{m, now}
		}
		if !row.zombie {
			living = append(living, liveProcess{m, row.group, t.members[row.parent] == nil})
		}
		for _, child := range children[pid] {
			visit(child, m)
		}
	}
	for pid := range t.members {
		if t.members[rows[pid].parent] == nil {
			visit(pid, nil)
		}
	}
	// Each process adopted through its group may have founded further groups.
	for before := -1; before != len(visited); {
		before = len(visited)
		for id, g := range t.groups {
			for _, pid := range grouped[id] {
				if parent, ok := rows[rows[pid].parent]; !ok || parent.group != id {
					visit(pid, g.founder)
				}
			}
		}
	}
	return living
}

// ownsGroup reports whether a member founded the group.
func (t *processTree) ownsGroup(id int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, ok := t.groups[id]
	return ok || id == t.leader.PID
}

// signalGroup signals the leader's group: at one stroke while the leader vouches
// for the id, and afterwards member by member.
func (t *processTree) signalGroup(signals ...syscall.Signal) {
	if Alive(t.leader.Process) {
		for _, sig := range signals {
			_ = syscall.Kill(-t.leader.PID, sig)
		}
		return
	}
	living, _ := t.liveMembers()
	for _, seen := range living {
		if seen.group == t.leader.PID {
			_ = send(seen.Process, signals...)
		}
	}
}
