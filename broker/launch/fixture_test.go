package launch

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"github.com/baton/baton/proto"
)

const (
	timeout = 30 * time.Second
	poll    = 5 * time.Millisecond
	// forever is a grace time that a test must not have to sit out.
	forever = time.Hour
)

// TestMain lets the test binary stand in for the programs that are launched.
func TestMain(m *testing.M) {
	if os.Getenv("LAUNCH_FIXTURE") == "" {
		os.Exit(m.Run())
	}
	time.AfterFunc(2*timeout, func() { os.Exit(99) })
	switch os.Args[1] {
	case "line":
		playLine(os.Args[2:])
	case "runner":
		playRunner(os.Args[2:])
	case "screen":
		playScreen()
	}
}

// playLine takes the first role and starts a child for the rest. USR1 ends it.
func playLine(roles []string) {
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGUSR1)
	switch roles[0] {
	case "stubborn":
		signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	case "setsid":
		_, err := syscall.Setsid()
		must(err)
	}
	if len(roles) > 1 {
		child := exec.Command(self(), append([]string{"line"}, roles[1:]...)...)
		child.Stdout = os.Stdout
		must(child.Start())
	}
	fmt.Printf("%s=%d;\n", roles[0], os.Getpid())
	<-quit
	syscall.Exit(0)
}

// playRunner runs a command in its terminal, generation after generation.
func playRunner(args []string) {
	generations, _ := strconv.Atoi(args[0])
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	fmt.Printf("runner=%d;\n", os.Getpid())
	terminal := OpenTerminal()
	for range generations {
		child, err := terminal.Start(Command{Args: args[1:], Env: os.Environ()})
		if err != nil {
			fmt.Printf("failed foreground=%t;\n", foreground(0) == syscall.Getpgrp())
			continue
		}
		exited := make(chan proto.Exit)
		go func() { exited <- child.Wait() }()
		for running := true; running; {
			select {
			case sig := <-signals:
				fmt.Printf("runner got %d;\n", sig)
				if sig == syscall.SIGUSR1 {
					child.Stop(forever, nil)
				} else {
					child.Signal(sig.(syscall.Signal))
				}
			case exit := <-exited:
				child.Stop(0, nil)
				fmt.Printf("exit=%d foreground=%t;\n", exit.Status, foreground(0) == syscall.Getpgrp())
				running = false
			}
		}
	}
	syscall.Exit(0)
}

// playScreen is a full-screen program that never cleans up after itself.
func playScreen() {
	_, err := term.MakeRaw(0)
	must(err)
	fmt.Printf("\x1b[?1049h\x1b[?25l\x1b[?1000h\x1b[?2004h\x1b[>1uscreen=%d;", os.Getpid())
	for keys := bufio.NewReader(os.Stdin); ; {
		key, err := keys.ReadByte()
		must(err)
		switch key {
		case 'q':
			syscall.Exit(0)
		case 'z':
			must(syscall.Kill(0, syscall.SIGSTOP))
		default:
			fmt.Printf("key %c;", key)
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func self() string {
	path, err := os.Executable()
	must(err)
	return path
}

func fixtureEnv() []string {
	return []string{"LAUNCH_FIXTURE=1", "PATH=" + os.Getenv("PATH"), "TERM=xterm"}
}

func logged(t *testing.T, args ...string) Command {
	dir := t.TempDir()
	return Command{Args: args, Dir: dir, Env: fixtureEnv(), Log: filepath.Join(dir, "log")}
}

func started(t *testing.T, command Command) *Child {
	child, err := Start(command)
	require.NoError(t, err)
	t.Cleanup(func() { child.Stop(0, nil) })
	return child
}

// startLine starts a line of descent and waits until each role is being played.
func startLine(t *testing.T, roles ...string) (*Child, map[string]proto.Process) {
	command := logged(t, append([]string{self(), "line"}, roles...)...)
	child := started(t, command)
	line := map[string]proto.Process{}
	for _, role := range roles {
		line[role] = announced(t, command.Log, role)
	}
	return child, line
}

// announced waits for "role=PID;" in the log.
func announced(t *testing.T, log, role string) proto.Process {
	pattern := regexp.MustCompile(role + `=(\d+);`)
	var match [][]byte
	eventually(t, role+" to start", func() bool {
		text, _ := os.ReadFile(log)
		match = pattern.FindSubmatch(text)
		return match != nil
	})
	return adopt(t, string(match[1]))
}

// adopt identifies a fixture and sees that it does not outlive the test.
func adopt(t *testing.T, pid string) proto.Process {
	number, err := strconv.Atoi(pid)
	require.NoError(t, err)
	process, err := Identify(number)
	require.NoError(t, err)
	t.Cleanup(func() { _ = send(process, syscall.SIGKILL) })
	return process
}

// sleeper starts a group leader that stays a zombie, once killed, until the test ends.
func sleeper(t testing.TB) proto.Process {
	command := exec.Command("sleep", "600")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	process, err := Identify(command.Process.Pid)
	require.NoError(t, err)
	return process
}

func killAndAwait(t *testing.T, p proto.Process) {
	require.NoError(t, send(p, syscall.SIGKILL))
	awaitExit(t, p)
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, timeout, poll, "waiting for %s", what)
}

func isStopped(p proto.Process) bool {
	found, err := inspect(p.PID)
	return err == nil && found.stopped
}

func awaitStop(t *testing.T, p proto.Process) {
	t.Helper()
	eventually(t, "a stop", func() bool { return isStopped(p) })
}

func awaitExit(t *testing.T, p proto.Process) {
	t.Helper()
	eventually(t, "an exit", func() bool { return !Alive(p) })
}
