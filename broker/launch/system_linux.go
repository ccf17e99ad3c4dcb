package launch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
)

const (
	descriptorDir = "/proc/self/fd"
	getModes      = unix.TCGETS
	setModes      = unix.TCSETS
)

// Positions in /proc/PID/stat, counted from the field after the name.
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statThreads = 17
	statStart   = 19
)

var knownBoot atomic.Pointer[string]

// bootID remembers only a success, so that a passing failure cannot change
// every start time for good.
func bootID() (string, error) {
	if id := knownBoot.Load(); id != nil {
		return *id, nil
	}
	text, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	id := string(bytes.TrimSpace(text))
	knownBoot.Store(&id)
	return id, nil
}

// inspect fails with ESRCH if there is no such process.
func inspect(pid int) (processInfo, error) {
	if pid <= 0 {
		return processInfo{}, unix.ESRCH
	}
	boot, err := bootID()
	if err != nil {
		return processInfo{}, err
	}
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return processInfo{}, unix.ESRCH
	}
	if err != nil {
		return processInfo{}, err
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [1024]byte
	n, err := unix.Read(fd, buffer[:])
	if err != nil {
		return processInfo{}, err
	}
	return parseStat(pid, boot, string(buffer[:n]))
}

func parseStat(pid int, boot, stat string) (processInfo, error) {
	// The name may itself hold spaces and parentheses.
	left, right := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[right+1:])
	if left < 0 || right < left || len(fields) <= statStart {
		return processInfo{}, fmt.Errorf("unexpected process status %q", stat)
	}
	parent, _ := strconv.Atoi(fields[statParent])
	group, _ := strconv.Atoi(fields[statGroup])
	threads, _ := strconv.Atoi(fields[statThreads])
	state := fields[statState]
	return processInfo{
		Process: proto.Process{PID: pid, Start: boot + ":" + fields[statStart]},
		name:    stat[left+1 : right],
		parent:  parent,
		group:   group,
		stopped: state == "T",
		// A process whose first thread has ended shows as Z while the others run.
		zombie: state == "X" || state == "Z" && threads <= 1,
	}, nil
}

// processTable lists the processes whose pids are wanted.
func processTable(wanted func(pid int) bool) ([]processInfo, error) {
	pids, err := numbersIn("/proc")
	if err != nil {
		return nil, err
	}
	var table []processInfo
	for _, pid := range pids {
		if !wanted(pid) {
			continue
		}
		if found, err := inspect(pid); err == nil {
			table = append(table, found)
		}
	}
	return table, nil
}

func commandLine(pid int) ([]string, error) {
	text, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	if err != nil || len(text) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"), nil
}

// openHandle returns a descriptor that becomes readable when the process exits.
func openHandle(pid int) (int, error) { return unix.PidfdOpen(pid, 0) }

// adoptOrphans makes this process the parent of each descendant that loses its own.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
