package launch

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/baton/baton/proto"
)

// Contain runs a command with this process's streams, ends whatever it leaves
// running, and returns its status as a shell would. On Linux that includes daemons,
// as this process adopts them. It is for a process that does nothing else.
func Contain(args []string, grace time.Duration) (int, error) {
	// Whoever stops us stops the command too, and we must outlive it to clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if err := adoptOrphans(); err != nil {
		return 0, err
	}
	process, err := Command{Args: args, Env: os.Environ()}.start([]uintptr{0, 1, 2}, nil)
	if err != nil {
		return 0, err
	}
	var status syscall.WaitStatus
	for pid := 0; pid != process.PID; {
		if pid, err = syscall.Wait4(-1, &status, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
	}
	endChildren(grace)
	if status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return status.ExitStatus(), nil
}

// endChildren goes on until there are none, since each that ends leaves its own to us.
func endChildren(grace time.Duration) {
	termed := map[proto.Process]bool{}
	for began := time.Now(); time.Since(began) < grace+killTimeout; {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); err == syscall.ECHILD {
			return
		} else if pid > 0 {
			continue
		}
		table, _ := processTable(func(int) bool { return true })
		for _, row := range table {
			switch {
			case row.parent != os.Getpid():
			case time.Since(began) > grace:
				_ = send(row.Process, syscall.SIGKILL)
			case !termed[row.Process]:
				termed[row.Process] = true
				_ = send(row.Process, syscall.SIGTERM, syscall.SIGCONT)
			}
		}
		time.Sleep(longestPause / 5)
	}
}
