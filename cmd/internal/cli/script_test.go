package cli_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

// Each script starts in $WORK/repo, with its files committed. Its config.toml is
// added to these settings, and the launcher "script" runs its agent.sh.
const scriptSettings = `backoff = "20ms"
turn_grace = "100ms"
stop_grace = "300ms"
default_launcher = "script"
%s
[launcher.script]
command = ["sh", "$WORK/agent.sh", "{brief}"]
`

const plainNote = "## Goal\nMove the login to OAuth.\n\n## Next step\nMake the refresh test pass in README.md.\n"

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		Setup:               setUpRepository,
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"join":    scriptJoin,
			"as":      scriptAs,
			"exits":   scriptExits,
			"await":   scriptAwait,
			"capture": scriptCapture,
			"signal":  scriptSignal,
			"gone":    scriptGone,
			"port":    scriptPort,
		},
	})
}

func setUpRepository(env *testscript.Env) error {
	work := env.WorkDir
	env.Cd = filepath.Join(work, "repo")
	home := filepath.Join(work, "home")
	env.Vars = append(batontest.Env(home), "WORK="+work, "NOTE="+filepath.Join(work, "plain.md"), "$=$")
	settings, _ := os.ReadFile(filepath.Join(work, "config.toml"))
	for path, content := range map[string]string{
		"plain.md":                    plainNote,
		"home/.config/baton/.keep":    "",
		"repo/README.md":              "# Scratch\n",
		"repo/.git/baton/config.toml": strings.ReplaceAll(fmt.Sprintf(scriptSettings, settings), "$WORK", work),
	} {
		path = filepath.Join(work, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	env.Defer(func() {
		folders, _ := filepath.Glob(filepath.Join(work, "*"))
		if err := batontest.Sweep(home, folders...); err != nil {
			env.T().Fatal(err)
		}
	})
	commit := exec.Command("/bin/sh", "-c", "git init -q -b main && git add -A && git commit -q -m First")
	commit.Dir, commit.Env = env.Cd, env.Vars
	if output, err := commit.CombinedOutput(); err != nil {
		return fmt.Errorf("the first commit: %w: %s", err, output)
	}
	return nil
}

// join NAME FLAGS... joins, and acts as that session from then on.
func scriptJoin(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(proto.EnvSession, "")
	ts.Check(ts.Exec("baton", append([]string{"join"}, args...)...))
	token, ok := strings.CutPrefix(strings.TrimSpace(ts.ReadFile("stdout")), "export BATON_SESSION=")
	if !ok {
		ts.Fatalf("join printed no export")
	}
	ts.Setenv("token_"+args[0], token)
	ts.Setenv(proto.EnvSession, token)
}

// as NAME acts as the last session that joined under that name, or as the operator.
func scriptAs(ts *testscript.TestScript, _ bool, args []string) {
	token := ts.Getenv("token_" + args[0])
	if token == "" && args[0] != string(proto.Operator) {
		ts.Fatalf("%s has not joined", args[0])
	}
	ts.Setenv(proto.EnvSession, token)
}

// exits CODE COMMAND... runs a command that must end with that status.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit status %d, want %s", code, args[0])
	}
}

// [!] await PATTERN COMMAND... repeats a command until its output matches, or does not.
func scriptAwait(ts *testscript.TestScript, negated bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	if !batontest.Eventually(func() bool {
		err := ts.Exec(args[1], args[2:]...)
		return err == nil && pattern.MatchString(ts.ReadFile("stdout")) != negated
	}) {
		_ = ts.Exec("baton", "log")
		ts.Fatalf("timed out")
	}
}

// capture VARIABLE PATTERN keeps the first group that matches in the last output.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// signal KILL|TERM PID signals a process that the script started.
func scriptSignal(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(syscall.Kill(scriptPID(ts, args[1]), unix.SignalNum("SIG"+args[0])))
}

// gone PID waits until a process has ended; ! gone PID checks that it has not.
func scriptGone(ts *testscript.TestScript, negated bool, args []string) {
	pid := scriptPID(ts, args[0])
	gone := func() bool {
		process, err := launch.Identify(pid)
		return err != nil || !launch.Alive(process)
	}
	if negated && gone() || !negated && !batontest.Eventually(gone) {
		ts.Fatalf("process %d: gone is %t", pid, negated)
	}
}

// port VARIABLE finds a free TCP port on loopback.
func scriptPort(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := reservePort()
	ts.Check(err)
	defer listener.Close()
	ts.Setenv(args[0], strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}

func scriptPID(ts *testscript.TestScript, text string) int {
	pid, err := strconv.Atoi(text)
	if err != nil || pid <= 1 {
		ts.Fatalf("%q is no pid", text)
	}
	return pid
}

var portsTried atomic.Int32

// reservePort listens below the ports that the system hands out, so that no connection takes
// the port before its server does. Each package's tests have a range of their own.
func reservePort() (listener net.Listener, err error) {
	const first, count = 24_000, 4_000
	for range count {
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+(os.Getpid()*61+int(portsTried.Add(1)))%count)); err == nil {
			break
		}
	}
	return listener, err
}
