package launch

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
)

// maxHandles leaves descriptors for clients. Further processes are looked up each time.
const maxHandles = 256

// ProcessWatcher is Alive for many processes that are asked about again and again. On
// Linux one system call covers them all. Its zero value is ready to use.
type ProcessWatcher struct {
	mu      sync.Mutex
	handles map[proto.Process]int
}

// Gone returns those of the processes that are not alive, and lets go of all but the living.
func (w *ProcessWatcher) Gone(watched []proto.Process) map[proto.Process]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	gone, kept := map[proto.Process]bool{}, w.stillRunning(watched)
	for process, handle := range w.handles {
		if _, ok := kept[process]; !ok {
			_ = unix.Close(handle)
		}
	}
	w.handles = kept
	for _, process := range watched {
		if _, ok := w.handles[process]; !ok && !w.hold(process) && !Alive(process) {
			gone[process] = true
		}
	}
	return gone
}

// Close lets go of every process.
func (w *ProcessWatcher) Close() { w.Gone(nil) }

// stillRunning returns the handles of the watched processes that report no exit.
func (w *ProcessWatcher) stillRunning(watched []proto.Process) map[proto.Process]int {
	var held []proto.Process
	var polled []unix.PollFd
	for _, process := range watched {
		if handle, ok := w.handles[process]; ok {
			held, polled = append(held, process), append(polled, unix.PollFd{Fd: int32(handle), Events: unix.POLLIN})
		}
	}
	quiet := make(map[proto.Process]int, len(held))
	if _, err := unix.Poll(polled, 0); err == nil {
		for i, process := range held {
			if polled[i].Revents == 0 {
				quiet[process] = int(polled[i].Fd)
			}
		}
	}
	return quiet
}

// hold takes a handle on a living process, and reports whether it could.
func (w *ProcessWatcher) hold(process proto.Process) bool {
	if len(w.handles) >= maxHandles {
		return false
	}
	handle, err := openHandle(process.PID)
	if err != nil {
		return false
	}
	// The start time shows whose handle this is, now that the pid cannot pass on unseen.
	if found, err := Identify(process.PID); err != nil || found != process {
		_ = unix.Close(handle)
		return false
	}
	w.handles[process] = handle
	return true
}
