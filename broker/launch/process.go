package launch

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"syscall"

	"github.com/baton/baton/proto"
)

// maxAncestors ends a walk that reused pids have turned into a loop.
const maxAncestors = 64

// processInfo is one row of the system's process table.
type processInfo struct {
	proto.Process
	name    string
	parent  int
	group   int
	stopped bool
	zombie  bool
}

// Identify names the running process that has this pid. The start time includes
// the identity of the boot and does not change when the clock is set.
func Identify(pid int) (proto.Process, error) {
	found, err := running(pid)
	return found.Process, err
}

// Alive reports whether p has yet to exit. A stopped process is alive; a zombie,
// or another process with the same pid, is not.
func Alive(p proto.Process) bool {
	found, err := inspect(p.PID)
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) {
		// Our own shortage must not look like the death of every process.
		return syscall.Kill(p.PID, 0) != syscall.ESRCH
	}
	return err == nil && found.Process == p && !found.zombie
}

// Ancestor is a process and its command name, which the system cuts to 15
// bytes on Linux and 16 on macOS.
type Ancestor struct {
	proto.Process
	Name string
}

// Ancestors yields the process itself, then its parent, and so on, up to 64 of
// them. It is empty if there is no such process.
func Ancestors(pid int) iter.Seq[Ancestor] {
	return func(yield func(Ancestor) bool) {
		for next, n := pid, 0; next > 0 && n < maxAncestors; n++ {
			found, err := inspect(next)
			if err != nil || !yield(Ancestor{found.Process, found.name}) {
				return
			}
			next = found.parent
		}
	}
}

// Arguments returns the command line of a running process, program first.
func Arguments(pid int) ([]string, error) {
	if _, err := running(pid); err != nil {
		return nil, err
	}
	args, err := commandLine(pid)
	if err != nil {
		return nil, fmt.Errorf("cannot read the arguments of process %d: %w", pid, err)
	}
	return args, nil
}

func running(pid int) (processInfo, error) {
	found, err := inspect(pid)
	if errors.Is(err, syscall.ESRCH) || found.zombie {
		return processInfo{}, proto.Errorf(proto.CodeInvalid, "no process with pid %d is running", pid).
			WithHint("Give the pid of a running process on this machine; a shell's own is $$.")
	}
	if err != nil {
		return processInfo{}, proto.Errorf(proto.CodeFailed, "cannot inspect process %d: %v", pid, err).
			WithHint("Run Baton as the user who owns that process, outside any sandbox that hides it.")
	}
	return found, nil
}

// send signals p unless its pid has passed to another process.
func send(p proto.Process, signals ...syscall.Signal) error {
	// On Linux the handle is a pidfd, so what is checked after taking it holds.
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()
	if found, err := inspect(p.PID); err != nil || found.Process != p {
		return os.ErrProcessDone
	}
	for _, sig := range signals {
		if err := handle.Signal(sig); err != nil {
			return err
		}
	}
	return nil
}

// Descendants lists the processes beneath one, as they are now.
func Descendants(p proto.Process) (found []proto.Process) {
	table, _ := processTable(func(int) bool { return true })
	children := map[int][]proto.Process{}
	for _, row := range table {
		children[row.parent] = append(children[row.parent], row.Process)
	}
	found = children[p.PID]
	for i := 0; i < len(found) && len(found) <= len(table); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}
