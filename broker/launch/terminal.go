package launch

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
)

// screenReset undoes what a full-screen program may have left switched on.
const screenReset = "\x18" + // abandon a half-written sequence
	"\x1b[?2026l" + // synchronised output
	"\x1b[<99u" + // the kitty keyboard protocol, which each screen keeps apart
	"\x1b7\x1b[?1049l" + // the alternate screen; the save keeps the cursor still if it was not in use
	"\x1b[<99u\x1b[>4m" + // kitty again, and xterm's modifyOtherKeys
	"\x1b[?1l\x1b>" + // application cursor keys and keypad
	"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1015l" + // mouse reports
	"\x1b[?1004l\x1b[?2004l" + // focus reports and bracketed paste
	"\x1b7\x1b[r\x1b8" + // the scrolling region
	"\x1b[?7h\x1b[0m\x1b[?25h" // wrapping, colours and the cursor

const (
	// stopTimeout is how long we wait to be stopped. The kernel discards the
	// signal when there is no job-control shell that could continue us.
	stopTimeout = time.Second
	// forwardDelay lets the TERM of a shell's kill reach a child that the
	// CONT sent with it has only led to stop again.
	forwardDelay = 200 * time.Millisecond
)

// Terminal is our standard input, output and error, which need not be a terminal.
type Terminal struct {
	// control is the one of the three that is our controlling terminal, or -1.
	control int
}

// OpenTerminal looks at our standard streams. It changes nothing, and there is
// nothing to close.
func OpenTerminal() *Terminal {
	// Outputs come first, because screenReset is written to the one chosen.
	for _, fd := range []int{syscall.Stdout, syscall.Stderr, syscall.Stdin} {
		if foreground(fd) >= 0 {
			return &Terminal{fd}
		}
	}
	return &Terminal{-1}
}

// Start starts a command on our streams, in a process group of its own. Only
// one such child may run at a time.
//
// Whenever we are the terminal's foreground job, the child takes our place, so
// Ctrl-C and Ctrl-Z reach it alone. When it stops we stop too, for the shell to
// see, and when we are continued so is the child. When it ends we take the
// terminal back and restore its modes, and after a signal or Stop also its
// screen, cursor, mouse and keyboard settings.
//
// Signals sent to us are for the caller to forward, with Signal. Without a
// terminal that includes the INT of Ctrl-C.
func (t *Terminal) Start(command Command) (*Child, error) {
	sys := &syscall.SysProcAttr{Setpgid: true}
	var j *job
	if t.control >= 0 {
		j = &job{tty: t.control}
		if j.ours() {
			j.ourModes, j.lent = j.modes(), true
			sys.Foreground, sys.Ctty = true, t.control
		}
	}
	streams := []uintptr{0, 1, 2}
	var stderr *errorTail
	if command.KeepErrors {
		read, write, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer write.Close()
		streams[2], stderr = write.Fd(), copyErrors(read)
	}
	process, err := command.start(streams, sys)
	if err != nil {
		if sys.Foreground { // the child takes the terminal before its exec can fail
			j.seize()
		}
		return nil, err
	}
	return newChild(process, nil, stderr, j), nil
}

// job is a child's use of our controlling terminal.
type job struct {
	tty    int
	leader proto.Process
	tree   *processTree
	lent   bool
	// ourModes are from when the child first got the terminal; childModes are
	// from when it was suspended.
	ourModes, childModes *unix.Termios
}

// foreground returns the terminal's foreground group, or -1 if fd is not our
// controlling terminal.
func foreground(fd int) int {
	id, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	if err != nil {
		return -1
	}
	return int(int32(id))
}

func (j *job) ours() bool { return foreground(j.tty) == syscall.Getpgrp() }

func (j *job) modes() *unix.Termios {
	modes, err := unix.IoctlGetTermios(j.tty, getModes)
	if err != nil {
		return nil
	}
	return modes
}

func (j *job) apply(modes *unix.Termios) {
	if modes != nil {
		_ = unix.IoctlSetTermios(j.tty, setModes, modes)
	}
}

// lend gives the child the terminal if it is ours to give.
func (j *job) lend() {
	if !j.ours() || !Alive(j.leader) {
		return
	}
	if j.ourModes == nil {
		j.ourModes = j.modes()
	}
	j.apply(j.childModes)
	j.childModes, j.lent = nil, true
	_ = unix.IoctlSetPointerInt(j.tty, unix.TIOCSPGRP, j.leader.PID)
}

// reclaim takes the terminal from the child or its descendants, but never from
// the shell. It reports whether the terminal is now ours.
func (j *job) reclaim() bool {
	holder := foreground(j.tty)
	if j.lent && holder > 0 && (j.tree.ownsGroup(holder) || syscall.Kill(-holder, 0) == syscall.ESRCH) {
		j.seize()
	}
	j.lent = false
	return j.ours()
}

// seize makes our group the foreground group. Asking from the background raises
// SIGTTOU, which Go can neither block portably nor stop ignoring once ignored
// (later children would inherit that). A forked child asks with all signals
// blocked, so one is made to ask for us; its exec of a directory then fails.
func (j *job) seize() {
	sys := &syscall.SysProcAttr{Foreground: true, Ctty: j.tty, Pgid: syscall.Getpgrp()}
	_, _ = syscall.ForkExec("/", []string{"/"}, &syscall.ProcAttr{Sys: sys})
}

// mirrorStop stops our own job because the child was stopped by sig, and
// continues the child when we run again.
func (j *job) mirrorStop(sig syscall.Signal, continued <-chan os.Signal) {
	if sig == syscall.SIGTTIN || sig == syscall.SIGTTOU {
		time.Sleep(forwardDelay)
		if holder := foreground(j.tty); holder == syscall.Getpgrp() || holder == j.leader.PID {
			j.resume() // it only asked for the terminal too early
			return
		}
	} else {
		sig = syscall.SIGTSTP // unlike STOP, this cannot strand us without a shell
	}
	if now, err := inspect(j.leader.PID); err != nil || now.Process != j.leader || !now.stopped {
		return
	}
	if j.lent && j.reclaim() {
		j.childModes = j.modes()
		j.apply(j.ourModes)
	}
	select {
	case <-continued: // an old one
	default:
	}
	// The whole group, since the shell may be waiting for a script that runs us.
	_ = syscall.Kill(0, sig)
	select {
	case <-continued:
	case <-time.After(stopTimeout):
	}
	j.resume()
}

// resume continues the child, in the foreground if that is where we are.
func (j *job) resume() {
	j.lend()
	j.tree.signalGroup(syscall.SIGCONT)
}

// finish leaves the terminal fit for the shell or the next child.
func (j *job) finish(abrupt bool) {
	if !j.reclaim() || j.ourModes == nil {
		return
	}
	j.apply(j.ourModes)
	if abrupt && os.Getenv("TERM") != "dumb" {
		_, _ = syscall.Write(j.tty, []byte(screenReset))
	}
}
