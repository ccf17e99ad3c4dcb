package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const snapshotPrefix = "snapshot-"

// snapshot is the caller's state after the record at a position.
type snapshot struct {
	at    Position
	state []byte
	frame []byte
}

func decodeSnapshot(frame []byte) (snapshot, error) {
	body, err := unseal(snapshotTag, frame, positionSize)
	if err != nil {
		return snapshot{}, err
	}
	return snapshot{decodePosition(body), body[positionSize:], frame}, nil
}

// Snapshot stores the state after the record at the given position, and keeps
// the snapshot before it as a fallback. One older than the newest is dropped.
func (j *Journal) Snapshot(at Position, state []byte) error {
	if at.Seq == 0 {
		return nil
	}
	return j.snapshots.save(at.Seq, seal(snapshotTag, at.encode(), state))
}

// snapshots are the snapshot files in one folder.
type snapshots struct {
	dir string

	mu sync.Mutex
	// trusted is the snapshot last restored or saved. It becomes the fallback,
	// so a damaged one never pushes out a good one.
	trusted uint64
	closed  bool
}

func (s *snapshots) path(seq uint64) string {
	return filepath.Join(s.dir, fmt.Sprintf("%s%020d", snapshotPrefix, seq))
}

// list gives the sequences that have a file, newest first.
func (s *snapshots) list() ([]uint64, error) {
	files, err := os.ReadDir(s.dir)
	var seqs []uint64
	for _, file := range slices.Backward(files) {
		if digits, ok := strings.CutPrefix(file.Name(), snapshotPrefix); ok {
			if seq, err := strconv.ParseUint(digits, 10, 64); err == nil {
				seqs = append(seqs, seq)
			}
		}
	}
	return seqs, diskError(s.dir, unlessMissing(err))
}

// refuseNewer fails if a snapshot has a newer format. It reads only headers
// unless one says so.
func (s *snapshots) refuseNewer() error {
	seqs, err := s.list()
	for _, seq := range seqs {
		file, err := os.Open(s.path(seq))
		if err != nil {
			return diskError(s.dir, err)
		}
		header := make([]byte, frameHeader)
		_, err = io.ReadFull(file, header)
		file.Close()
		if err == nil && formatOf(header) > Format {
			if _, err := s.load(seq); !errors.Is(err, errChecksum) {
				return err
			}
		}
	}
	return err
}

func (s *snapshots) load(seq uint64) (snapshot, error) {
	frame, err := os.ReadFile(s.path(seq))
	if err != nil {
		return snapshot{}, err
	}
	return decodeSnapshot(frame)
}

// read loads up to limit good snapshots, newest first, and names the damaged
// ones that it passed on the way.
func (s *snapshots) read(limit int) (good []snapshot, bad []uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seqs, err := s.list()
	for _, seq := range seqs {
		if len(good) == limit {
			break
		}
		switch loaded, err := s.load(seq); {
		case errors.Is(err, errChecksum), err == nil && loaded.at.Seq != seq:
			bad = append(bad, seq)
		case err == nil:
			good = append(good, loaded)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, nil, diskError(s.dir, err)
		}
	}
	return good, bad, err
}

func (s *snapshots) save(seq uint64, frame []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return closedError()
	}
	if seq < s.trusted {
		return nil
	}
	if err := writeAtomically(s.path(seq), frame); err != nil || seq == s.trusted {
		return diskError(s.dir, err)
	}
	keep := []string{s.path(seq), s.path(s.trusted)}
	s.trusted = seq
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		path := filepath.Join(s.dir, file.Name())
		if strings.HasPrefix(file.Name(), snapshotPrefix) && !slices.Contains(keep, path) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return diskError(s.dir, err)
}

// close waits for a save in progress and refuses later ones.
func (s *snapshots) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

// allSnapshots is a limit that no folder reaches.
const allSnapshots = -1

// usableSnapshots returns up to limit snapshots, newest first, from which the
// records in span lead on. It turns to the cluster's if this machine has none.
func (j *Journal) usableSnapshots(ctx context.Context, span extent, limit int) ([]snapshot, error) {
	local, bad, err := j.snapshots.read(limit)
	if err != nil {
		return nil, err
	}
	for _, seq := range bad {
		j.log.Warn("passing over a damaged snapshot", "file", j.snapshots.path(seq))
	}
	usable, err := j.continuableSnapshots(ctx, span, local)
	switch {
	case err != nil || len(usable) > 0:
		return usable, err
	case len(local) == limit:
		// The newest did not belong, but an older one may.
		return j.usableSnapshots(ctx, span, allSnapshots)
	case span.last == 0:
		return nil, nil
	}
	shared, err := j.store.sharedSnapshots(ctx, j.stream.subject)
	if err != nil {
		return nil, err
	}
	return j.continuableSnapshots(ctx, span, shared)
}

// continuableSnapshots leaves out snapshots that were pruned past or are of another history.
func (j *Journal) continuableSnapshots(ctx context.Context, span extent, candidates []snapshot) (usable []snapshot, _ error) {
	for _, candidate := range candidates {
		if candidate.at.Seq+1 < span.first {
			continue
		}
		frame, err := j.stream.get(ctx, candidate.at.Seq)
		if err != nil {
			return nil, err
		}
		// The snapshot covers that record, so damage to it does not matter here.
		if e, err := decodeRecord(frame); err == nil && e.hash != candidate.at.hash {
			j.log.Warn("passing over a snapshot of another history", "record", candidate.at.Seq)
			continue
		}
		usable = append(usable, candidate)
	}
	return usable, nil
}
