package crew_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/cmd/internal/crew"
	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

// preamble begins every scripted agent. Each session leaves a mark in HOME.
const preamble = `#!/bin/sh
set -eu
task=${BATON_AGENT#*-}
commit() { git add -A; git commit -qm "Work on $task"; }
await() { for _ in $(seq 1200); do "$@" 2>/dev/null && return; sleep 0.1; done; exit 1; }
if grep -q 'baton accept' "$BATON_BRIEF"; then baton accept "Going on with $task"; fi
echo $$ >"$HOME/$task.$BATON_GENERATION"
`

type scenario struct {
	*batontest.Repo
	t    *testing.T
	plan string
}

func newScenario(t *testing.T, plan, agent string) scenario {
	t.Parallel()
	r := batontest.NewRepo(t)
	script := r.Write(filepath.Join(r.Home, "agent.sh"), preamble+agent+"\n")
	r.Configure(fmt.Sprintf("backoff = '10ms'\ndefault_launcher = 'script'\n[launcher.script]\ncommand = [%q]\n", script))
	return scenario{r, t, r.Write(filepath.Join(r.Home, "plan.toml"), plan)}
}

// crew runs the plan, which must end with the given status, and returns its outcome and progress.
func (s scenario) crew(status int, flags ...string) (crew.Outcome, string) {
	s.t.Helper()
	result := s.Run(append([]string{"crew", s.plan, "--json"}, flags...)...)
	require.Equal(s.t, status, result.Code, "%s%s", result.Stderr, result.Stdout)
	var outcome crew.Outcome
	require.NoError(s.t, json.Unmarshal([]byte(result.Stdout), &outcome))
	assert.Equal(s.t, status == 0, outcome.Done)
	return outcome, result.Stderr
}

func (s scenario) background(flags ...string) (*exec.Cmd, *bytes.Buffer) {
	var out bytes.Buffer
	cmd := s.Command("baton", append([]string{"crew", s.plan}, flags...)...)
	cmd.Stdout, cmd.Stderr = &out, &out
	require.NoError(s.t, cmd.Start())
	return cmd, &out
}

func (s scenario) mark(name string) string { return filepath.Join(s.Home, name) }

