package launch

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func awaitKnown(t *testing.T, child *Child, p proto.Process) {
	eventually(t, "the walk", func() bool {
		child.tree.mu.Lock()
		defer child.tree.mu.Unlock()
		return child.tree.members[p.PID] != nil
	})
}

func quit(t *testing.T, p proto.Process) {
	require.NoError(t, send(p, syscall.SIGUSR1))
	awaitExit(t, p)
}

func TestStopEndsTheFamilyAndNobodyElse(t *testing.T) {
	const grace = 100 * time.Millisecond
	for name, stop := range map[string]func(*Child){
		"child":  func(c *Child) { c.Stop(grace, nil) },
		"leader": func(c *Child) { Stop(c.Process(), grace, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bystander, _ := startLine(t, "bystander")
			child, line := startLine(t, "top", "middle", "setsid", "stubborn")
			begun := time.Now()
			stop(child)
			assert.GreaterOrEqual(t, time.Since(begun), grace)
			for role, process := range line {
				assert.False(t, Alive(process), role)
			}
			assert.Equal(t, int(syscall.SIGTERM), child.Wait().Signal)
			assert.True(t, Alive(bystander.Process()))
		})
	}
}

func TestStopContinuesAStoppedChild(t *testing.T) {
	child, _ := startLine(t, "top")
	child.Signal(syscall.SIGSTOP)
	awaitStop(t, child.Process())
	child.Stop(timeout, nil)
	assert.Equal(t, 143, child.Wait().Status)
}

func TestStopLetsCleanupFinish(t *testing.T) {
	t.Parallel()
	command := logged(t, "sh", "-c", `trap 'sleep 0.2 && echo saved; exit' TERM; "$0" line worker & wait`, self())
	child := started(t, command)
	announced(t, command.Log, "worker")
	child.Stop(forever, nil)
	assert.Contains(t, child.Wait().Output, "saved")
}

func TestStopEndsWhatADyingProcessStarts(t *testing.T) {
	t.Parallel()
	command := logged(t, "sh", "-c", `trap 'sleep 60 & exit' TERM; "$0" line worker & wait`, self())
	child := started(t, command)
	announced(t, command.Log, "worker")
	child.Stop(time.Second, nil)
	table, err := processTable(func(int) bool { return true })
	require.NoError(t, err)
	for _, row := range table {
		assert.False(t, row.group == child.Process().PID && !row.zombie, "%s is left", row.name)
	}
}

func TestSweepFindsAnOrphanInTheGroup(t *testing.T) {
	t.Parallel()
	command := logged(t, "sh", "-c", `"$0" line stubborn &`, self())
	child := started(t, command)
	assert.Zero(t, child.Wait().Status)
	orphan := announced(t, command.Log, "stubborn")
	child.Stop(0, nil)
	assert.False(t, Alive(orphan))
	child.Stop(forever, nil)
}

func TestSweepFindsAnOrphanThatLeftTheGroup(t *testing.T) {
	t.Parallel()
	child, line := startLine(t, "top", "setsid")
	awaitKnown(t, child, line["setsid"])
	quit(t, line["top"])
	child.Wait()
	require.True(t, Alive(line["setsid"]))
	child.Stop(forever, nil)
	assert.False(t, Alive(line["setsid"]))
}

func TestStopSparesAProcessAndAllBeneathIt(t *testing.T) {
	t.Parallel()
	child, line := startLine(t, "top", "broker", "middle", "setsid")
	awaitKnown(t, child, line["setsid"])
	quit(t, line["middle"])
	child.Stop(forever, func(p proto.Process) bool { return p == line["broker"] })
	assert.False(t, Alive(line["top"]))
	assert.True(t, Alive(line["broker"]), "although it is in the group")
	assert.True(t, Alive(line["setsid"]), "although it is an orphan")
}

func TestAReusedPidIsNotSignalled(t *testing.T) {
	child, line := startLine(t, "top", "bottom")
	earlier := proto.Process{PID: child.Process().PID, Start: "earlier"}
	Stop(earlier, 0, nil)
	assert.Error(t, send(earlier, syscall.SIGKILL))
	f := newProcessTree(earlier)
	f.leaderReaped()
	f.signalGroup(syscall.SIGKILL)
	assert.False(t, f.stop(0, nil))
	assert.True(t, Alive(line["bottom"]))
	quit(t, line["top"])
	assert.Zero(t, child.Wait().Status)
}

func TestAGroupIsForgottenOnceItsIdMayHaveBeenReused(t *testing.T) {
	leader := processInfo{Process: proto.Process{PID: 10, Start: "a"}, parent: 2, group: 10}
	orphan := processInfo{Process: proto.Process{PID: 11, Start: "b"}, parent: 1, group: 10}
	sibling := processInfo{Process: proto.Process{PID: 12, Start: "c"}, parent: 1, group: 10}
	now := time.Now()
	known := func() *processTree {
		f := newProcessTree(leader.Process)
		f.update([]processInfo{leader}, now)
		return f
	}
	assert.Empty(t, known().update([]processInfo{orphan}, now.Add(time.Hour)))

	f := known()
	assert.Len(t, f.update([]processInfo{orphan}, now), 1)
	assert.Len(t, f.update([]processInfo{orphan, sibling}, now.Add(time.Hour)), 2, "a known member has kept the id")
}

func TestSignalReachesTheGroupOnly(t *testing.T) {
	child, line := startLine(t, "top", "stubborn", "middle", "setsid")
	child.Signal(syscall.SIGTERM)
	assert.Equal(t, 143, child.Wait().Status)
	awaitExit(t, line["middle"])
	child.Signal(syscall.SIGKILL)
	awaitExit(t, line["stubborn"])
	assert.True(t, Alive(line["setsid"]))
}

func TestStopDoesNotWaitForAZombie(t *testing.T) {
	leader := sleeper(t)
	Stop(leader, forever, nil)
	found, err := inspect(leader.PID)
	require.NoError(t, err)
	assert.True(t, found.zombie)
}
