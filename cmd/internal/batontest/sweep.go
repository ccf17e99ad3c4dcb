package batontest

import (
	"bytes"
	"fmt"
	"os"
	"syscall"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Sweep kills every process that was started with Env(home), however indirectly,
// and removes the sockets that the brokers of the given repositories leave.
//
// It goes by the inherited environment, since no record knows them all: a broker
// that is starting has no address yet, and a restored journal lacks later runners.
func Sweep(home string, repositories ...string) error {
	// One look can miss the child of a process that forks and exits during it.
	var found []proto.Process
	quietLooks := 0
	swept := Eventually(func() bool {
		var unsure bool
		found, unsure = startedWith(home)
		for _, process := range found {
			kill(process)
		}
		if quietLooks++; len(found) > 0 || unsure {
			quietLooks = 0
		}
		return quietLooks == 2
	})
	if !swept {
		return fmt.Errorf("processes with the home %s keep appearing; the last were %v", home, found)
	}
	for _, dir := range repositories {
		removeSocket(dir)
	}
	return nil
}

// startedWith is unsure if it met a process that is just changing its program.
func startedWith(home string) (found []proto.Process, unsure bool) {
	pids, err := allPIDs()
	unsure = err != nil
	for _, pid := range pids {
		variables, changing := environment(pid)
		unsure = unsure || changing
		if pid == os.Getpid() || !hasHome(variables, home) {
			continue
		}
		if process, err := launch.Identify(pid); err == nil {
			found = append(found, process)
		}
	}
	return found, unsure
}

// hasHome takes either variable, as a test or a client may replace or drop one.
func hasHome(variables []byte, home string) bool {
	byHome, bySettings := homeVariable(home), settingsVariable(home)
	for variable := range bytes.SplitSeq(variables, []byte{0}) {
		if string(variable) == byHome || string(variable) == bySettings {
			return true
		}
	}
	return false
}

func kill(process proto.Process) {
	if !launch.Alive(process) {
		return
	}
	if group, err := syscall.Getpgid(process.PID); err == nil && group == process.PID {
		launch.Stop(process, 0, nil)
		return
	}
	_ = syscall.Kill(process.PID, syscall.SIGKILL)
	Eventually(func() bool { return !launch.Alive(process) })
}

func removeSocket(dir string) {
	if tree, err := project.Locate(dir); err == nil {
		if address, err := tree.Address(); err == nil {
			_ = os.Remove(address.Socket)
		}
	}
}
