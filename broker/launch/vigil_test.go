package launch

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

// sleepers starts processes that stay zombies, once killed, until the test ends.
func sleepers(t testing.TB, count int) []proto.Process {
	var processes []proto.Process
	for range count {
		command := exec.Command("sleep", "600")
		require.NoError(t, command.Start())
		t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
		process, err := Identify(command.Process.Pid)
		require.NoError(t, err)
		processes = append(processes, process)
	}
	return processes
}

func killAndAwait(t *testing.T, process proto.Process) {
	require.NoError(t, syscall.Kill(process.PID, syscall.SIGKILL))
	awaitExit(t, process)
}

func descriptors(t *testing.T) int {
	open, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	return len(open)
}

func TestAZombieAndAReusedPidAreGoneButAStoppedProcessIsNot(t *testing.T) {
	var v Vigil
	defer v.Close()
	started := sleepers(t, 2)
	dead, stopped := started[0], started[1]
	earlier := proto.Process{PID: stopped.PID, Start: stopped.Start + "0"}
	watched := []proto.Process{dead, stopped, earlier, dead}
	assert.Equal(t, map[proto.Process]bool{earlier: true}, v.Gone(watched))

	require.NoError(t, syscall.Kill(stopped.PID, syscall.SIGSTOP))
	killAndAwait(t, dead)
	for range 2 {
		assert.Equal(t, map[proto.Process]bool{earlier: true, dead: true}, v.Gone(watched))
	}
}

func TestHandlesAreBoundedAndGivenBack(t *testing.T) {
	var v Vigil
	watched := sleepers(t, maxHandles+2)
	first, last := watched[0], watched[len(watched)-1]
	before := descriptors(t)
	assert.Empty(t, v.Gone(watched))
	assert.LessOrEqual(t, descriptors(t), before+maxHandles)

	killAndAwait(t, first)
	killAndAwait(t, last)
	assert.Equal(t, map[proto.Process]bool{first: true, last: true}, v.Gone(watched))
	assert.Empty(t, v.Gone(watched[1:2]))
	assert.LessOrEqual(t, descriptors(t), before+1)
	v.Close()
	assert.LessOrEqual(t, descriptors(t), before)
}

// BenchmarkGone has a lookup of each of its 50 processes as its baseline.
func BenchmarkGone(b *testing.B) {
	watched := sleepers(b, 50)
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			for _, process := range watched {
				Alive(process)
			}
		}
	})
	b.Run("vigil", func(b *testing.B) {
		var v Vigil
		defer v.Close()
		for b.Loop() {
			v.Gone(watched)
		}
	})
}
