package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/proto/project"
)

func (r repo) brokerPID() int { return must(must(project.Locate(r.root)).Address()).Process.PID }

func (r repo) residentMB() float64 {
	kibibytes := strings.TrimSpace(r.run("ps", "-o", "rss=", "-p", strconv.Itoa(r.brokerPID())))
	return must(strconv.ParseFloat(kibibytes, 64)) * 1024 / 1e6
}

func measureMemory(l *lab) {
	r := l.newRepo(1)
	r.run(l.baton, "join", "auth")
	time.Sleep(3 * time.Second)
	megabytes("Broker memory, idle", r.residentMB(), 40)
	r.agents(1000)
	time.Sleep(3 * time.Second)
	megabytes("Broker memory, 1,000 connected agents", r.residentMB(), 150)
}

func measureIdle(l *lab) {
	const settle, watch = 5 * time.Second, 30 * time.Second
	r := l.newRepo(1)
	r.agentsOf(50, r.startSleeper)
	time.Sleep(settle)
	before, known := processorTime(r.brokerPID())
	if !known {
		row("Idle broker, 50 agents", "not measured on this system", "", "", "< 0.5%", false)
		return
	}
	time.Sleep(watch)
	after, _ := processorTime(r.brokerPID())
	share := 100 * float64(after-before) / float64(watch)
	row("Idle broker, 50 agents", fmt.Sprintf("%.2f%% of a core", share), "", "", "< 0.5%", share < 0.5)
}

func (r repo) startSleeper() (pid int) {
	sleeper := r.command("sleep", "600")
	check(sleeper.Start())
	r.afterwards(func() { _, _ = sleeper.Process.Kill(), sleeper.Wait() })
	return sleeper.Process.Pid
}

// processorTime is how long a process's threads have run, which Linux counts in nanoseconds.
func processorTime(pid int) (total time.Duration, known bool) {
	threads := must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)))
	for _, thread := range threads {
		total += time.Duration(must(strconv.ParseInt(strings.Fields(string(must(os.ReadFile(thread))))[0], 10, 64)))
	}
	return total, total > 0
}
