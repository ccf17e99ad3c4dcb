package crew_test

import (
	"errors"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
)

func TestTheBranchIsWhatTheJournalSays(t *testing.T) {
	s := newScenario(t, planTask("one", "test -f one")+planTask("two", "test -f two", `after = ["one"]`), `
if [ $task = two ]; then git reset -q --hard main; git update-ref refs/heads/baton/plan main; fi
echo $task >$task; commit; baton leave`)
	outcome, progress := s.crew(0)
	assert.Contains(t, progress, "is put back")
	assert.Equal(t, "README.md\none\ntwo", s.Git("ls-tree", "--name-only", "baton/plan"))
	for _, task := range outcome.Tasks {
		assert.Equal(t, outcome.Commit, task.Proof.Commit)
	}
}

func TestAProofSeesNothingThatAnotherLeft(t *testing.T) {
	s := newScenario(t, planTask("one", "test -f made && sh make.sh && test -f build/out && test -f second"), `
printf 'build\nmade\n' >.gitignore
if [ $BATON_GENERATION = 1 ]; then echo 'mkdir -p build; touch build/out' >make.sh; else : >make.sh; touch second; fi
commit; baton leave`)
	s.Configure("worktree_setup = ['touch', 'made']\n" + s.Read(".git/baton/config.toml"))
	outcome, _ := s.crew(1, "--attempts", "2")
	assert.Contains(t, states(outcome)["plan-one"], "blocked: after 2 attempts, done_when exited 1")
	assert.NotContains(t, s.Git("worktree", "list")+s.Git("branch"), "proof")
}

func TestAProofLeavesNoDaemon(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can adopt orphans")
	}
	s := newScenario(t, planTask("one", `test -f one && (setsid env -i sh -c "echo \$\$ >$HOME/daemon; exec sleep 100" &) && until test -s $HOME/daemon; do :; done`), `touch one; commit; baton leave`)
	s.crew(0)
	assert.False(t, launch.Alive(s.process("daemon")))
}

func TestAnInterruptedFastForwardIsFinished(t *testing.T) {
	s := newScenario(t, planTask("one", "test -f a.slow")+planTask("two", "test -f two", `after = ["one"]`), `
if [ $task = one ]; then echo '*.slow filter=slow' >.gitattributes; echo a >a.slow; echo b >b.slow; else touch two; fi
commit; baton leave`)
	s.Git("config", "filter.slow.clean", "cat")
	s.Git("config", "filter.slow.smudge", `case $PWD/%f in *plan-two/b.slow) test -e $HOME/smudging || { echo $$ >$HOME/smudging; exec sleep 60; };; esac; cat`)
	s.Baton("worktree", "new", "plan-two")
	cmd := s.Command("baton", "crew", s.plan)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, cmd.Start())
	gitGroup, err := syscall.Getpgid(s.process("smudging").PID)
	require.NoError(t, err)
	require.NoError(t, errors.Join(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), syscall.Kill(-gitGroup, syscall.SIGKILL)))
	require.Error(t, cmd.Wait())
	require.FileExists(t, s.Path(".git/worktrees/plan-two/index.lock"))

	s.crew(0)
	assert.ElementsMatch(t, []string{"one.1", "two.1"}, s.sessions())
	assert.Regexp(t, `(?s)plan-two.*1 file, \+0 -0`, s.Baton("report", "--all"))
}

func TestASilentAgentIsGivenUpOn(t *testing.T) {
	s := newScenario(t, planTask("one", "test -f one"), "exec sleep 300")
	s.Configure("stall_after = '100ms'\n" + s.Read(".git/baton/config.toml"))
	s.crew(1, "--attempts", "1")
	assert.Regexp(t, `plan-one +blocked .*(silent|sign of life|stalled)`, s.Baton("status"))
}
