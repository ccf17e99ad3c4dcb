package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func streamFile(dir, name string) string {
	return filepath.Join(dir, storeFolder, "$G", "streams", embeddedStream, name)
}

// inBlock changes the first block, given where in it a numbered line is.
func inBlock(n int, change func(block []byte, payload int) []byte) func(*testing.T, string) {
	return func(t *testing.T, dir string) {
		rewrite(t, streamFile(dir, "msgs/1.blk"), func(block []byte) []byte {
			payload := bytes.Index(block, []byte(line(n)))
			require.Positive(t, payload)
			return change(block, payload)
		})
	}
}

// messageEnd is where the server's message around a numbered line ends.
func messageEnd(block []byte, n int) int {
	return bytes.Index(block, []byte(line(n))) + len(line(n)) + sha256.Size + 8
}

func flipRecord(n int) func(*testing.T, string) {
	return inBlock(n, func(block []byte, payload int) []byte { block[payload] ^= 1; return block })
}

// flipLength damages the server's own framing, and leaves the record whole.
func flipLength(n int) func(*testing.T, string) {
	return inBlock(n, func(block []byte, _ int) []byte { block[messageEnd(block, n-1)+2] ^= 0x40; return block })
}

func cutAfter(n, extra int) func(*testing.T, string) {
	return inBlock(n, func(block []byte, _ int) []byte { return block[:messageEnd(block, n)+extra] })
}

func dropRecord(n int) func(*testing.T, string) {
	return inBlock(n, func(block []byte, _ int) []byte {
		return slices.Delete(block, messageEnd(block, n-1), messageEnd(block, n))
	})
}

// afterEachStop runs a test on 30 records with snapshots at 10 and 20.
func afterEachStop(t *testing.T, test func(t *testing.T, opts Options)) {
	clean := scratch(t)
	l := open(t, clean).grow(30, 10, 20)
	unclean := crashImage(t, clean)
	l.stop()
	t.Run("clean stop", func(t *testing.T) { test(t, clean) })
	t.Run("unclean stop", func(t *testing.T) { test(t, unclean) })
}

func repair(t *testing.T, opts Options) proto.Loss {
	t.Helper()
	loss, err := Repair(bounded(t), opts)
	require.NoError(t, err)
	return loss
}

// requireMended checks that a journal has the first n lines and works.
func requireMended(t *testing.T, opts Options, n int) *testLog {
	t.Helper()
	l := open(t, opts)
	require.Equal(t, lines(1, n), l.lines)
	require.EqualValues(t, n+1, l.add(line(n+1)).Seq)
	require.EqualValues(t, n+1, l.health().Last)
	return l
}

func TestDamageToTheStateStopsTheStart(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(*testing.T, string)
		says   string
		intact int
	}{
		"flipped bit":         {flipRecord(25), "intact up to record 24", 24},
		"flipped last record": {flipRecord(30), "intact up to record 29", 29},
		"flipped length":      {flipLength(25), "intact up to record", 30},
		"gap":                 {dropRecord(25), "intact up to record 24", 24},
		"tail cut at an edge": {cutAfter(27, 0), "intact up to record 27", 27},
		"tail cut mid-record": {cutAfter(27, 50), "intact up to record 27", 27},
		"tail cut deep":       {cutAfter(15, 0), "intact up to record 20", 20},
		"block deleted": {func(t *testing.T, dir string) {
			require.NoError(t, os.Remove(streamFile(dir, "msgs/1.blk")))
		}, "damaged", 20},
		"store deleted": {func(t *testing.T, dir string) {
			require.NoError(t, os.RemoveAll(filepath.Join(dir, storeFolder)))
		}, "record 30 was acknowledged", 20},
		"stream description": {func(t *testing.T, dir string) { flipByte(t, streamFile(dir, "meta.inf"), 20) }, "record 30 was acknowledged", 30},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			afterEachStop(t, func(t *testing.T, opts Options) {
				c.damage(t, folderOf(opts))
				before := contents(t, folderOf(opts))
				_, first := tryOpen(t, opts)
				requireCode(t, proto.CodeDamaged, first)
				assert.Contains(t, first.Error(), c.says)
				assert.Contains(t, proto.AsError(first).Hint, "baton doctor --repair")
				_, second := tryOpen(t, opts)
				assert.Equal(t, first, second)
				assert.Equal(t, before, contents(t, folderOf(opts)))

				loss := repair(t, opts)
				assert.True(t, loss.Damaged)
				assert.EqualValues(t, c.intact, loss.Intact)
				assert.EqualValues(t, 30-c.intact, loss.Lost)
				assert.Equal(t, before, contents(t, filepath.Join(loss.Kept, "embedded")))
				requireMended(t, opts, c.intact)
			})
		})
	}
}

