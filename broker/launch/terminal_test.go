package launch

import (
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// console is a person's terminal, with a program as its session leader.
type console struct {
	t      *testing.T
	master *os.File

	mu     sync.Mutex
	output string
	read   int
}

func openConsole(t *testing.T, args ...string) *console {
	command := exec.Command(args[0], args[1:]...)
	command.Env = append(fixtureEnv(), "PS1=ready>", "HOME="+t.TempDir(), "HISTFILE=", "F="+self())
	master, err := pty.Start(command)
	require.NoError(t, err)
	leader, err := Identify(command.Process.Pid)
	require.NoError(t, err)
	c := &console{t: t, master: master}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := master.Read(buffer)
			if err != nil {
				return
			}
			c.mu.Lock()
			c.output += string(buffer[:n])
			c.mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		Stop(leader, 0, nil)
		_, _ = master.Close(), command.Wait()
		if t.Failed() {
			t.Logf("the terminal showed %q", c.shown())
		}
	})
	return c
}

// openShell prefers dash, which repairs no terminal modes and so hides no fault.
func openShell(t *testing.T) *console {
	t.Parallel()
	shell := []string{"dash", "-i"}
	if _, err := exec.LookPath("dash"); err != nil {
		shell = []string{"bash", "--norc", "--noediting", "-i"}
	}
	c := openConsole(t, shell...)
	c.expect("ready>")
	return c
}

func (c *console) shown() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output
}

func (c *console) press(keys string) {
	_, err := c.master.WriteString(keys)
	require.NoError(c.t, err)
}

// expect waits for pattern to follow the last match, and returns its last group.
func (c *console) expect(pattern string) string {
	c.t.Helper()
	compiled := regexp.MustCompile(pattern)
	eventually(c.t, pattern, func() bool { return compiled.MatchString(c.shown()[c.read:]) })
	rest := c.shown()[c.read:]
	match := compiled.FindStringSubmatchIndex(rest)
	c.read += match[1]
	return rest[match[len(match)-2]:match[len(match)-1]]
}

func (c *console) process(role string) proto.Process {
	c.t.Helper()
	return adopt(c.t, c.expect(role+`=(\d+);`))
}

func (c *console) raw() bool {
	modes, err := unix.IoctlGetTermios(int(c.master.Fd()), getModes)
	require.NoError(c.t, err)
	return modes.Lflag&(unix.ICANON|unix.ECHO) == 0
}

func (c *console) awaitForeground(p proto.Process) {
	c.t.Helper()
	eventually(c.t, "the foreground", func() bool { return foreground(int(c.master.Fd())) == p.PID && !isStopped(p) })
}

func TestCtrlCReachesOnlyTheChild(t *testing.T) {
	c := openShell(t)
	c.press(`"$F" runner 2 "$F" line child` + "\n")
	for range 2 {
		c.process("child")
		c.press("\x03")
		c.expect("exit=130 foreground=true;")
	}
	assert.NotContains(t, c.shown(), "runner got")
}

func TestCtrlZThenBgAndFg(t *testing.T) {
	for name, line := range map[string]string{
		"direct":    `"$F" runner 1 "$F" line child`,
		"in script": `sh -c '"$F" runner 1 "$F" line child; :'`,
	} {
		t.Run(name, func(t *testing.T) {
			c := openShell(t)
			c.press(line + "\n")
			runner, child := c.process("runner"), c.process("child")
			suspend := func() {
				c.press("\x1a")
				c.expect("ready>")
				awaitStop(t, runner)
				assert.True(t, isStopped(child))
			}
			suspend()
			c.press("fg\n")
			c.awaitForeground(child)

			suspend()
			c.press("bg\n")
			eventually(t, "the child to run", func() bool { return !isStopped(child) })
			c.press("echo $((6*7))-from-the-shell\n")
			c.expect(`(?s)42-from-the-shell.*ready>`)
			c.press("fg\n")
			c.awaitForeground(child)
			quit(t, child)
			c.expect("exit=0 foreground=true;")
		})
	}
}

