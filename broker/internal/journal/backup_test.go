package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/proto"
)

func (l *testLog) backup() []byte {
	l.t.Helper()
	var file bytes.Buffer
	require.NoError(l.t, l.Backup(bounded(l.t), &file))
	return file.Bytes()
}

func TestRestoreMovesTheOldStoreAside(t *testing.T) {
	opts := scratch(t)
	l := open(t, opts).grow(29, 10, 20)
	last := l.add(line(30))
	l.prune(time.Now().Add(time.Hour))
	backup := l.backup()
	l.grow(40, 35).stop()
	before := contents(t, folderOf(opts))

	require.NoError(t, Restore(bounded(t), opts, bytes.NewReader(backup)))
	aside, _ := filepath.Glob(filepath.Join(opts.Dir, "journal", "aside-*", "embedded"))
	require.Len(t, aside, 1)
	assert.Equal(t, before, contents(t, aside[0]))
	l = requireMended(t, opts, 30)
	assert.Equal(t, lines(10, 31), l.history(0, time.Time{}))
	require.NoError(t, l.Read(bounded(t), 30, time.Time{}, func(r Record) bool { return !assert.Equal(t, last, r) }))
}

func TestABadBackupChangesNothing(t *testing.T) {
	opts := scratch(t)
	l := open(t, opts).grow(3, 2)
	backup := l.backup()
	l.stop()
	before := contents(t, folderOf(opts))

	bad := [][]byte{[]byte("some other file altogether"), append(slices.Clone(backup), 0), backup[:len(backup)-frameOverhead-32]}
	for offset := 0; offset < len(backup); offset += 11 {
		flipped := slices.Clone(backup)
		flipped[offset] ^= 0x40
		bad = append(bad, flipped, backup[:offset])
	}
	for _, file := range bad {
		requireCode(t, proto.CodeInvalid, Restore(bounded(t), opts, bytes.NewReader(file)))
	}
	newer := slices.Concat(fromTheFuture(backup[:frameOverhead]), backup[frameOverhead:])
	assert.Equal(t, newerFormat(Format+1), Restore(bounded(t), opts, bytes.NewReader(newer)))
	assert.Equal(t, before, contents(t, folderOf(opts)))
}

func TestAnInterruptedSwapIsFinished(t *testing.T) {
	opts := scratch(t)
	open(t, opts).grow(3).stop()
	require.NoError(t, os.Rename(folderOf(opts), location{dir: folderOf(opts)}.ready()))
	requireMended(t, opts, 3)
}

func TestEverythingAtOnce(t *testing.T) {
	const rounds = 5
	l, ctx := open(t, scratch(t)).grow(20, 10, 20), bounded(t)
	var backups [rounds]bytes.Buffer
	var others errgroup.Group
	for round := range rounds {
		at, state := l.Head(), strings.Join(l.lines, "\n")
		others.Go(func() error { return l.Snapshot(at, []byte(state)) })
		others.Go(func() error { _, err := l.Prune(ctx, time.Now()); return err })
		others.Go(func() error { _, err := l.Verify(ctx); return err })
		others.Go(func() error { return l.Backup(ctx, &backups[round]) })
		others.Go(func() error {
			return l.Read(ctx, 0, time.Time{}, func(r Record) bool { return assert.Equal(t, line(int(r.Seq)), string(r.Payload)) })
		})
		l.grow(len(l.lines) + 20)
	}
	require.NoError(t, others.Wait())
	for round := range rounds {
		opts := scratch(t)
		require.NoError(t, Restore(ctx, opts, &backups[round]))
		restored := open(t, opts).lines
		assert.GreaterOrEqual(t, len(restored), 20*(round+1))
		assert.Equal(t, lines(1, len(restored)), restored)
	}
}
