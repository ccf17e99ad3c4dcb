package journal

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func TestAFullDisk(t *testing.T) {
	const size = 2 << 20
	opts := scratch(t)
	if err := syscall.Mount("tmpfs", opts.Dir, "tmpfs", 0, "size=2m"); err != nil {
		t.Skipf("a full disk needs a small tmpfs, and mounting one is not permitted: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(opts.Dir, syscall.MNT_DETACH)) })
	ballast := filepath.Join(opts.Dir, "ballast")
	fill := func() { require.ErrorIs(t, os.WriteFile(ballast, make([]byte, size+1), 0o600), syscall.ENOSPC) }
	free := func() { require.NoError(t, os.Remove(ballast)) }
	requireFull := func(err error) {
		t.Helper()
		requireCode(t, proto.CodeUnavailable, err)
		require.ErrorContains(t, err, "is full")
	}

	fill()
	_, err := tryOpen(t, opts)
	requireFull(err)
	free()

	l := open(t, opts).grow(5, 3)
	large := strings.Repeat("x", 100<<10)
	for range 2 {
		fill()
		for range 2 {
			_, err := l.Append(bounded(t), []byte(large))
			requireFull(err)
		}
		requireFull(l.Snapshot(l.Head(), []byte(large)))
		require.NoError(t, l.CatchUp(bounded(t), l.apply))
		require.EqualValues(t, len(l.lines), l.health().Records, "reading still works")
		free()
		l.add(large)
	}

	fill()
	l.stop()
	if again, err := tryOpen(t, opts); err != nil {
		requireFull(err)
	} else {
		again.stop()
	}
	free()
	assert.Equal(t, l.lines, open(t, opts).lines)
}
