package launch

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func sleepers(t testing.TB, count int) []proto.Process {
	var processes []proto.Process
	for range count {
		processes = append(processes, sleeper(t))
	}
	return processes
}

func descriptors(t *testing.T) int {
	open, err := numbersIn(descriptorDir)
	require.NoError(t, err)
	return len(open)
}

func TestAZombieAndAReusedPidAreGoneButAStoppedProcessIsNot(t *testing.T) {
	var v ProcessWatcher
	defer v.Close()
	dead, stopped := sleeper(t), sleeper(t)
	earlier := proto.Process{PID: stopped.PID, Start: stopped.Start + "0"}
	watched := []proto.Process{dead, stopped, earlier, dead}
	assert.Equal(t, map[proto.Process]bool{earlier: true}, v.Gone(watched))

	require.NoError(t, send(stopped, syscall.SIGSTOP))
	killAndAwait(t, dead)
	for range 2 {
		assert.Equal(t, map[proto.Process]bool{earlier: true, dead: true}, v.Gone(watched))
	}
}

func TestHandlesAreBoundedAndGivenBack(t *testing.T) {
	var v ProcessWatcher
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
	b.Run("watcher", func(b *testing.B) {
		var v ProcessWatcher
		defer v.Close()
		for b.Loop() {
			v.Gone(watched)
		}
	})
}
