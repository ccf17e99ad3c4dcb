package state

import (
	"slices"

	"github.com/baton/baton/proto"
)

const environmentLost = "its runner is gone, and with it the environment that a successor needs"

// Tick applies the rules that depend on time, and those on the processes that
// the broker found gone.
func (tx *Tx) Tick(gone map[proto.Process]bool) {
	for _, a := range tx.where(func(a *agent) bool { return !a.ended() || tx.claims.CountOf(a.Name) > 0 }) {
		tx.watchProcesses(a, gone)
		tx.watchLimit(a)
		tx.watchTimers(a)
	}
	tx.lapseHidden()
	tx.FreeLocks(func(lock proto.Lock) bool { return gone[lock.Process] })
	tx.dequeue(tx.waitIsOver, "the time is up")
}

// Watched lists the processes of this host whose end the broker must notice by itself.
func (v View) Watched() []proto.Process {
	var processes []proto.Process
	for _, lock := range v.locks {
		if lock.Host == v.Host {
			processes = append(processes, lock.Process)
		}
	}
	for _, a := range v.agents {
		if a.Runner != nil && a.Runner.Host == v.Host && a.Runner.Process.PID != 0 {
			processes = append(processes, a.Runner.Process)
		}
		if last := a.last(); v.watchedByBroker(a) && last.Process.PID != 0 {
			processes = append(processes, last.Process)
		}
	}
	return processes
}

// watchedByBroker means that no runner will report the end of the last session.
func (v View) watchedByBroker(a *agent) bool {
	last := a.last()
	return last.Host == v.Host && (last.Live() || last.Running) && (a.Runner == nil || a.Runner.ID != last.Runner)
}

// Orphans lists the sessions whose process Baton started, and whose runner is gone.
func (v View) Orphans() []proto.Session {
	var sessions []proto.Session
	for _, a := range v.agents {
		if last := a.last(); (last.Stopping || last.Running) && v.watchedByBroker(a) {
			sessions = append(sessions, last)
		}
	}
	return sessions
}

func (tx *Tx) watchProcesses(a *agent, gone map[proto.Process]bool) {
	if r := a.Runner; r != nil && r.Host == tx.Host && (gone[r.Process] || r.Process.PID == 0 && tx.elapsed(attachWithin, r.Since)) {
		tx.loseRunner(a, environmentLost)
	}
	last := a.last()
	switch {
	case !tx.watchedByBroker(a):
	case gone[last.Process] || last.Running && last.Process.PID == 0:
		tx.exited(a, orLimit(last, proto.EndDied), nil)
	case last.Process.PID == 0 && tx.silentFor(tx.Rules.Lease, last):
		tx.end(a, proto.EndExpired, nil)
	}
}

func (tx *Tx) watchTimers(a *agent) {
	last := a.last()
	if last.End == proto.EndHandover && last.Host == tx.Host && tx.elapsed(tx.Rules.TurnGrace, last.EndedAt) {
		tx.beginStop(last)
	}
	if h := a.Handover; a.in(successionOffered) && tx.elapsedFor(a, tx.Rules.OfferTimeout, h.Since) {
		tx.notice(h.To, "%s's offer has run out.", a.Name)
		tx.parkAndAlert(a, obstacleOf(proto.ParkNotAccepted, "%s did not accept it in time", h.To), "")
	}
	if a.parked() && tx.elapsedFor(a, tx.Rules.KeepTree, a.Handover.Since) {
		if note := a.lastNote(); note != nil && note.Evidence != nil && !note.Evidence.Dirty() {
			tx.releaseTrees(a.Name)
		}
	}
	if tx.claims.CountOf(a.Name) == 0 || a.starting() && a.host() == tx.Host {
		return
	}
	since, why, soft := last.ActiveAt.Add(tx.ActivityInterval()), "it was idle", tx.Rules.SoftenAfter
	if !a.live() && !a.starting() {
		since, why = last.EndedAt, "it was parked"
		if a.Handover == nil && !last.Running {
			soft = proto.Duration{}
		}
	}
	if tx.elapsedFor(a, soft, since) {
		tx.soften(a, why)
	}
	if tx.elapsedFor(a, proto.Duration{Duration: soft.Duration + tx.Rules.LapseAfter.Duration}, since) {
		tx.lapse(a)
	}
}

// NeedsFastTicks reports whether a short timer is running, so that ticks should come quickly.
func (v View) NeedsFastTicks() bool {
	for _, a := range v.runners {
		if a.starting() || a.settling() && a.last().End == proto.EndHandover {
			return true
		}
	}
	return slices.ContainsFunc(v.locks, func(lock proto.Lock) bool { return !lock.Held })
}

// AnyLive reports whether some agent has a live session.
func (v View) AnyLive() bool {
	for _, a := range v.agents {
		if a.live() {
			return true
		}
	}
	return false
}

// Busy reports whether the broker has anything to watch.
func (v View) Busy() bool {
	for _, a := range v.agents {
		if a.live() || a.settling() || a.Runner != nil || a.in(successionOffered, successionAccepting) {
			return true
		}
	}
	return v.claims.Len()+len(v.locks) > 0
}

// Opened records the repository's rule on letter case, and frees the trees that
// a broker had reserved for removal when it was killed.
func (tx *Tx) Opened(foldCase bool) {
	// Machines may disagree, so the rule changes only while no claim depends on it.
	if foldCase != tx.foldCase && tx.claims.Len() == 0 {
		tx.emit(proto.Event{Kind: proto.ProjectOpened, FoldCase: foldCase})
	}
	for _, tree := range tx.trees.Of(proto.Baton) {
		if tree.Host == tx.Host {
			tx.releaseTree(tree)
		}
	}
}