func TestRepairLosesOnlyTheDamagedPartOfOldHistory(t *testing.T) {
	for _, n := range []int{1, 15, 20} {
		t.Run(fmt.Sprint("record ", n), func(t *testing.T) {
			afterEachStop(t, func(t *testing.T, opts Options) {
				flipRecord(n)(t, folderOf(opts))
				// Whether it starts depends on how much of the block the server drops.
				l, err := tryOpen(t, opts)
				if err == nil {
					require.Equal(t, lines(1, 30), l.lines)
					_, err = l.Verify(bounded(t))
					l.stop()
				}
				requireCode(t, proto.CodeDamaged, err)

				loss := repair(t, opts)
				assert.Equal(t, proto.Loss{Damaged: true, Intact: 30, Forgotten: 1, Kept: loss.Kept}, loss)
				l = requireMended(t, opts, 30)
				assert.Equal(t, slices.Delete(lines(1, 31), n-1, n), l.history(0, time.Time{}))
				assert.Equal(t, 30, l.health().Records)
				moved := scratch(t)
				require.NoError(t, Restore(bounded(t), moved, bytes.NewReader(l.backup())))
				requireMended(t, moved, 31)
			})
		})
	}
}

// withSealedBlocks gives an open journal of 12 lines, padded to fill three
// blocks, with snapshots at 10 and 11.
func withSealedBlocks(t *testing.T, opts Options) *testLog {
	l := open(t, opts)
	for n := 1; n <= 10; n++ {
		l.add(line(n) + string(make([]byte, MaxPayload-100)))
		l.lines[n-1] = line(n)
	}
	return l.grow(12, 10, 11)
}

func TestDamageInASealedBlockIsForVerifyToFind(t *testing.T) {
	for name, c := range map[string]struct {
		damage    func(*testing.T, string)
		forgotten uint64
	}{
		"flipped bit": {flipRecord(2), 1},
		"first block deleted": {func(t *testing.T, dir string) {
			require.NoError(t, os.Remove(streamFile(dir, "msgs/1.blk")))
		}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean := scratch(t)
			l := withSealedBlocks(t, clean)
			unclean := crashImage(t, clean)
			l.stop()
			for _, opts := range []Options{clean, unclean} {
				c.damage(t, folderOf(opts))
				l := open(t, opts)
				assert.Equal(t, lines(1, 12), l.lines)
				_, err := l.Verify(bounded(t))
				requireCode(t, proto.CodeDamaged, err)
				l.stop()

				loss := repair(t, opts)
				assert.Equal(t, proto.Loss{Damaged: true, Intact: 12, Forgotten: c.forgotten, Kept: loss.Kept}, loss)
				requireMended(t, opts, 12)
			}
		})
	}
}

func TestSealedBlocksAreCopiedOnceAndPruned(t *testing.T) {
	running := scratch(t)
	withSealedBlocks(t, running)
	opts := crashImage(t, running)
	l := open(t, opts).grow(13)
	opts = crashImage(t, opts)
	l.stop()

	// A second copy would overwrite this change.
	copied := filepath.Join(folderOf(opts), copyFolder, "$G", "streams", embeddedStream, "msgs", "1.blk")
	rewrite(t, copied, func(block []byte) []byte { copy(block, "kept"); return block })
	l = open(t, opts)
	block, err := os.ReadFile(copied)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(block[:4]))

	assert.EqualValues(t, 9, l.prune(time.Now().Add(time.Hour)))
	assert.NoFileExists(t, copied)
	assert.NoFileExists(t, streamFile(folderOf(opts), "msgs/1.blk"))
	assert.Equal(t, proto.JournalHealth{First: 10, Last: 13, Records: 4}, l.health())
}

func TestACrashDuringRecoveryLosesNothing(t *testing.T) {
	running := scratch(t)
	open(t, running).grow(30)
	opts := crashImage(t, running)
	flipRecord(25)(t, folderOf(opts))
	before := contents(t, folderOf(opts))

	at, err := lockLocation(opts)
	require.NoError(t, err)
	j, err := attach(bounded(t), at, false)
	require.NoError(t, err)
	j.store.(*embedded).close()
	require.NoError(t, at.lock.Unlock())
	require.NotEqual(t, before, contents(t, folderOf(opts)))

	_, err = tryOpen(t, opts)
	requireCode(t, proto.CodeDamaged, err)
	assert.Equal(t, before, contents(t, folderOf(opts)))
}

