package journal

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// testLog is a journal whose state is the list of its payloads.
type testLog struct {
	*Journal
	t        testing.TB
	lines    []string
	replayed int
}

func tryOpen(t testing.TB, opts Options) (*testLog, error) {
	l := &testLog{t: t}
	var err error
	l.Journal, err = Open(bounded(t), opts, Fold{Apply: l.apply, Restore: func(state []byte) error {
		l.lines = strings.Split(string(state), "\n")
		return nil
	}})
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, l.Close()) })
	}
	return l, err
}

func open(t testing.TB, opts Options) *testLog {
	t.Helper()
	l, err := tryOpen(t, opts)
	require.NoError(t, err)
	return l
}

// bounded ends a test that would otherwise hang.
func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func (l *testLog) apply(r Record) error {
	l.lines = append(l.lines, string(r.Payload))
	l.replayed++
	return nil
}

func line(n int) string { return fmt.Sprintf("<line %04d>", n) }

func lines(first, last int) (all []string) {
	for n := first; n <= last; n++ {
		all = append(all, line(n))
	}
	return all
}

func (l *testLog) add(payload string) Record {
	l.t.Helper()
	record, err := l.Append(bounded(l.t), []byte(payload))
	require.NoError(l.t, err)
	l.lines = append(l.lines, payload)
	return record
}

// grow appends numbered lines up to last, with a snapshot after the given ones.
func (l *testLog) grow(last int, snapshots ...int) *testLog {
	l.t.Helper()
	for _, upTo := range snapshots {
		l.grow(upTo).snapshot()
	}
	for len(l.lines) < last {
		l.add(line(len(l.lines) + 1))
	}
	return l
}

func (l *testLog) snapshot() {
	l.t.Helper()
	require.NoError(l.t, l.Snapshot(l.Head(), []byte(strings.Join(l.lines, "\n"))))
}

func (l *testLog) stop() { require.NoError(l.t, l.Close()) }

func (l *testLog) history(from uint64, since time.Time) (all []string) {
	l.t.Helper()
	require.NoError(l.t, l.Read(bounded(l.t), from, since, func(r Record) bool {
		all = append(all, string(r.Payload))
		return true
	}))
	return all
}

func (l *testLog) health() proto.JournalHealth {
	l.t.Helper()
	health, err := l.Verify(bounded(l.t))
	require.NoError(l.t, err)
	return health
}

func (l *testLog) prune(before time.Time) uint64 {
	l.t.Helper()
	dropped, err := l.Prune(bounded(l.t), before)
	require.NoError(l.t, err)
	return dropped
}

func scratch(t testing.TB) Options { return Options{Dir: t.TempDir()} }

func folderOf(opts Options) string { return filepath.Join(opts.Dir, "journal", "embedded") }

// crashImage copies an idle open journal, which is what kill -9 would leave.
func crashImage(t testing.TB, opts Options) Options {
	image := scratch(t)
	require.NoError(t, mirror(opts.Dir, image.Dir))
	return image
}

// contents gives a checksum of each file of an embedded journal but the safety copy.
func contents(t testing.TB, dir string) map[string]hash {
	files, err := listFiles(dir)
	require.NoError(t, err)
	require.NotEmpty(t, files)
	sums := map[string]hash{}
	for name := range files {
		if !strings.HasPrefix(name, copyFolder+"/") {
			data, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			sums[name] = sha256.Sum256(data)
		}
	}
	return sums
}

func requireCode(t testing.TB, code proto.Code, err error) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, code, proto.AsError(err).Code, err)
	require.NotEmpty(t, proto.AsError(err).Hint)
}

