package batontest

import (
	"os"
	"strconv"
)

func allPIDs() ([]int, error) {
	entries, err := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// environment returns the variables that a process was started with, each ended
// by a NUL. In the middle of an exec it has a program, but no arguments or variables yet.
func environment(pid int) (variables []byte, changing bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	if _, err := os.Readlink(dir + "/exe"); err != nil {
		return nil, false
	}
	variables, err := os.ReadFile(dir + "/environ")
	if err != nil || len(variables) > 0 {
		return variables, false
	}
	if arguments, err := os.ReadFile(dir + "/cmdline"); err == nil && len(arguments) == 0 {
		return nil, true
	}
	variables, _ = os.ReadFile(dir + "/environ")
	return variables, false
}
