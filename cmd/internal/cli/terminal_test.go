package cli_test

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// terminal is an interactive shell on a real pty.
type terminal struct {
	t      *testing.T
	master *os.File

	mu     sync.Mutex
	screen []byte
	seen   int
}

// openTerminal starts a shell in a repository, where agent.sh holds the given script.
func openTerminal(t *testing.T, script string) (*batontest.Repo, *terminal) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Configure(`turn_grace = "1m"`)
	repo.Write("agent.sh", "#!/bin/sh\n"+script)
	repo = repo.With("TERM=xterm", "PS1=", "NOTE="+repo.In(repo.Home).Write("note.md", plainNote))
	shell := repo.Command("sh", "-i")
	master, err := pty.Start(shell)
	require.NoError(t, err)
	process, err := launch.Identify(shell.Process.Pid)
	require.NoError(t, err)
	tty := &terminal{t: t, master: master}
	go func() { _, _ = io.Copy(tty, master) }()
	t.Cleanup(func() {
		launch.Stop(process, 0, nil)
		_ = shell.Wait()
		master.Close()
	})
	return repo, tty
}

func (tty *terminal) Write(output []byte) (int, error) {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	tty.screen = append(tty.screen, output...)
	return len(output), nil
}

func (tty *terminal) press(keys string) {
	_, err := io.WriteString(tty.master, keys)
	require.NoError(tty.t, err)
}

// expect waits for a pattern after the last one, and returns its last group.
func (tty *terminal) expect(pattern string) string {
	tty.t.Helper()
	expression := regexp.MustCompile(pattern)
	var unseen, group string
	found := batontest.Eventually(func() bool {
		tty.mu.Lock()
		defer tty.mu.Unlock()
		unseen = string(tty.screen[tty.seen:])
		match := expression.FindStringSubmatchIndex(unseen)
		if match != nil {
			tty.seen, group = tty.seen+match[1], unseen[match[len(match)-2]:match[len(match)-1]]
		}
		return match != nil
	})
	require.True(tty.t, found, "no %q in %q", pattern, unseen)
	return group
}

func (tty *terminal) expectPID(label string) int {
	tty.t.Helper()
	pid, err := strconv.Atoi(tty.expect(label + `=(\d+)\s`))
	require.NoError(tty.t, err)
	return pid
}

// linger waits in short steps, between which a shell runs its traps.
const linger = "for i in $(seq 1200); do sleep 0.05; done"

const runAgent = "baton run a -- ./agent.sh; echo status=$?\n"

func TestRunStartsTheSuccessorInTheSameTerminal(t *testing.T) {
	repo, tty := openTerminal(t, `
[ "$BATON_GENERATION" = 1 ] && { stty -echo; baton handover "$NOTE"; exec sleep 100; }
baton accept 'going on' && echo "generation $BATON_GENERATION listens"
read -r line
echo "heard $line"
exit 7`)
	repo.Configure(`turn_grace = "100ms"`)
	tty.press(runAgent)
	tty.expect("generation 2 listens")
	tty.press("hello\n")
	tty.expect(`hello\s+heard hello`)
	tty.expect("status=7")
	assert.Equal(t, 2, repo.Agent("a").Generation, "a crash in a terminal is not restarted")
}

func TestCtrlCEndsRunWithNoSuccessor(t *testing.T) {
	repo, tty := openTerminal(t, "echo listening; exec cat")
	tty.press(runAgent)
	tty.expect("listening")
	tty.press("\x03")
	tty.expect("status=130")
	agent := repo.Agent("a")
	assert.Equal(t, proto.EndQuit, agent.End)
	assert.Equal(t, 1, agent.Generation)
}

func TestCtrlCReachesOnlyTheSession(t *testing.T) {
	repo, tty := openTerminal(t, `
[ "$BATON_GENERATION" = 1 ] || { echo 'the successor is here'; exit; }
trap 'baton handover "$NOTE"; exit' INT
echo listening; `+linger)
	tty.press(runAgent)
	tty.expect("listening")
	tty.press("\x03")
	tty.expect("the successor is here")
	tty.expect("status=0")
	assert.Equal(t, 2, repo.Agent("a").Generation)
}

