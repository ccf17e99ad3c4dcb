package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io"
)

// Format is the version that every record, snapshot, mark and backup carries.
const Format = 1

// Everything the journal stores is a frame:
//
//	tag (4) | format (2) | body length (4) | body | SHA-256 of all before (32)
//
// Only the body may change between formats. That is how a newer format, whose
// checksum holds, is told from a flipped bit in the format field.
const (
	frameHeader   = 10
	frameOverhead = frameHeader + sha256.Size
)

type tag string

const (
	recordTag      tag = "\xbaTNr"
	snapshotTag    tag = "\xbaTNs"
	markTag        tag = "\xbaTNm"
	backupStartTag tag = "\xbaTNb"
	backupEndTag   tag = "\xbaTNe"
)

type hash = [sha256.Size]byte

func digest(text string) hash { return sha256.Sum256([]byte(text)) }

// seal frames the concatenation of parts.
func seal(t tag, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	frame := append(make([]byte, 0, size+frameOverhead), t...)
	frame = binary.BigEndian.AppendUint16(frame, Format)
	frame = binary.BigEndian.AppendUint32(frame, uint32(size))
	for _, part := range parts {
		frame = append(frame, part...)
	}
	sum := sha256.Sum256(frame)
	return append(frame, sum[:]...)
}

// unseal returns a frame's body, which must have at least minimum bytes. It
// fails with errChecksum, or with the error for a newer format.
func unseal(t tag, frame []byte, minimum int) ([]byte, error) {
	if len(frame) < frameOverhead || tagOf(frame) != t || frameSize(frame) != len(frame) {
		return nil, errChecksum
	}
	end := len(frame) - sha256.Size
	if sha256.Sum256(frame[:end]) != checksumOf(frame) {
		return nil, errChecksum
	}
	if format := formatOf(frame); format > Format {
		return nil, newerFormat(format)
	}
	if end-frameHeader < minimum {
		return nil, errChecksum
	}
	return frame[frameHeader:end:end], nil
}

func tagOf(header []byte) tag       { return tag(header[:4]) }
func formatOf(header []byte) uint16 { return binary.BigEndian.Uint16(header[4:]) }
func frameSize(header []byte) int   { return int(binary.BigEndian.Uint32(header[6:])) + frameOverhead }
func checksumOf(frame []byte) hash  { return hash(frame[len(frame)-sha256.Size:]) }

// readFrame reads one frame without checking it.
func readFrame(r io.Reader) ([]byte, error) {
	header := make([]byte, frameHeader)
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, err
	}
	// The length may be damaged, so memory grows only with what is really there.
	size := frameSize(header)
	frame := bytes.NewBuffer(make([]byte, 0, min(size, maxFrame)+bytes.MinRead))
	frame.Write(header)
	_, err := io.CopyN(frame, r, int64(size-frameHeader))
	return frame.Bytes(), err
}