// process waits for a mark that holds a pid.
func (s scenario) process(mark string) proto.Process {
	s.t.Helper()
	s.Await(mark, func() bool { return strings.HasSuffix(s.Read(s.mark(mark)), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(s.Read(s.mark(mark))))
	require.NoError(s.t, err)
	process, _ := launch.Identify(pid)
	return process
}

func (s scenario) sessions() []string {
	marks, err := filepath.Glob(s.mark("*.[0-9]"))
	require.NoError(s.t, err)
	for i := range marks {
		marks[i] = filepath.Base(marks[i])
	}
	return marks
}

func states(outcome crew.Outcome) map[proto.TaskID]string {
	states := map[proto.TaskID]string{}
	for _, task := range outcome.Tasks {
		states[task.ID] = strings.TrimSuffix(string(task.State)+": "+task.Reason, ": ")
	}
	return states
}

func planTask(id, doneWhen string, more ...string) string {
	return fmt.Sprintf("[[task]]\nid = %q\ngoal = \"Do %[1]s\"\ndone_when = %q\n%s\n", id, doneWhen, strings.Join(more, "\n"))
}

func newDiamond(t *testing.T) scenario {
	plan, err := os.ReadFile("testdata/diamond.toml")
	require.NoError(t, err)
	agent, err := os.ReadFile("testdata/diamond.sh")
	require.NoError(t, err)
	return newScenario(t, string(plan), string(agent))
}

// requireDiamond checks the files, the proofs and the sessions that it took to get them.
func (s scenario) requireDiamond(outcome crew.Outcome) {
	s.t.Helper()
	want := map[string]string{
		"README.md": "# Scratch", "roll": "left\nright", "books/ledger": "book1\nbook2\nbook3",
		"crash/half": "uncommitted", "relay/half": "uncommitted", "liar/half": "nearly", "top/out": "top",
	}
	sessions := []string{"top.1", "crash.2", "relay.2", "liar.2", "right.2"}
	for _, id := range strings.Fields("book1 book2 book3 crash left liar plain relay right root slow") {
		want[id+"/out"] = id
		want["top/seen"] = strings.TrimSpace(want["top/seen"] + "\n./" + id + "/out")
		sessions = append(sessions, id+".1")
	}
	files := map[string]string{}
	for _, path := range strings.Fields(s.Git("ls-tree", "-r", "--name-only", "baton/plan")) {
		files[path] = s.Git("show", "baton/plan:"+path)
	}
	assert.Equal(s.t, want, files)
	if !assert.ElementsMatch(s.t, sessions, s.sessions()) {
		s.t.Log(s.Baton("log"))
	}
	require.Len(s.t, outcome.Tasks, 12)
	tip := proto.CommitID(s.Git("rev-parse", "baton/plan"))
	for _, task := range outcome.Tasks {
		assert.True(s.t, task.State == proto.TaskDone && task.Proven() && task.Proof.Commit == tip, "%+v", task)
	}
	assert.Equal(s.t, "12", s.Git("rev-list", "--count", "--first-parent", "main..baton/plan"))
	assert.Empty(s.t, s.Status().Claims)
}

func TestDiamond(t *testing.T) {
	s := newDiamond(t)
	s.Write("README.md", "The user is editing this.\n")
	head, dirt := s.Git("rev-parse", "HEAD"), s.Git("status", "--porcelain", "--branch")

	outcome, progress := s.crew(0, "--launcher", "script", "--jobs", "3")
	s.requireDiamond(outcome)
	assert.Contains(t, progress, "plan-liar  failed: done_when exited 7")
	assert.Contains(t, progress, "plan-right  failed: the work conflicts with baton/plan in roll")
	assert.Equal(t, 2, strings.Count(progress, "  failed: "), progress)
	assert.NotContains(t, progress, "warning")
	assert.FileExists(t, s.mark("done-was-refused"))
	assert.Equal(t, head, s.Git("rev-parse", "HEAD"))
	assert.Equal(t, dirt, s.Git("status", "--porcelain", "--branch"))
	assert.Regexp(t, `plan-top +done`, s.Baton("status", "--all"))
	assert.Regexp(t, `(?m)^plan-liar .*  Claim success too soon$`, s.Baton("status"))
	assert.Regexp(t, `plan-top +done`, s.Baton("report"))

	again, progress := s.crew(0)
	assert.Equal(t, outcome, again)
	assert.Equal(t, 12, strings.Count(progress, "\n"), "nothing is redone:\n%s", progress)
}

func TestDiamondKilledHalfway(t *testing.T) {
	s := newDiamond(t)
	gate := s.Write(s.mark("gate"), "")
	first, _ := s.background()
	s.process("slow.1")
	broker, err := launch.Identify(s.Status().Broker.PID)
	require.NoError(t, err)
	require.NoError(t, first.Process.Kill())
	require.NoError(t, syscall.Kill(broker.PID, syscall.SIGKILL))
	require.Error(t, first.Wait())
	s.Await("the broker's death", func() bool { return !launch.Alive(broker) })
	require.NoError(t, os.Remove(gate))

	outcome, _ := s.crew(0)
	s.requireDiamond(outcome)
}

func TestWhatFallsShortIsBlockedAndTheRestGoOn(t *testing.T) {
	s := newScenario(t, planTask("idle", "true")+planTask("messy", "test -f messy")+planTask("stuck", "false")+planTask("wrong", "false")+
		planTask("next", "test -f next", `after = ["idle"]`)+planTask("fine", "test -f fine")+planTask("later", "test -f later"), `
case $task in
idle) if [ "$BATON_GENERATION" -lt 3 ]; then exit; fi ;;
messy) touch messy; exit ;;
stuck) baton task block --why "no password"; exit ;;
wrong) baton task refuse --why "a bad idea"; baton leave; exit ;;
later) touch later; commit; printf '## Next step\nAsk which licence file to add, then add it.\n' | baton handover - --later; exit ;;
esac
touch "$task"; commit`)
	outcome, progress := s.crew(1, "--attempts", "2")
	got := states(outcome)
	assert.Contains(t, got["plan-later"], "blocked: its agent is parked")
	delete(got, "plan-later")
	assert.Equal(t, map[proto.TaskID]string{
		"plan-idle":  "blocked: after 2 attempts, no change was committed",
		"plan-messy": "blocked: after 2 attempts, there is uncommitted work in messy",
		"plan-stuck": "blocked: no password",
		"plan-wrong": "refused: a bad idea",
		"plan-next":  "open",
		"plan-fine":  "done",
	}, got)
	assert.Contains(t, progress, "plan-idle  warning: done_when passes before any work")
	assert.Equal(t, "README.md\nfine", s.Git("ls-tree", "--name-only", "baton/plan"))

	sessions := s.sessions()
	result := s.Run("crew", s.plan)
	assert.Equal(t, 1, result.Code)
	assert.Regexp(t, `plan-next +open +waits for plan-idle`, result.Stdout)
	assert.Equal(t, sessions, s.sessions(), "what is blocked stays so")

	s.Baton("task", "reopen", "idle")
	outcome, _ = s.crew(1)
	assert.Equal(t, "done", states(outcome)["plan-next"])
}

func TestTheMergeAndTheFinalBranchAreProvenToo(t *testing.T) {
	s := newScenario(t, planTask("old", "test -f old -a ! -f new")+planTask("new", "test -f new -a ! -f old"), `
case $task.$BATON_GENERATION in
old.1) await test -e "$HOME/new.1" ;;
new.1) await git cat-file -e baton/plan:old ;;
new.2) grep "exited 1 once merged" "$BATON_BRIEF"; git merge baton/plan; git rm old ;;
esac
touch "$task"; commit`)
	outcome, _ := s.crew(1)
	assert.Equal(t, map[proto.TaskID]string{
		"plan-old": "blocked: its work is merged, but done_when exited 1 on the final baton/plan",
		"plan-new": "done",
	}, states(outcome))

	s.Write(s.plan, planTask("old", "test ! -f old")+planTask("new", "test -f new -a ! -f old"))
	s.crew(0)
	assert.ElementsMatch(t, []string{"old.1", "new.1", "new.2"}, s.sessions(), "a corrected proof needs no agent")

	s.Write(s.plan, planTask("new", "test -f new"))
	s.Git("branch", "-D", "baton/plan")
	_, progress := s.crew(0)
	assert.Contains(t, progress, "plan-new  warning: baton/plan no longer has its work")
	assert.Equal(t, "README.md\nnew", s.Git("ls-tree", "--name-only", "baton/plan"))
}

func TestInterruptStopsAgentsAndKeepsTheirWork(t *testing.T) {
	s := newScenario(t, planTask("a", "test -f half"), `
if [ "$BATON_GENERATION" = 1 ]; then touch half; echo $$ >"$HOME/busy"; await false; fi
test -f half; commit`)
	first, out := s.background()
	agent := s.process("busy")

	second := s.Run("crew", s.plan)
	assert.Equal(t, 3, second.Code)
	assert.Contains(t, second.Stderr, "another crew is running the plan plan")
	require.True(t, launch.Alive(agent))

	require.NoError(t, first.Process.Signal(os.Interrupt))
	require.EqualError(t, first.Wait(), "exit status 1")
	assert.Contains(t, out.String(), "the crew was interrupted")
	assert.False(t, launch.Alive(agent))

	outcome, _ := s.crew(0)
	assert.Zero(t, outcome.Tasks[0].Failures)
}

func TestProgressOnATerminal(t *testing.T) {
	s := newScenario(t, planTask("a", "test -f a"), "touch a; commit")
	cmd := s.Command("baton", "crew", s.plan)
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer terminal.Close()
	screen, _ := io.ReadAll(terminal) // Linux ends it with an error.
	require.NoError(t, cmd.Wait(), "%s", screen)
	assert.Regexp(t, `(?s)0/1 done \| a proving.*1/1 done\r\x1b\[K\r\nTASK.*Every proof passes on baton/plan`, string(screen))
}

func TestTimeLimits(t *testing.T) {
	s := newScenario(t, planTask("a", `test -f a && { trap 'exit 0' TERM; sleep 300 & echo $! >"$HOME/pid"; mv "$HOME/pid" "$HOME/sleeper"; wait; }`), "echo $$ >a; commit")
	first, _ := s.background()
	orphan := s.process("sleeper")
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	require.True(t, launch.Alive(orphan))

	outcome, _ := s.crew(1, "--proof-limit", "200ms", "--attempts", "1")
	assert.Contains(t, outcome.Tasks[0].Reason, "done_when ran out of time")
	assert.False(t, launch.Alive(orphan), "a killed crew's proof is ended by the next")
	assert.False(t, launch.Alive(s.process("sleeper")))

	s.Baton("task", "reopen", "a")
	result := s.Run("crew", s.plan, "--time-limit", "1s")
	assert.Equal(t, 5, result.Code)
	assert.Contains(t, result.Stderr, "the time limit of 1s is up")
}

func TestATaskWaitsOnlyForWhatPasses(t *testing.T) {
	s := newScenario(t, planTask("a", "test -f a", `zones = ["a"]`), "touch a; commit")
	bin := filepath.Dir(s.Write(s.mark("bin/claude"), "#!/bin/sh\n"))
	path := slices.IndexFunc(s.Env, func(variable string) bool { return strings.HasPrefix(variable, "PATH=") })
	unhooked := s.With("PATH="+bin+":"+strings.TrimPrefix(s.Env[path], "PATH=")).Run("crew", s.plan, "--launcher", "claude")
	assert.Equal(t, 3, unhooked.Code)
	assert.Contains(t, unhooked.Stderr, "baton init")

	holder := s.As(s.Join("holder"))
	holder.Baton("claim", "a", "--hard")
	s.Baton("pause")
	log := s.mark("progress")
	crew := s.Command("sh", "-c", `exec baton crew "$0" >"$1"`, s.plan, log)
	require.NoError(t, crew.Start())
	s.Await("the pause to be reported", func() bool {
		return strings.Contains(s.Read(log), "waiting: plan-a is not started: spawning is paused")
	})
	s.Baton("resume")
	s.Await("the claim to be reported", func() bool { return strings.Contains(s.Read(log), "hard-claimed by holder") })
	assert.Empty(t, s.sessions())
	holder.Baton("leave")
	require.NoError(t, crew.Wait(), s.Read(log))
}

func TestNothingStartsWhenItShouldNot(t *testing.T) {
	s := newScenario(t, planTask("a", `touch "$HOME/ran"`, `zones = ["x/"]`)+planTask("b", "true", `zones = ["x/*.go"]`)+planTask("c", "true"), "")
	assert.Equal(t, "3 tasks, to be merged onto baton/plan:\n  1. plan-a plan-c\n  2. plan-b\n", s.Baton("crew", s.plan, "--dry-run"))
	assert.Equal(t, 2, s.Run("crew", s.plan, "--launcher", "nobody").Code)
	assert.Equal(t, 2, s.Run("crew", s.plan, "--jobs", "0").Code)
	assert.Equal(t, 2, s.Run("crew", s.Write(s.mark("bad.toml"), planTask("a", ""))).Code)
	assert.Equal(t, 3, s.As(s.Join("eve", "--read-only")).Run("crew", s.plan).Code)
	assert.Contains(t, s.Input(planTask("a", "true")).Run("crew", "-", "--dry-run").Stderr, "the plan needs a name")
	assert.Contains(t, s.Input("name = 'piped'\n"+planTask("a", "true")).Baton("crew", "-", "--dry-run"), "1. piped-a")
	s.Join("plan-b", "--read-only")
	assert.Contains(t, s.Run("crew", s.plan).Stderr, "the plan needs the name plan-b")
	assert.Equal(t, "* main", s.Git("branch"))
	s.Git("switch", "-qc", "baton/plan")
	assert.Contains(t, s.Run("crew", s.plan).Stderr, "baton/plan is checked out in "+s.Root)
	assert.Empty(t, s.Status().Tasks)
	assert.NoFileExists(t, s.mark("ran"))
}

func TestZonesAreReadWhereTheWorkIs(t *testing.T) {
	s := newScenario(t, planTask("make", "test -f lib/a.go")+
		planTask("use", "test -f use", `after = ["make"]`, `zones = ["lib/a.go::Made", "lib/b.go::Unwritten", "*.md"]`), `
mkdir -p lib; printf 'package lib\nfunc Made() {}\n' >lib/a.go
baton status --json >"$HOME/status"
touch "$task"; commit`)
	_, progress := s.crew(0)
	assert.Contains(t, progress, "plan-use  warning: lib/b.go::Unwritten cannot be found in its worktree, so it holds the whole file")
	var status proto.Status
	require.NoError(t, json.Unmarshal([]byte(s.Read(s.mark("status"))), &status))
	var held []proto.Zone
	for _, claim := range status.Claims {
		held = append(held, claim.Zone)
		assert.Equal(t, "Do use", claim.Why)
	}
	assert.ElementsMatch(t, []proto.Zone{"lib/a.go::Made", "lib/b.go", "*.md"}, held)

	s.Write("src/a.go", "")
	s.Write(s.plan, planTask("a", "true", `zones = ["src"]`)+planTask("b", "true", `zones = ["**/*.go"]`)+planTask("c", "true", `zones = ["README.md"]`))
	assert.Contains(t, s.Baton("crew", s.plan, "--dry-run"), "1. plan-a plan-c\n  2. plan-b\n")
}

func TestAReopenedTaskWhoseWorkIsMerged(t *testing.T) {
	s := newScenario(t, planTask("a", "test -f a.1"), `touch "a.$BATON_GENERATION"; commit`)
	s.crew(0)
	s.Write(s.plan, planTask("a", "test -f typo"))
	s.crew(1)
	s.Write(s.plan, planTask("a", "test -e a.1"))
	s.Baton("task", "reopen", "a")
	s.crew(0)
	assert.Equal(t, []string{"a.1"}, s.sessions(), "a proof that passes again needs no agent")

	s.Write(s.plan, planTask("a", "test -f a.2"))
	s.crew(1)
	s.Baton("task", "reopen", "a")
	s.crew(0)
	assert.Equal(t, []string{"a.1", "a.2"}, s.sessions(), "one that still fails gets one")
}

func TestACrewWithoutALauncherIsNotSentToSpawn(t *testing.T) {
	s := newScenario(t, planTask("a", "false"), "")
	s.Configure("")
	result := s.Run("crew", s.plan)
	assert.Equal(t, 2, result.Code)
	assert.Contains(t, result.Stderr, "no launcher was named\nAdd one to the command, as in --launcher claude")
}

func TestACrewWarnsFirstOfAgentsThatCouldNotCommit(t *testing.T) {
	s := newScenario(t, planTask("a", "true"), "")
	warnings := func() string { return s.Run("crew", s.plan, "--launcher", "claude", "--dry-run").Stderr }
	assert.Regexp(t, "claude's agents cannot edit or commit.*baton init --unattended", warnings())
	s.Configure("unattended = true")
	assert.NotContains(t, warnings(), "cannot edit")
}