func TestCtrlZSuspendsRunAndFgResumesIt(t *testing.T) {
	repo, tty := openTerminal(t, `echo listening; read -r line; echo "heard $line"`)
	tty.press("baton run a -- ./agent.sh\n")
	tty.expect("listening")
	tty.press("\x1a")
	tty.expect("Stopped")
	assert.Equal(t, proto.AgentActive, repo.Agent("a").State, "a suspended session is not dead")
	tty.press("fg; echo status=$?\n")
	tty.expect(`agent\.sh`)
	tty.press("hello\n")
	tty.expect("heard hello")
	tty.expect("status=0")
}

func TestRunRestoresTheTerminalAfterAKilledFullScreenProgram(t *testing.T) {
	repo, tty := openTerminal(t, `stty raw -echo; printf '\033[?1049h\033[?25l'; echo "pid=$$"; exec sleep 100`)
	tty.press("stty -g >before; baton run a -- ./agent.sh; s=$?; stty -g >after; echo status=$s\n")
	require.NoError(t, syscall.Kill(tty.expectPID("pid"), syscall.SIGKILL))
	reset := tty.expect(`(?s)(.*)status=137`)
	assert.Contains(t, reset, "\x1b[?1049l")
	assert.Contains(t, reset, "\x1b[?25h")
	assert.NotEmpty(t, repo.Read("before"))
	assert.Equal(t, repo.Read("before"), repo.Read("after"))
}

func TestRunForwardsTermAndStartsNothingMore(t *testing.T) {
	repo, tty := openTerminal(t, `trap 'baton handover "$NOTE"; exit 3' TERM; echo "run=$PPID"; `+linger)
	tty.press(runAgent)
	require.NoError(t, syscall.Kill(tty.expectPID("run"), syscall.SIGTERM))
	tty.expect("status=3")
	agent := repo.Agent("a")
	assert.Equal(t, proto.AgentParked, agent.State)
	assert.Equal(t, 1, agent.Generation)
}

func TestRunWaitsForAnOnDemandSuccessorUntilCtrlC(t *testing.T) {
	repo, tty := openTerminal(t, `
[ "$BATON_GENERATION" = 1 ] || { baton accept 'I am needed'; baton inbox --ack; }
baton handover "$NOTE" --on-demand`)
	tty.press("baton run a -- ./agent.sh; echo status=$?\n")
	tty.expect("baton: a is parked")
	repo.Baton("send", "a", "--request", "wake up")
	tty.expect("wake up")
	tty.expect("baton: a is parked")
	tty.press("\x03")
	repo.Await("the end of baton run", func() bool { return repo.Status().Handovers[0].When == proto.WhenLater })
	assert.Equal(t, 2, repo.Agent("a").Generation)
}

func TestMailTypesNoKeys(t *testing.T) {
	repo, tty := openTerminal(t, `echo listening; read -r line; echo "heard [$line]"`)
	tty.press(runAgent)
	tty.expect("listening")
	tty.press("half a")
	tty.expect("half a")
	repo.Baton("send", "a", "--request", "stop")
	tty.press(" line\n")
	tty.expect(`^ line\s+heard \[half a line\]`)
}

func TestColourNeedsATerminalAndNoNoColor(t *testing.T) {
	repo, tty := openTerminal(t, "")
	repo.Join("a")
	assert.NotContains(t, repo.Baton("status"), "\x1b")
	tty.press("baton status; NO_COLOR=1 baton status\n")
	tty.expect("\x1b\\[1mAGENT")
	tty.expect("\nAGENT")
}

func TestRunGivesAClientsSuccessorItsFlagsInTheWorktreesRoot(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	note := repo.In(repo.Home).Write("note.md", plainNote)
	repo.Write("sub/claude", `#!/bin/sh
echo "$BATON_GENERATION in $(basename "$PWD"): $*"
[ "$BATON_GENERATION" = 2 ] || baton handover `+display.ShellWord(note))
	repo.Baton("init", "--client", "claude")
	output := repo.In("sub").Baton("run", "a", "--", "./claude", "--resume", "abc", "--model", "opus", "fix it")
	assert.Contains(t, output, "1 in sub: --resume abc --model opus fix it\n")
	assert.Regexp(t, `(?s)2 in repo: .*brief.* --model opus\n`, output)
	assert.Equal(t, 1, strings.Count(output, "--resume"))
}
