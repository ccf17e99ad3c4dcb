package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/klauspost/compress/s2"
)

const (
	// MaxPayload is the largest payload that always fits one record. Larger
	// ones, up to 4 MiB, are accepted if they fit after compression.
	MaxPayload = 900 << 10

	maxUncompressed = 4 << 20
	// maxFrame leaves room for headers within a default server's 1 MiB.
	maxFrame = 1<<20 - 4<<10
)

// Record is one payload with its place in the journal.
type Record struct {
	Seq uint64
	// At is when it was appended, but never before the previous record, so
	// that history can be searched by time whatever the clocks do.
	At      time.Time
	Payload []byte
}

// Position identifies a record and, through the chain, all that came before it.
type Position struct {
	Seq  uint64
	at   int64
	hash hash
}

const positionSize = 8 + 8 + sha256.Size

func (p Position) encode() []byte {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, positionSize), p.Seq)
	b = binary.BigEndian.AppendUint64(b, uint64(p.at))
	return append(b, p.hash[:]...)
}

func decodePosition(b []byte) Position {
	return Position{Seq: binary.BigEndian.Uint64(b), at: int64(binary.BigEndian.Uint64(b[8:])), hash: hash(b[16:])}
}

type recordKind byte

const (
	plain recordKind = iota
	compressed
	// placeholder takes the place of a lost record that a snapshot covers. Its
	// data is the lost record's hash, so the chain holds across it.
	placeholder
)

// storedRecord is a record as it is stored. Its frame's body is
//
//	sequence (8) | time (8) | previous hash (32) | append id (8) | kind (1) | data
type storedRecord struct {
	Position
	previous hash
	kind     recordKind
	data     []byte
	frame    []byte
}

const entryHeader = positionSize + 8 + 1

// newRecord makes the record that follows after.
func newRecord(after Position, now time.Time, payload []byte) (storedRecord, error) {
	kind := plain
	if len(payload) > maxUncompressed {
		return storedRecord{}, ErrTooLarge
	}
	if len(payload) > MaxPayload {
		kind, payload = compressed, s2.EncodeBetter(nil, payload)
	}
	if len(payload)+entryHeader+frameOverhead > maxFrame {
		return storedRecord{}, ErrTooLarge
	}
	return chain(after, max(now.UnixNano(), after.at), kind, payload), nil
}

func chain(after Position, at int64, kind recordKind, data []byte) storedRecord {
	header := Position{Seq: after.Seq + 1, at: at, hash: after.hash}.encode()
	// The id tells this append from an identical one by another broker.
	header = append(binary.BigEndian.AppendUint64(header, rand.Uint64()), byte(kind))
	return recordOf(seal(recordTag, header, data))
}

func decodeRecord(frame []byte) (storedRecord, error) {
	if _, err := unseal(recordTag, frame, entryHeader); err != nil {
		return storedRecord{}, err
	}
	return recordOf(frame), nil
}

func recordOf(frame []byte) storedRecord {
	end := len(frame) - sha256.Size
	body := frame[frameHeader:end:end]
	e := storedRecord{Position: decodePosition(body), kind: recordKind(body[entryHeader-1]), data: body[entryHeader:], frame: frame}
	e.previous, e.hash = e.hash, checksumOf(frame)
	if e.kind == placeholder {
		copy(e.hash[:], e.data)
	}
	return e
}

// follows reports whether e comes straight after p. A position with no hash
// stands for a record that was not read, and only its sequence is compared.
func (e storedRecord) follows(p Position) bool {
	return e.Seq == p.Seq+1 && (e.previous == p.hash || p.Seq > 0 && p.hash == hash{})
}

func (e storedRecord) time() time.Time { return time.Unix(0, e.at).UTC() }

func (e storedRecord) record() (Record, error) {
	record := Record{Seq: e.Seq, At: e.time(), Payload: e.data}
	if e.kind != compressed {
		return record, nil
	}
	size, err := s2.DecodedLen(e.data)
	if err == nil && size <= maxUncompressed {
		if record.Payload, err = s2.Decode(nil, e.data); err == nil {
			return record, nil
		}
	}
	return Record{}, damaged(e.Seq-1, "record %d cannot be decompressed", e.Seq)
}
