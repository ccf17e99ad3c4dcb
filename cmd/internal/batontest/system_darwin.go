package batontest

import "golang.org/x/sys/unix"

func allPIDs() ([]int, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(table))
	for i := range table {
		pids[i] = int(table[i].Proc.P_pid)
	}
	return pids, err
}

// environment returns the arguments and variables that a process was started
// with, each ended by a NUL. macOS does not show an exec that is under way.
func environment(pid int) (variables []byte, changing bool) {
	variables, _ = unix.SysctlRaw("kern.procargs2", pid)
	return variables, false
}
