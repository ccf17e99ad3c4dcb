package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	markFile      = "mark"
	markSize      = positionSize + 8 + 2*sha256.Size
	markSyncDelay = time.Second
)

// markValues is what this machine knows of the stream from outside it.
type markValues struct {
	head    Position // the high-water mark
	floor   uint64   // records before it were pruned on purpose
	subject hash     // tells one life of a cluster's stream from the next
	stopped hash     // the embedded store's fingerprint at its last clean stop
}

func (m markValues) encode() []byte {
	return seal(markTag, m.head.encode(), binary.BigEndian.AppendUint64(nil, m.floor), m.subject[:], m.stopped[:])
}

// mark keeps the values in a file of less than one sector, overwritten in place.
// It is written after the record it names and synced lazily, so it may lag
// behind the stream but is never ahead of it.
type mark struct {
	dir string
	log *slog.Logger

	mu      sync.Mutex
	value   markValues
	written markValues
	file    *os.File
	syncing *time.Timer
}

func loadMark(dir string, log *slog.Logger) (*mark, error) {
	m := &mark{dir: dir, log: log}
	frame, err := os.ReadFile(filepath.Join(dir, markFile))
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return nil, diskError(dir, err)
	}
	body, err := unseal(markTag, frame, markSize)
	if errors.Is(err, errChecksum) {
		log.Warn("the journal's high-water mark is damaged, so this start cannot notice a cut tail", "dir", dir)
		return m, nil
	} else if err != nil {
		return nil, err
	}
	rest := body[positionSize:]
	m.value = markValues{decodePosition(body), binary.BigEndian.Uint64(rest), hash(rest[8:]), hash(rest[8+sha256.Size:])}
	m.written = m.value
	return m, nil
}

// open starts writing changes to the file.
func (m *mark) open() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	path := filepath.Join(m.dir, markFile)
	if m.written == (markValues{}) {
		if err := writeAtomically(path, m.value.encode()); err != nil {
			return diskError(m.dir, err)
		}
		m.written = m.value
	}
	if m.file, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
		return diskError(m.dir, err)
	}
	m.write()
	return nil
}

func (m *mark) get() markValues {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.value
}

func (m *mark) update(change func(*markValues)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.value)
	m.write()
}

// write only logs a failure: the record itself is already on disk.
func (m *mark) write() {
	if m.file == nil || m.value == m.written {
		return
	}
	if _, err := m.file.WriteAt(m.value.encode(), 0); err != nil {
		m.log.Warn("cannot write the journal's high-water mark", "error", err)
		return
	}
	m.written = m.value
	if m.syncing == nil {
		m.syncing = time.AfterFunc(markSyncDelay, func() {
			if err := m.sync(); err != nil && !errors.Is(err, os.ErrClosed) {
				m.log.Warn("cannot sync the journal's high-water mark", "error", err)
			}
		})
	}
}

// sync makes the mark durable, without holding up appends meanwhile.
func (m *mark) sync() error {
	m.mu.Lock()
	file, behind := m.file, m.value != m.written
	if m.syncing != nil {
		m.syncing.Stop()
		m.syncing = nil
	}
	m.mu.Unlock()
	if file == nil {
		return os.ErrClosed
	}
	if behind {
		return errors.New("the high-water mark could not be written")
	}
	return file.Sync()
}

func (m *mark) close() error {
	err := m.sync()
	m.mu.Lock()
	defer m.mu.Unlock()
	err = errors.Join(err, m.file.Close())
	m.file = nil
	return diskError(m.dir, err)
}
