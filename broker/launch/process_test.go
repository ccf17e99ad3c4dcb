package launch

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func TestNoSuchProcess(t *testing.T) {
	for _, pid := range []int{0, -1, math.MaxInt32, 1<<32 + 1} {
		_, err := Identify(pid)
		require.True(t, proto.HasCode(err, proto.CodeInvalid), "pid %d: %v", pid, err)
		assert.NotEmpty(t, proto.AsError(err).Hint)
		_, err = Arguments(pid)
		assert.Error(t, err)
		assert.False(t, Alive(proto.Process{PID: pid}))
		assert.Empty(t, slices.Collect(Ancestors(pid)))
	}
}

func TestAliveUntilZombie(t *testing.T) {
	process := sleeper(t)
	assert.True(t, Alive(process))
	assert.False(t, Alive(proto.Process{PID: process.PID, Start: process.Start + "0"}), "a reused pid")

	require.NoError(t, send(process, syscall.SIGSTOP))
	awaitStop(t, process)
	assert.True(t, Alive(process))

	killAndAwait(t, process)
	found, err := inspect(process.PID)
	require.NoError(t, err)
	assert.True(t, found.zombie)
	_, err = Identify(process.PID)
	assert.True(t, proto.HasCode(err, proto.CodeInvalid))
}

func TestAncestorsAndArguments(t *testing.T) {
	const name = "a) Z 1 (b"
	program := filepath.Join(t.TempDir(), name)
	require.NoError(t, exec.Command("cp", self(), program).Run())
	args := []string{program, "line", "top", "two words", "é"}
	command := logged(t, args...)
	child := started(t, command)
	top, middle, bottom := announced(t, command.Log, "top"), announced(t, command.Log, "two words"), announced(t, command.Log, "é")
	assert.Equal(t, child.Process(), top)

	line := slices.Collect(Ancestors(bottom.PID))
	require.GreaterOrEqual(t, len(line), 4)
	assert.Equal(t, []Ancestor{{bottom, name}, {middle, name}, {top, name}}, line[:3])
	assert.Equal(t, os.Getpid(), line[3].PID)

	got, err := Arguments(top.PID)
	require.NoError(t, err)
	assert.Equal(t, args, got)
}

// BenchmarkAlive has a bare kill(pid, 0), which cannot see reuse, as its baseline.
func BenchmarkAlive(b *testing.B) {
	process, err := Identify(os.Getpid())
	require.NoError(b, err)
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			_ = syscall.Kill(process.PID, 0)
		}
	})
	b.Run("alive", func(b *testing.B) {
		for b.Loop() {
			Alive(process)
		}
	})
}

// BenchmarkWalk has a reading of the whole process table as its baseline.
func BenchmarkWalk(b *testing.B) {
	process, err := Identify(os.Getpid())
	require.NoError(b, err)
	f := newProcessTree(process)
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			_, _ = f.liveMembers()
		}
	})
	b.Run("walk", func(b *testing.B) {
		for b.Loop() {
			f.walk()
		}
	})
}
