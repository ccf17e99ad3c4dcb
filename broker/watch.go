package broker

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

const (
	// calmTick notices a death well within two seconds.
	calmTick   = time.Second
	urgentTick = 50 * time.Millisecond
	// A gap this long between ticks means that the machine slept.
	sleepGap = 10 * time.Second
)

// watch lets time pass for the state, and notices the processes that have gone.
func (b *Broker) watch() {
	ticked, idleSince := time.Now(), time.Now()
	var use memoryUse
	var head proto.CommitID
	for {
		b.runEffects()
		interval, busy := calmTick, false
		b.read(func(v state.View) {
			if busy = v.Busy(); v.NeedsFastTicks() {
				interval = urgentTick
			}
		})
		// The wall clock, unlike the monotonic one, goes on during sleep.
		before := time.Now().Round(0)
		select {
		case <-b.ctx.Done():
			return
		case <-b.effects.due:
		case <-time.After(interval - time.Since(ticked)):
		}
		if time.Since(before) > sleepGap {
			b.loop.RestartTimers()
		}
		if time.Since(ticked) < interval {
			continue
		}
		ticked = time.Now()
		if lastCall := time.Unix(0, b.lastCall.Load()); busy {
			idleSince = ticked
		} else if lastCall.After(idleSince) {
			idleSince = lastCall
		}
		if b.tick(time.Since(idleSince)); !b.folder.exists() {
			continue
		}
		b.releaseMemory(&use)
		b.logFailure("staying within reach", b.restoreSocket())
		b.repairSetUp()
		b.notifyNeeds()
		b.followMoves()
		b.reportMissingTrees()
		if now := git.MainHead(b.folder.Tree); now != head {
			head = now
			commit.Signal(b.effects.landingDue)
		}
	}
}

func (b *Broker) tick(idle time.Duration) {
	b.settings.refresh()
	switch limit := b.settings.now().IdleExit.Duration; {
	case !b.folder.exists():
		b.requestStop("its data folder is gone")
		return
	case b.options.ExitWhenIdle && limit > 0 && idle > limit && !b.server.HasClients():
		b.requestStop("there is nothing to watch")
	}
	b.takeUndelivered()
	gone := b.goneProcesses()
	b.followAll()
	b.logFailure("recording the passing of time", b.loop.Change(b.ctx, func(tx *state.Tx) {
		if fault := b.settings.fault.Load(); fault != nil {
			tx.TellOnce(proto.Operator, "settings "+*fault, "Baton keeps to the last good settings, because of "+*fault+".\nThe settings are listed by:  baton help settings")
		}
		tx.Tick(gone)
		tx.Settle()
	}))
}

func (s *services) goneProcesses() map[proto.Process]bool {
	var watched []proto.Process
	s.read(func(v state.View) { watched = v.Watched() })
	gone := s.processes.Gone(watched)
	if len(gone) > 0 {
		// Their last words say whether it was a limit, and what they have used.
		for _, session := range s.followed() {
			s.follow(session, gone[session.Process])
		}
	}
	return gone
}

// memoryUse holds the journal's position at the last tick, and when memory was last returned.
type memoryUse struct{ ticked, returned uint64 }

// releaseMemory gives the system back what a busy time took, once that is over. Go would keep it for minutes.
func (s *services) releaseMemory(use *memoryUse) {
	const busy = 100
	seq, _ := s.loop.Position()
	if seq == use.ticked && seq > use.returned+busy && s.options.ExitWhenIdle {
		use.returned = seq
		runtime.GC() // Buffer pools outlive one collection.
		debug.FreeOSMemory()
	}
	use.ticked = seq
}

// restoreSocket puts back the socket, the address and the tokens, if something has deleted them.
func (b *Broker) restoreSocket() error {
	if _, err := os.Lstat(b.folder.socket); err != nil {
		if err := b.listen(); err != nil {
			return err
		}
	}
	for _, file := range []string{b.folder.AddressFile(), b.folder.TokenFile(proto.CallerOperator), b.folder.TokenFile(proto.CallerHook)} {
		if _, err := os.Lstat(file); err != nil {
			return b.folder.publish(b.options)
		}
	}
	return nil
}
