package launch

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/baton/baton/proto"
)

// walkInterval is how often a running child's descendants are noted.
const walkInterval = 500 * time.Millisecond

// Detach starts a command in a session of its own, so that it outlives us, and
// gives it none of our descriptors. The channel closes when it has exited.
func Detach(command Command) (proto.Process, <-chan struct{}, error) {
	process, log, err := command.startLogged(&syscall.SysProcAttr{Setsid: true})
	if err != nil {
		return proto.Process{}, nil, err
	}
	_ = log.Close()
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_, _ = wait(process.PID, 0)
	}()
	return process, exited, nil
}

// Child is a process that we started as the leader of its own process group.
// Its methods may be called from several goroutines.
type Child struct {
	process proto.Process
	tree    *processTree
	log     *logFile   // nil for a Terminal's child
	stderr  *errorTail // nil without KeepErrors
	job     *job       // nil without a controlling terminal

	stopMu   sync.Mutex
	stopping atomic.Bool

	done chan struct{}
	// These are set before done closes.
	exit   proto.Exit
	abrupt bool
}

// Start starts a command in a process group of its own, with its output in the log.
func Start(command Command) (*Child, error) {
	process, log, err := command.startLogged(&syscall.SysProcAttr{Setpgid: true})
	if err != nil {
		return nil, err
	}
	return newChild(process, log, nil, nil), nil
}

func newChild(process proto.Process, log *logFile, stderr *errorTail, job *job) *Child {
	c := &Child{process: process, tree: newProcessTree(process), log: log, stderr: stderr, job: job, done: make(chan struct{})}
	if job != nil {
		job.leader, job.tree = process, c.tree
	}
	go c.watch()
	return c
}

// Process identifies the child.
func (c *Child) Process() proto.Process { return c.process }

// Signal sends sig to the child's process group, if that still exists. HUP, INT
// and TERM are followed by CONT, since a stopped process could not act on them.
func (c *Child) Signal(sig syscall.Signal) {
	if sig == syscall.SIGHUP || sig == syscall.SIGINT || sig == syscall.SIGTERM {
		c.tree.signalGroup(sig, syscall.SIGCONT)
		return
	}
	c.tree.signalGroup(sig)
}

// Wait blocks until the child itself has exited and any terminal is ours again.
// What the child left running is for Stop.
func (c *Child) Wait() proto.Exit {
	<-c.done
	return c.exit
}

// Stop ends the child, its process group and its known descendants, as the
// function Stop does. Known descendants include those that have left the group
// and lost their parent, if they were seen in one of the walks made twice a
// second. After Wait, Stop sweeps up what the child left behind.
func (c *Child) Stop(grace time.Duration, spare func(proto.Process) bool) {
	c.stopMu.Lock()
	defer c.stopMu.Unlock()
	c.stopping.Store(true)
	signalled := c.tree.stop(grace, spare)
	if Alive(c.process) { // spared, or beyond our rights
		c.stopping.Store(false)
		return
	}
	<-c.done
	if signalled && c.job != nil {
		// A descendant may have changed the terminal after the child ended.
		c.job.finish(c.abrupt)
	}
}

// watch follows the child to its end. Until then it alone touches the job.
func (c *Child) watch() {
	continued := make(chan os.Signal, 1)
	options := 0
	if c.job != nil {
		options = syscall.WUNTRACED
		signal.Notify(continued, syscall.SIGCONT)
		defer signal.Stop(continued)
	}
	stopped, exited := make(chan syscall.Signal), make(chan proto.Exit)
	go c.reap(options, stopped, exited)
	walk := time.NewTicker(walkInterval)
	defer walk.Stop()
	for {
		select {
		case <-walk.C:
			c.tree.walk()
			if c.log != nil {
				c.log.rotate()
			}
			if c.job != nil {
				c.job.lend() // a shell's fg sends no signal to a job that is running
			}
		case sig := <-stopped:
			if !c.stopping.Load() {
				c.job.mirrorStop(sig, continued)
			}
		case <-continued:
			c.job.resume()
		case exit := <-exited:
			c.finish(exit)
			return
		}
	}
}

func (c *Child) reap(options int, stopped chan<- syscall.Signal, exited chan<- proto.Exit) {
	for {
		status, err := wait(c.process.PID, options)
		if err != nil { // something else in this process took the status
			exited <- proto.Exit{Status: 1}
			return
		}
		if !status.Exited() && !status.Signaled() {
			// On macOS, StopSignal does not report SIGSTOP.
			stopped <- syscall.Signal(status >> 8 & 0xff)
			continue
		}
		c.tree.leaderReaped()
		exit := proto.Exit{Status: status.ExitStatus()}
		if status.Signaled() {
			exit = proto.Exit{Status: 128 + int(status.Signal()), Signal: int(status.Signal())}
		}
		exited <- exit
		return
	}
}

func (c *Child) finish(exit proto.Exit) {
	// A wrapper script passes on the signal that killed its program as a status.
	c.abrupt = exit.Status > 128 || c.stopping.Load()
	if c.job != nil {
		c.job.finish(c.abrupt)
	}
	if c.log != nil {
		exit.Output = c.log.tail()
		c.log.rotate()
		_ = c.log.Close()
	}
	if c.stderr != nil {
		exit.Output = c.stderr.wait()
	}
	c.exit = exit
	close(c.done)
}

func wait(pid, options int) (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &status, options, nil); err != syscall.EINTR {
			return status, err
		}
	}
}
