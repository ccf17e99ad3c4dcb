package journal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/baton/baton/proto"
)

// survivors hands over the records that pass their own checksum, in order.
type survivors func(each func(storedRecord) error) error

// save writes the records' frames to a file, one after another.
func (records survivors) save(path string) error {
	return writeSynced(path, func(w io.Writer) error {
		return records(func(e storedRecord) error {
			_, err := w.Write(e.frame)
			return err
		})
	})
}

// survivorsInBlocks finds records in the embedded store's files without the
// server, which would drop everything after a flaw in a block. The safety
// copy fills in what the server has dropped already.
func survivorsInBlocks(ctx context.Context, dir string) survivors {
	return func(each func(storedRecord) error) error {
		folders := &safetyCopy{dir: dir}
		paths := map[int][]string{}
		for _, root := range []string{folders.store(), folders.folder()} {
			found, err := blocks(root)
			if err != nil {
				return err
			}
			for number, path := range found {
				paths[number] = append(paths[number], path)
			}
		}
		for _, number := range slices.Sorted(maps.Keys(paths)) {
			var entries []storedRecord
			for _, path := range paths[number] {
				found, err := recordsInBlock(path)
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				entries = append(entries, found...)
			}
			slices.SortStableFunc(entries, func(a, b storedRecord) int { return cmp.Compare(a.Seq, b.Seq) })
			for _, e := range entries {
				if err := each(e); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func recordsInBlock(path string) (entries []storedRecord, _ error) {
	rest, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for {
		start := bytes.Index(rest, []byte(recordTag))
		if start < 0 || len(rest)-start < frameOverhead {
			return entries, nil
		}
		rest = rest[start:]
		switch e, err := decodeRecord(rest[:min(frameSize(rest), len(rest))]); {
		case err == nil:
			entries, rest = append(entries, e), rest[len(e.frame):]
		case errors.Is(err, errChecksum):
			rest = rest[1:]
		default:
			return nil, err
		}
	}
}

func survivorsInStream(ctx context.Context, s *stream, span extent) survivors {
	return func(each func(storedRecord) error) error {
		return s.scan(ctx, span.first, span.last, func(frame []byte) error {
			e, err := decodeRecord(frame)
			if errors.Is(err, errChecksum) {
				return nil
			} else if err != nil {
				return err
			}
			return each(e)
		})
	}
}

var errForeign = errors.New("the snapshot is of another history")

// salvage writes a backup of what is intact to path: the newest of the
// candidates that fits the records, the history before it, and the unbroken
// chain after it. Records from floor to reached are known to have existed.
func salvage(path string, records survivors, candidates []snapshot, floor, reached uint64) (proto.Loss, error) {
	for {
		s := &salvager{floor: max(floor, 1), reached: reached}
		base := candidates[:min(1, len(candidates))]
		if len(base) > 0 {
			s.base = base[0].at
		}
		err := writeSynced(path, func(w io.Writer) error {
			s.out = newBackupWriter(w, base)
			if err := records(s.add); err != nil {
				return err
			}
			if err := s.bridge(s.base); err != nil {
				return err
			}
			return s.out.finish()
		})
		if !errors.Is(err, errForeign) {
			return proto.Loss{Damaged: true, Intact: s.head.Seq, Lost: max(s.reached, s.head.Seq) - s.head.Seq, Forgotten: s.forgotten}, err
		}
		candidates = candidates[1:]
	}
}

type salvager struct {
	out            *backupWriter
	base, head     Position
	floor, reached uint64
	forgotten      uint64
}

func (s *salvager) add(e storedRecord) error {
	s.reached = max(s.reached, e.Seq)
	switch {
	case e.Seq <= s.head.Seq || e.Seq < min(s.floor, s.base.Seq):
		return nil
	case e.Seq == s.base.Seq && e.hash != s.base.hash:
		return errForeign
	case e.Seq > s.base.Seq:
		// The state depends on these, so nothing after a break is of any use.
		if err := s.bridge(s.base); err != nil || e.kind == placeholder {
			return err
		}
	case s.head.Seq == 0:
		s.startAt(e.Seq)
	default:
		if err := s.bridge(Position{Seq: e.Seq - 1, at: s.head.at, hash: e.previous}); err != nil {
			return err
		}
	}
	if !e.follows(s.head) {
		return nil
	}
	s.head = e.Position
	return s.out.add(e.frame)
}

// startAt makes seq the first record of history.
func (s *salvager) startAt(seq uint64) {
	s.head.Seq = seq - 1
	s.forgotten += seq - min(s.floor, seq)
}

// bridge writes stand-ins from the head up to a position, if it lies ahead.
func (s *salvager) bridge(to Position) error {
	if s.head.Seq == 0 && to.Seq > 0 {
		s.startAt(to.Seq)
	}
	for s.head.Seq < to.Seq {
		var lost hash
		if s.head.Seq+1 == to.Seq {
			lost = to.hash
		}
		e := chain(s.head, to.at, placeholder, lost[:])
		if err := s.out.add(e.frame); err != nil {
			return err
		}
		s.head = e.Position
		s.forgotten++
	}
	return nil
}