func noise(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func TestStartsFromTheNewestSnapshot(t *testing.T) {
	opts := scratch(t)
	first := open(t, opts).grow(30, 5, 10, 20)
	first.stop()

	again := open(t, opts)
	assert.Equal(t, lines(1, 30), again.lines)
	assert.Equal(t, 10, again.replayed)
	assert.Equal(t, first.Head(), again.Head())
	assert.Equal(t, proto.JournalHealth{First: 1, Last: 30, Records: 30}, again.health())
	assert.Nil(t, again.Changed())
	kept, err := again.snapshots.list()
	require.NoError(t, err)
	assert.Equal(t, []uint64{20, 10}, kept)
	assert.NoDirExists(t, filepath.Join(folderOf(opts), copyFolder), "a clean stop needs no copy")
}

func TestEmptyJournal(t *testing.T) {
	opts := scratch(t)
	open(t, opts).stop()
	l := open(t, opts)
	assert.Equal(t, proto.JournalHealth{}, l.health())
	assert.Empty(t, l.history(0, time.Now()))
	assert.Zero(t, l.prune(time.Now()))
	assert.EqualValues(t, 1, l.add("").Seq)
	assert.Equal(t, []string{""}, l.history(0, time.Time{}))
}

func TestRead(t *testing.T) {
	l := open(t, scratch(t)).grow(batchRecords + 10)
	l.head.at += int64(time.Hour) // as if written by a broker whose clock is ahead
	ahead := l.add("ahead")
	assert.Equal(t, ahead.At, l.add("later").At, "time never runs backwards")

	assert.Equal(t, l.lines, l.history(0, time.Time{}))
	assert.Equal(t, l.lines[499:], l.history(500, time.Time{}))
	assert.Equal(t, []string{"ahead", "later"}, l.history(0, ahead.At))
	assert.Equal(t, []string{"later"}, l.history(ahead.Seq+1, ahead.At))
	assert.Empty(t, l.history(0, ahead.At.Add(1)))
	assert.Empty(t, l.history(9999, time.Time{}))
	calls := 0
	require.NoError(t, l.Read(bounded(t), 0, time.Time{}, func(Record) bool { calls++; return calls < 3 }))
	assert.Equal(t, 3, calls)
}

func TestPayloadLimits(t *testing.T) {
	opts := scratch(t)
	l := open(t, opts)
	l.add(string(noise(MaxPayload)))
	l.add(strings.Repeat("four", 1<<20))
	for _, payload := range [][]byte{noise(1 << 20), bytes.Repeat([]byte{'x'}, 4<<20+1)} {
		_, err := l.Append(bounded(t), payload)
		require.ErrorIs(t, err, ErrTooLarge)
	}
	l.stop()
	assert.True(t, assert.ObjectsAreEqual(l.lines, open(t, opts).lines))
}

func TestPrune(t *testing.T) {
	opts := scratch(t)
	l := open(t, opts).grow(4)
	fifth := l.add(line(5))
	l.grow(10, 10)
	assert.Zero(t, l.prune(time.Now()), "one snapshot is not enough")
	l.grow(30, 20)
	recent := l.history(0, fifth.At)
	assert.EqualValues(t, 30-len(recent), l.prune(fifth.At))
	assert.Equal(t, recent, l.history(0, time.Time{}))
	l.prune(time.Now().Add(time.Hour))
	assert.Equal(t, proto.JournalHealth{First: 10, Last: 30, Records: 21}, l.health())

	for _, opts := range []Options{crashImage(t, opts), opts} {
		l.stop()
		flipByte(t, (&snapshots{dir: folderOf(opts)}).path(20), 70)
		again := open(t, opts)
		assert.Equal(t, lines(1, 30), again.lines, "the fallback still has its records")
		assert.Equal(t, lines(10, 30), again.history(0, time.Time{}))
	}
}

func TestAnUnsureAppendIsDeliveredLater(t *testing.T) {
	l := open(t, scratch(t)).grow(2)
	e, err := newRecord(l.Head(), time.Now(), []byte("unanswered"))
	require.NoError(t, err)
	l.unsure = true
	require.NoError(t, l.CatchUp(bounded(t), l.apply), "it has not landed yet")
	require.NoError(t, l.send(bounded(t), e))

	stored, err := l.findStored(bounded(t), e)
	require.NoError(t, err)
	assert.True(t, stored)
	_, err = l.Append(bounded(t), []byte("unanswered"))
	require.ErrorIs(t, err, ErrBehind)
	require.NoError(t, l.CatchUp(bounded(t), l.apply))
	assert.Equal(t, append(lines(1, 2), "unanswered"), l.lines)
	assert.EqualValues(t, 4, l.add("next").Seq)
}

func TestOneUserAtATime(t *testing.T) {
	opts := scratch(t)
	l := open(t, opts)
	_, err := tryOpen(t, opts)
	requireCode(t, proto.CodeRefused, err)
	_, err = Repair(bounded(t), opts)
	requireCode(t, proto.CodeRefused, err)
	requireCode(t, proto.CodeRefused, Restore(bounded(t), opts, strings.NewReader("")))

	l.grow(1).stop()
	_, err = l.Append(bounded(t), nil)
	requireCode(t, proto.CodeUnavailable, err)
	requireCode(t, proto.CodeUnavailable, l.Snapshot(l.Head(), nil))
}

func flipByte(t testing.TB, path string, offset int) {
	rewrite(t, path, func(data []byte) []byte { data[offset] ^= 0x10; return data })
}

// rewrite changes a file but not its time, as a failing disk would.
func rewrite(t testing.TB, path string, change func([]byte) []byte) {
	info, err := os.Stat(path)
	require.NoError(t, err)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, change(data), 0o600))
	require.NoError(t, os.Chtimes(path, time.Time{}, info.ModTime()))
}
