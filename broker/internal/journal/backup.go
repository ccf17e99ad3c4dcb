package journal

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	gohash "hash"
	"io"
	"os"
	"slices"

	"github.com/baton/baton/proto"
)

// A backup is a run of frames: a start, snapshots (newest first), records, and
// an end that holds the SHA-256 of everything before it.

// Backup writes the snapshots and all history up to now. Appends go on meanwhile.
func (j *Journal) Backup(ctx context.Context, w io.Writer) error {
	j.whole.Lock()
	defer j.whole.Unlock()
	span, err := j.stream.extent(ctx)
	if err != nil {
		return err
	}
	usable, err := j.usableSnapshots(ctx, span, 2)
	if err != nil {
		return err
	}
	if len(usable) == 0 && span.first > 1 {
		return damaged(0, "history starts at record %d and no good snapshot covers what came before", span.first)
	}
	// A snapshot may be newer than the extent that was read before it.
	last := max(span.last, j.reached())
	if len(usable) > 0 {
		last = max(last, usable[0].at.Seq)
	}
	backup := newBackupWriter(w, usable)
	err = j.walk(ctx, Position{Seq: span.first - 1}, last, func(e storedRecord) error {
		if e.kind == placeholder && (len(usable) == 0 || e.Seq > usable[0].at.Seq) {
			return damaged(e.Seq-1, "record %d was lost earlier and no good snapshot covers it", e.Seq)
		}
		return backup.add(e.frame)
	})
	if errors.Is(err, errPruned) {
		return proto.Errorf(proto.CodeUnavailable, "another broker pruned history during the backup").WithHint("Try again.")
	} else if err != nil {
		return err
	}
	return backup.finish()
}

type backupWriter struct {
	out *bufio.Writer
	sum gohash.Hash
}

func newBackupWriter(w io.Writer, snapshots []snapshot) *backupWriter {
	b := &backupWriter{out: bufio.NewWriterSize(w, 64<<10), sum: sha256.New()}
	// The buffer keeps its first error, and the next add or finish returns it.
	_ = b.add(seal(backupStartTag))
	for _, s := range snapshots {
		_ = b.add(s.frame)
	}
	return b
}

func (b *backupWriter) add(frame []byte) error {
	b.sum.Write(frame)
	_, err := b.out.Write(frame)
	return err
}

func (b *backupWriter) finish() error {
	if err := b.add(seal(backupEndTag, b.sum.Sum(nil))); err != nil {
		return err
	}
	return b.out.Flush()
}

// backupFile is a backup on disk that has been verified.
type backupFile struct {
	path      string
	snapshots []snapshot
	first     uint64
	head      Position
}

func badBackup(format string, args ...any) error {
	return proto.Errorf(proto.CodeInvalid, "the backup cannot be used: %s", fmt.Sprintf(format, args...)).
		WithHint("Give a whole file made by `baton backup`. Nothing was changed.")
}

func verifyBackup(path string) (backupFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return backupFile{}, err
	}
	defer file.Close()
	return verifyContent(path, file)
}

func verifyContent(path string, content io.Reader) (backupFile, error) {
	b := backupFile{path: path, first: 1}
	var uncovered uint64 // the last record that the backup lacks
	err := readFrames(content, func(frame []byte) error {
		if tagOf(frame) == snapshotTag && b.head.Seq == 0 {
			s, err := decodeSnapshot(frame)
			b.snapshots = append(b.snapshots, s)
			return err
		}
		e, err := decodeRecord(frame)
		if err != nil {
			return err
		}
		if b.head.Seq == 0 && e.Seq > 1 {
			b.first, b.head.Seq, uncovered = e.Seq, e.Seq-1, e.Seq-1
		}
		foreign := slices.ContainsFunc(b.snapshots, func(s snapshot) bool {
			return s.at.Seq == e.Seq && s.at.hash != e.hash || s.at.Seq == e.Seq-1 && s.at.hash != e.previous
		})
		if foreign || !e.follows(b.head) {
			return badBackup("record %d does not follow what comes before it", e.Seq)
		}
		if e.kind == placeholder {
			uncovered = e.Seq
		}
		b.head = e.Position
		return nil
	})
	var covered uint64
	if len(b.snapshots) > 0 {
		covered = b.snapshots[0].at.Seq
	}
	switch {
	case errors.Is(err, errChecksum):
		return b, badBackup("it fails its checksum after record %d", b.head.Seq)
	case err == nil && (covered < uncovered || covered > b.head.Seq):
		return b, badBackup("its snapshots and records do not meet")
	}
	return b, err
}

// frames hands over everything between the start and the end, and checks those two.
func (b backupFile) frames(each func(frame []byte) error) error {
	file, err := os.Open(b.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return readFrames(file, each)
}

func readFrames(content io.Reader, each func(frame []byte) error) error {
	in, sum := bufio.NewReaderSize(content, 64<<10), sha256.New()
	if header, _ := in.Peek(frameHeader); len(header) < frameHeader || tagOf(header) != backupStartTag {
		return badBackup("it is not a Baton backup")
	}
	for started := false; ; started = true {
		frame, err := readFrame(in)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return badBackup("it is cut short")
		case err != nil:
			return err
		case !started:
			_, err = unseal(backupStartTag, frame, 0)
		case tagOf(frame) != backupEndTag:
			err = each(frame)
		default:
			if _, err := in.Peek(1); err == nil || !bytes.Equal(frame, seal(backupEndTag, sum.Sum(nil))) {
				return errChecksum
			}
			return nil
		}
		if err != nil {
			return err
		}
		sum.Write(frame)
	}
}