func TestSuspendingKeepsEachSidesModes(t *testing.T) {
	c := openShell(t)
	c.press(`"$F" runner 1 "$F" screen` + "\n")
	child := c.process("screen")
	c.press("z")
	c.expect("ready>")
	assert.False(t, c.raw())
	c.press("fg\n")
	c.awaitForeground(child)
	c.press("k")
	c.expect("key k;")
	c.press("q")
	c.expect("exit=0 foreground=true;")
	assert.False(t, c.raw())
	assert.NotContains(t, c.shown(), "\x1b[?1049l", "a program that exits by itself keeps its screen")
}

func TestAKilledFullScreenProgramLeavesAUsableTerminal(t *testing.T) {
	c := openShell(t)
	c.press(`"$F" runner 2 "$F" screen` + "\n")
	runner := c.process("runner")
	for _, status := range []string{"137", "143"} {
		child := c.process("screen")
		require.True(t, c.raw())
		if status == "137" {
			require.NoError(t, send(child, syscall.SIGKILL))
		} else {
			require.NoError(t, send(runner, syscall.SIGUSR1))
		}
		// The CR shows that output processing is back on.
		reset := c.expect(`(?s)^(.*?)exit=` + status + " foreground=true;\r\n")
		for _, sequence := range []string{"[?1049l", "[?25h", "[?1000l", "[?2004l", "[<99u"} {
			assert.Contains(t, reset, "\x1b"+sequence)
		}
	}
	assert.False(t, c.raw())
}

func TestABackgroundRunnerLeavesTheTerminalAlone(t *testing.T) {
	c := openShell(t)
	c.press(`"$F" runner 1 "$F" line child &` + "\n")
	require.NoError(t, send(c.process("child"), syscall.SIGKILL))
	c.expect("exit=137 foreground=false;")
	assert.NotContains(t, c.shown(), "\x1b[?1049l")
}

func TestABackgroundChildThatWantsTheTerminalWaitsForFg(t *testing.T) {
	c := openShell(t)
	c.press(`"$F" runner 1 "$F" screen &` + "\n")
	awaitStop(t, c.process("runner"))
	c.press("fg\n")
	c.process("screen")
	c.press("q")
	c.expect("exit=0 foreground=true;")
	assert.False(t, c.raw())
}

func TestCtrlZWithoutAShellDoesNotStrandTheChild(t *testing.T) {
	t.Parallel()
	c := openConsole(t, self(), "runner", "1", "sh", "-c", `trap 'echo continued' CONT; echo "child=$$;"; while :; do read line; done`)
	child := c.process("child")
	c.press("\x1a")
	c.expect("continued")
	c.awaitForeground(child)
}

func TestAFailedExecGivesTheTerminalBack(t *testing.T) {
	c := openShell(t)
	program := writeProgram(t, t.TempDir()+"/bad", "#!/absent\n", 0o700)
	c.press(`"$F" runner 1 ` + display.ShellWord(program) + "\n")
	c.expect("failed foreground=true;")
}

func TestWithoutATerminalTheChildGetsOurStreams(t *testing.T) {
	command := logged(t, self(), "runner", "1", self(), "line", "child")
	runner := started(t, command)
	announced(t, command.Log, "child")
	runner.Signal(syscall.SIGTERM)
	output := runner.Wait().Output
	assert.Contains(t, output, "exit=143")
	assert.NotContains(t, output, "1049")
}

// The child is no Go program: one that catches TERM can be stopped by its next read
// before its handler is through, under any shell.
func TestKillingASuspendedJobEndsTheChild(t *testing.T) {
	c := openShell(t)
	c.press(`"$F" runner 1 sh -c 'stty raw -echo; echo "screen=$$;"; kill -STOP $$; read -r line'` + "\n")
	c.process("screen")
	c.expect("ready>")
	c.press("kill %1; kill -CONT %1\n")
	c.expect("exit=143 foreground=false;")
	assert.False(t, c.raw())
}
