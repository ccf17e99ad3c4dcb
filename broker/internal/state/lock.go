package state

import (
	"cmp"
	"slices"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// A lock belongs to a process, where a claim belongs to an agent: two commands of one agent, or of
// a person, must exclude each other too. A search for deadlock covers both kinds of wait.

// Lock queues a process for a resource. Ancestors are the processes above it.
func (tx *Tx) Lock(who Who, request proto.LockRequest, ancestors []proto.Process) error {
	owner, err := tx.activeSpeaker(who)
	name, invalid := proto.ParseName(string(request.Name))
	if err = cmp.Or(err, invalid); err != nil {
		return err
	}
	// A command that is itself baton lock asks from the same process.
	if held, _ := tx.LockOf(name, request.Process); held.Name != "" {
		return deadlock([]proto.Name{name, name})
	}
	if len(tx.locks) >= proto.MaxLocks {
		return proto.Errorf(proto.CodeLimit, "the limit of %d locks is reached", proto.MaxLocks).WithHint("See who holds them:  baton status")
	}
	lock := proto.Lock{Name: name, Agent: owner, Command: display.OneLine(note.Mask(request.Command), 200), Since: tx.Now, Host: tx.Host, Process: request.Process}
	for _, other := range tx.locks {
		if other.Host == tx.Host && slices.Contains(ancestors, other.Process) {
			lock.Within = append(lock.Within, other.Process)
		}
	}
	if cycle := tx.cycle(append(slices.Clone(tx.locks), lock), tx.claims.Waiters(), waitNode{lock: len(tx.locks) + 1}); cycle != nil {
		return deadlock(cycle)
	}
	tx.emit(proto.Event{Kind: proto.LockQueued, Agent: owner, Lock: &lock})
	return nil
}

// LockOf finds a process's place in a queue, and the lock at the head of that queue.
func (v View) LockOf(typed proto.Name, process proto.Process) (own, head proto.Lock) {
	name, _ := proto.ParseName(string(typed))
	for _, lock := range slices.Backward(v.locks) {
		if lock.Name == name && lock.Host == v.Host {
			if head = lock; lock.Process == process {
				own = lock
			}
		}
	}
	return own, head
}

// FreeLocks ends the locks of this host that fit.
func (tx *Tx) FreeLocks(fits func(proto.Lock) bool) {
	for _, lock := range slices.Clone(tx.locks) {
		if lock.Host == tx.Host && fits(lock) {
			tx.emit(proto.Event{Kind: proto.LockFreed, Agent: lock.Agent, Lock: &lock})
		}
	}
}

func (tx *Tx) serveLocks() {
	for _, lock := range slices.Clone(tx.locks) {
		if _, head := tx.LockOf(lock.Name, lock.Process); !lock.Held && lock.Host == tx.Host && head.Process == lock.Process {
			lock.Held, lock.Since = true, tx.Now
			tx.emit(proto.Event{Kind: proto.LockTaken, Agent: lock.Agent, Lock: &lock})
		}
	}
}

func (s *State) applyLock(e proto.Event) {
	at := slices.IndexFunc(s.locks, func(l proto.Lock) bool {
		return l.Name == e.Lock.Name && l.Host == e.Lock.Host && l.Process == e.Lock.Process
	})
	switch {
	case e.Kind == proto.LockQueued:
		s.locks = append(s.locks, *e.Lock)
	case at < 0:
	case e.Kind == proto.LockTaken:
		s.locks[at] = *e.Lock
	default:
		s.locks = slices.Delete(s.locks, at, at+1)
	}
}
