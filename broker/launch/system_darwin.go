package launch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
)

const (
	descriptorDir = "/dev/fd"
	getModes      = unix.TIOCGETA
	setModes      = unix.TIOCSETA
)

// The values of p_stat that matter here.
const (
	stateStopped = 4
	stateZombie  = 5
)

// bootID is not kern.boottime, which moves when the clock is set.
var bootID = sync.OnceValues(func() (string, error) { return unix.Sysctl("kern.bootsessionuuid") })

// inspect fails with ESRCH if there is no such process.
func inspect(pid int) (processInfo, error) {
	if pid <= 0 || pid != int(int32(pid)) {
		return processInfo{}, unix.ESRCH
	}
	boot, err := bootID()
	if err != nil {
		return processInfo{}, err
	}
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if errors.Is(err, unix.EIO) { // how x/sys reports the kernel's empty answer
		return processInfo{}, unix.ESRCH
	}
	if err != nil {
		return processInfo{}, err
	}
	return infoOf(boot, info), nil
}

func infoOf(boot string, info *unix.KinfoProc) processInfo {
	start := info.Proc.P_starttime // stamped at the fork and never adjusted
	return processInfo{
		Process: proto.Process{PID: int(info.Proc.P_pid), Start: fmt.Sprintf("%s:%d.%06d", boot, start.Sec, start.Usec)},
		name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
		parent:  int(info.Eproc.Ppid),
		group:   int(info.Eproc.Pgid),
		stopped: info.Proc.P_stat == stateStopped,
		zombie:  info.Proc.P_stat == stateZombie,
	}
}

// processTable lists the processes whose pids are wanted.
func processTable(wanted func(pid int) bool) ([]processInfo, error) {
	boot, err := bootID()
	if err != nil {
		return nil, err
	}
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	var table []processInfo
	for i := range infos {
		if pid := int(infos[i].Proc.P_pid); pid > 0 && wanted(pid) {
			table = append(table, infoOf(boot, &infos[i]))
		}
	}
	return table, nil
}

// commandLine reads kern.procargs2: a count, the program's path padded with
// NULs, then the arguments and the environment, each ended by a NUL.
func commandLine(pid int) ([]string, error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil, err
	}
	if len(raw) < 4 {
		return nil, unix.EINVAL
	}
	count := int(binary.NativeEndian.Uint32(raw))
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(count, len(words))], nil
}

// openHandle fails, since macOS has no descriptors for processes.
func openHandle(int) (int, error) { return -1, errors.ErrUnsupported }

// adoptOrphans does nothing: macOS gives every orphan to launchd.
func adoptOrphans() error { return nil }
