package broker

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
)

const (
	notifyQueue    = 100
	gatheredAtOnce = 4
	notifyWithin   = 30 * time.Second
)

// effects is what the broker holds in memory only, to act on committed state.
type effects struct {
	due           chan struct{}
	operatorsMail chan proto.Message
	snapshotDue   atomic.Bool
	// worktrees lets one request at a time make or remove a worktree.
	worktrees sync.Mutex
	trees     keyedLocks
	// landingDue asks for a look at what ended agents have left open.
	landingDue chan struct{}
	gathering  chan struct{}

	mu sync.Mutex
	// envs are environments by session or runner. They hold secrets, and are never written.
	envs map[string][]string
	// underway holds the effects that run, and whether each is to run again.
	underway map[string]bool
}

func (e *effects) init() {
	e.due, e.operatorsMail = make(chan struct{}, 1), make(chan proto.Message, notifyQueue)
	e.landingDue, e.gathering = make(chan struct{}, 1), make(chan struct{}, gatheredAtOnce)
	e.envs, e.underway = map[string][]string{}, map[string]bool{}
}

func (e *effects) holdEnv(owner string, env []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(env) > 0 {
		e.envs[owner] = env
	}
}

func (e *effects) heldEnv(owner string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.envs[owner]
}

func (e *effects) dropEnv(owner string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.envs, owner)
}

// once runs an effect in the background, unless the same one is under way.
func (b *Broker) once(key string, effect func()) { b.runEffect(key, false, effect) }

// again is once for an effect that must begin after this call, and so repeats one that is under way.
func (b *Broker) again(key string, effect func()) { b.runEffect(key, true, effect) }

func (b *Broker) runEffect(key string, repeat bool, effect func()) {
	e := &b.effects
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, running := e.underway[key]; running {
		e.underway[key] = repeat
		return
	}
	e.underway[key] = false
	b.workers.Go(func() {
		for more := true; more; {
			effect()
			e.mu.Lock()
			if more, e.underway[key] = e.underway[key], false; !more {
				delete(e.underway, key)
			}
			e.mu.Unlock()
		}
	})
}

// keyedLocks lets one goroutine at a time hold each key.
type keyedLocks struct{ held sync.Map }

func (l *keyedLocks) lock(key string) (unlock func()) {
	released := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(key, released)
		if !taken {
			return func() { l.held.Delete(key); close(released) }
		}
		<-other.(chan struct{})
	}
}

// committed follows each record. It runs in the loop, so it does only what must
// be done before the reply, and wakes others for the rest.
func (b *Broker) committed(entries []state.Entry, own bool) {
	b.appendKnown(entries)
	topics := []proto.Name{anyChange}
	for _, entry := range entries {
		for _, event := range entry.Events {
			topics = append(append(topics, event.Agent, event.Into), event.Recipients...)
			if event.Kind == proto.SessionEnded && event.Session.End != proto.EndRenamed {
				b.effects.dropEnv(string(event.Session.ID))
			}
			if event.Session != nil || event.Handover != nil {
				poke(b.effects.due)
			}
			if event.Session != nil && !event.Session.Live() || event.Handover != nil || event.Kind == proto.RunnerEnded {
				poke(b.effects.landingDue)
			}
			if event.Kind == proto.SessionEnded && event.Session.Host == b.folder.host && event.Session.Worktree != "" {
				b.lookout.owe(event.Session.Worktree)
			}
			if event.Worktree != nil && event.Worktree.Host == b.folder.host {
				if b.lockTree(event.Worktree.Path); event.Kind == proto.WorktreeTaken {
					b.folder.trees.taken.Store(event.Worktree.Path, b.recordName(event.Worktree.Path))
				} else {
					b.folder.trees.taken.Delete(event.Worktree.Path)
				}
			}
			if event.Kind == proto.AgentForgotten {
				b.folder.eraseFilesOf(event.Agent)
			}
			if own && event.Kind == proto.MailSent && proto.Name(event.Message.To) == proto.Operator && len(b.effects.operatorsMail) < notifyQueue {
				b.effects.operatorsMail <- *event.Message
			}
		}
	}
	b.listeners.wake(topics...)
}

// carryOut starts the effects that the state calls for. They are read from the
// state each time, so a new broker resumes what an old one left.
func (b *Broker) carryOut() {
	var unsaved, orphans []proto.Session
	b.read(func(v state.View) { unsaved, orphans = v.Unsaved(), v.Orphans() })
	for _, session := range unsaved {
		b.once("save "+string(session.ID), func() {
			// However many sessions end at once, git and the memory have only a few to bear.
			b.effects.gathering <- struct{}{}
			defer func() { <-b.effects.gathering }()
			evidence := b.gather(session, session.Unsaved)
			if b.ctx.Err() == nil {
				b.warn("saving an ended session's work", b.change(b.ctx, func(tx *state.Tx) { tx.Saved(session.ID, evidence) }))
			}
		})
	}
	for _, session := range orphans {
		if launch.RotateLog(b.folder.OutputFile(session.Agent)); !session.Stopping {
			continue
		}
		b.once("stop "+string(session.ID), func() {
			launch.Stop(session.Process, b.settings.now().StopGrace.Duration, nil)
		})
	}
}

// warn logs the failure of something that the broker does by itself and will try again.
func (b *Broker) warn(doing string, err error) {
	if err != nil && b.ctx.Err() == nil {
		b.log.Warn(doing+" failed", "error", err)
	}
}

// notifyOperator runs the notify command for each message, one after another.
// The message is its input and never an argument, so it cannot become an option.
func (b *Broker) notifyOperator() {
	for {
		select {
		case <-b.ctx.Done():
			return
		case message := <-b.effects.operatorsMail:
			notify := b.settings.now().Notify
			if len(notify) == 0 {
				continue
			}
			ctx, cancel := context.WithTimeout(b.ctx, notifyWithin)
			command := exec.CommandContext(ctx, notify[0], notify[1:]...)
			command.Dir, command.WaitDelay = b.home(), time.Second
			command.Stdin = strings.NewReader(inbox.Frame(proto.Mail{Message: message}) + "\n")
			command.Env = append(launch.CleanEnv(os.Environ()), "BATON_FROM="+string(message.From), "BATON_MESSAGE="+proto.OneLine(message.Body, 1000))
			b.warn("the notify command", command.Run())
			cancel()
		}
	}
}
