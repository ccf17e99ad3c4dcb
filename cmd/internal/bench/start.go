package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const startRounds = 21

func (r repo) timeStart(cold *samples) {
	r.run(r.baton, "shutdown")
	cold.time(func() { r.run(r.baton, "status") })
}

func measureFirstCommand(l *lab) {
	r := l.newRepo(1)
	r.run(l.baton, "join", "auth")
	var cold, warm samples
	for range startRounds {
		r.timeStart(&cold)
		warm.time(func() { r.run(l.baton, "status") })
	}
	atMost(10, "First command, no broker running", cold.median(), "a warm command", warm.median())
}

// measureHistory also watches memory, as both need the same long run.
func measureHistory(l *lab) {
	short, long := l.newRepo(1), l.newRepo(1)
	exchange(short.agents(senders), 10_000)
	agents := long.agents(senders)
	var sizes []float64
	for range 10 {
		exchange(agents, l.messages/10)
		sizes = append(sizes, long.residentMB())
	}
	early, late := max(sizes[0], sizes[1], sizes[2]), max(sizes[7], sizes[8], sizes[9])
	row(fmt.Sprintf("Broker memory late in %d acknowledged messages", l.messages), fmt.Sprintf("%.0f MB", late), fmt.Sprintf("%.0f MB, early", early),
		fmt.Sprintf("%.2f×", late/early), "flat (≤ 1.2×)", late/early <= 1.2)

	var few, many samples
	for range startRounds {
		short.timeStart(&few)
		long.timeStart(&many)
	}
	atMost(3, fmt.Sprintf("Clean start with %d events", l.messages), many.median(), "with 10,000", few.median())
}

// relayScript says when it runs and when it hands over. It becomes the handover
// command, so its own exit takes no time.
const relayScript = `exec 3>"$1" 4<"$2"
echo running >&3
[ "$BATON_GENERATION" = 1 ] || "$0" accept "I go on"
echo "// $BATON_GENERATION" >>pkg0/file0.go
echo ready >&3
read -r _ <&4
exec "$0" handover "$3"
`

func measureHandover(l *lab) {
	r := l.newRepo(10_000)
	says, hears, note := filepath.Join(l.scratch, "says"), filepath.Join(l.scratch, "hears"), filepath.Join(l.scratch, "note.md")
	write(note, "Next step: append to pkg0/file0.go\n")
	write(r.path(".git/baton/config.toml"), fmt.Sprintf("starts_per_hour = 100\n[launcher.relay]\ncommand = [\"sh\", \"-c\", %q, %q, %q, %q, %q]\n",
		relayScript, l.baton, says, hears, note))
	pipe := func(path string) *os.File {
		check(syscall.Mkfifo(path, 0o600))
		file := must(os.OpenFile(path, os.O_RDWR, 0))
		l.afterwards(func() { file.Close() })
		return file
	}
	from, to := pipe(says), pipe(hears)
	_ = from.SetReadDeadline(time.Now().Add(5 * time.Minute)) // Not every system has deadlines on a pipe.
	lines := bufio.NewReader(from)
	hear := func() { must(lines.ReadString('\n')) }

	// Git reads every file that is as new as its index, which no working repository makes it do.
	time.Sleep(1100 * time.Millisecond)
	r.run("git", "status")
	r.run(l.baton, "spawn", "relay")
	hear()
	var status, handover samples
	for range startRounds {
		hear()
		status.time(func() { r.run("git", "status") })
		handover.time(func() { must(to.WriteString("\n")); hear() })
	}
	atMost(10, "Handover until the successor runs, 10,000 files", handover.median(), "git status", status.median())
}