func TestHarmlessDamage(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, string){
		"none": func(*testing.T, string) {},
		"mark": func(t *testing.T, dir string) { flipByte(t, filepath.Join(dir, markFile), 5) },
		"unacknowledged half of a record": inBlock(30, func(block []byte, _ int) []byte {
			return append(block, block[messageEnd(block, 29):][:40]...)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			afterEachStop(t, func(t *testing.T, opts Options) {
				damage(t, folderOf(opts))
				assert.Equal(t, proto.Loss{Intact: 30}, repair(t, opts))
				requireMended(t, opts, 30)
			})
		})
	}
}

func TestABadSnapshotGivesWayToThePreviousOne(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, string){
		"flipped state":  func(t *testing.T, path string) { flipByte(t, path, 80) },
		"flipped format": func(t *testing.T, path string) { flipByte(t, path, 5) },
		"empty":          func(t *testing.T, path string) { require.NoError(t, os.Truncate(path, 0)) },
		"of another journal": func(t *testing.T, path string) {
			other := open(t, scratch(t)).grow(20, 20)
			require.NoError(t, os.Rename(other.snapshots.path(20), path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			afterEachStop(t, func(t *testing.T, opts Options) {
				damage(t, (&snapshots{dir: folderOf(opts)}).path(20))
				repaired := crashImage(t, opts)
				l := open(t, opts)
				assert.Equal(t, lines(1, 30), l.lines)
				assert.Equal(t, 20, l.replayed)
				_, err := l.Verify(bounded(t))
				requireCode(t, proto.CodeDamaged, err)
				l.snapshot()
				kept, _ := l.snapshots.list()
				assert.Equal(t, []uint64{30, 10}, kept)

				loss := repair(t, repaired)
				assert.Equal(t, proto.Loss{Damaged: true, Intact: 30, Kept: loss.Kept}, loss)
				requireMended(t, repaired, 30)
			})
		})
	}
}

func TestPrunedHistoryWithNoSnapshotIsAllLost(t *testing.T) {
	opts := scratch(t)
	l := withSealedBlocks(t, opts)
	l.prune(time.Now().Add(time.Hour))
	l.stop()
	flipByte(t, l.snapshots.path(10), 80)
	flipByte(t, l.snapshots.path(11), 80)
	_, err := tryOpen(t, opts)
	requireCode(t, proto.CodeDamaged, err)
	loss := repair(t, opts)
	assert.Equal(t, proto.Loss{Damaged: true, Lost: 12, Kept: loss.Kept}, loss)
	requireMended(t, opts, 0)
}

// fromTheFuture seals a frame again with the next format.
func fromTheFuture(frame []byte) []byte {
	frame = slices.Clone(frame[:len(frame)-sha256.Size])
	binary.BigEndian.PutUint16(frame[4:], Format+1)
	sum := sha256.Sum256(frame)
	return append(frame, sum[:]...)
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	for _, part := range []string{"mark", "snapshot", "record"} {
		t.Run(part, func(t *testing.T) {
			running := scratch(t)
			l := open(t, running).grow(3, 2)
			if part == "record" {
				e := chain(l.Head(), 0, plain, nil)
				e.frame = fromTheFuture(e.frame)
				require.NoError(t, l.send(bounded(t), e))
			}
			opts := crashImage(t, running)
			switch part {
			case "mark":
				rewrite(t, filepath.Join(folderOf(opts), markFile), fromTheFuture)
			case "snapshot":
				rewrite(t, (&snapshots{dir: folderOf(opts)}).path(2), fromTheFuture)
			}
			before := contents(t, folderOf(opts))
			_, err := tryOpen(t, opts)
			assert.Equal(t, newerFormat(Format+1), err)
			_, err = Repair(bounded(t), opts)
			assert.Equal(t, newerFormat(Format+1), err)
			assert.Equal(t, before, contents(t, folderOf(opts)))
		})
	}
}

// The fixture is never regenerated: every later version must open it.
func TestFormat1StaysReadable(t *testing.T) {
	opts := scratch(t)
	fixture := filepath.Join("testdata", "format1")
	require.NoError(t, os.CopyFS(folderOf(opts), os.DirFS(filepath.Join(fixture, "embedded"))))
	requireMended(t, opts, 30)

	backup, err := os.ReadFile(filepath.Join(fixture, "backup"))
	require.NoError(t, err)
	restored := scratch(t)
	require.NoError(t, Restore(bounded(t), restored, bytes.NewReader(backup)))
	requireMended(t, restored, 30)
}
