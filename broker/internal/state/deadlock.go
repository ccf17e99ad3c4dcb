package state

import (
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// waitNode is an agent, or a lock by its place in the list, from 1.
type waitNode struct {
	agent proto.Name
	lock  int
}

// cycle names a ring of waits that leads from a node back to it through a lock, or returns nil.
func (v View) cycle(locks []proto.Lock, waiters []proto.Waiter, from waitNode) []proto.Name {
	if len(locks) == 0 {
		return nil
	}
	seen := map[waitNode]bool{}
	var search func(waitNode) []proto.Name
	search = func(node waitNode) []proto.Name {
		label := node.agent
		if node.lock > 0 {
			label = locks[node.lock-1].Agent + " (" + locks[node.lock-1].Name + ")"
		}
		if seen[node] {
			if node == from {
				return []proto.Name{label}
			}
			return nil
		}
		seen[node] = true
		for _, next := range v.awaitedBy(node, locks, waiters) {
			if ring := search(next); ring != nil {
				return append([]proto.Name{label}, ring...)
			}
		}
		return nil
	}
	return search(from)
}

func (v View) awaitedBy(node waitNode, locks []proto.Lock, waiters []proto.Waiter) (next []waitNode) {
	own := proto.Lock{Agent: node.agent, Held: true}
	if node.lock > 0 {
		own = locks[node.lock-1]
	}
	for i, other := range locks {
		ahead := !own.Held && i+1 < node.lock && other.Name == own.Name && other.Host == own.Host
		inside := node.lock > 0 && own.Held && i+1 != node.lock && (other.Process == own.Process || slices.Contains(other.Within, own.Process))
		if ahead || !other.Held && (inside || node.lock == 0 && other.Agent == node.agent) {
			next = append(next, waitNode{lock: i + 1})
		}
	}
	for _, waiter := range waiters {
		if waiter.Agent == own.Agent && own.Held {
			verdict, _ := v.claims.Judge(waiter) // One that cannot be judged waits for nobody.
			for _, blocker := range verdict.Blockers {
				if !blocker.Queued {
					next = append(next, waitNode{agent: blocker.Claim.Agent})
				}
			}
		}
	}
	return next
}

// lockCycle is the ring that a wait for a claim would close through a lock, if any.
func (v View) lockCycle(ask proto.Waiter) []proto.Name {
	waiters := append(v.claims.Waiters(), ask)
	ring := v.cycle(v.locks, waiters, waitNode{agent: ask.Agent})
	for i, lock := range v.locks {
		if ring == nil && lock.Agent == ask.Agent && lock.Held {
			ring = v.cycle(v.locks, waiters, waitNode{lock: i + 1})
		}
	}
	return ring
}

func deadlock(cycle []proto.Name) error {
	names := make([]string, len(cycle))
	for i, name := range cycle {
		names[i] = string(name)
	}
	return proto.Errorf(proto.CodeDeadlock, "waiting would deadlock: %s", strings.Join(names, " → ")).
		WithHint("Release what the others wait for, then ask for everything at once:  baton release ZONE")
}
