package launch

import (
	"cmp"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

const (
	tailSize = 2 << 10
	// MaxLogBytes is where a log is rotated. One older part of this size is kept.
	MaxLogBytes = 4 << 20
)

// OlderLog is the file that holds what came before a log.
func OlderLog(path string) string { return path + ".old" }

// logFile is a child's log and the offset at which its own output begins.
type logFile struct {
	*os.File
	begin int64
	// before is the end of that output when the log was last rotated.
	before string
}

func openLog(path string) (*logFile, error) {
	file, err := os.OpenFile(cmp.Or(path, os.DevNull), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, proto.Errorf(proto.CodeFailed, "cannot open the log: %v", err).
			WithHint("Check that its directory exists and that you may write there.")
	}
	log := &logFile{File: file}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		log.begin = info.Size()
		_ = file.Chmod(0o600) // some file systems have no modes
	}
	return log, nil
}

// RotateLog bounds the log of a process that no Child watches.
func RotateLog(path string) {
	if file, err := os.OpenFile(path, os.O_RDWR, 0); err == nil {
		defer file.Close()
		(&logFile{File: file}).rotate()
	}
}

// rotate copies and truncates, since the child keeps the file open. A pipe would
// be exact, but would kill the child together with us.
func (l *logFile) rotate() {
	info, err := l.Stat()
	if err != nil || info.Size() <= MaxLogBytes {
		return
	}
	kept := make([]byte, MaxLogBytes+64<<10)
	n, _ := l.ReadAt(kept, info.Size()-MaxLogBytes)
	l.before = l.end()
	_ = l.Truncate(0)
	l.begin = 0
	_ = os.WriteFile(OlderLog(l.Name()), kept[:n], 0o600)
}

func (l *logFile) end() string {
	info, err := l.Stat()
	if err != nil {
		return ""
	}
	begin := l.begin
	if info.Size() < begin { // truncated meanwhile
		begin = 0
	}
	begin = max(begin, info.Size()-2*tailSize)
	text := make([]byte, info.Size()-begin)
	n, _ := l.ReadAt(text, begin)
	return string(text[:n])
}

// tail returns the end of what was added since the log was opened. It is masked
// before it is cut, as the end of a secret cannot be known for one.
func (l *logFile) tail() string {
	text := note.Mask(l.before + l.end())
	return display.Printable(strings.ToValidUTF8(text[max(len(text)-tailSize, 0):], ""))
}

// errorTail keeps the end of what passes through to our stderr.
type errorTail struct {
	end  atomic.Pointer[string]
	done chan struct{}
}

func copyErrors(pipe *os.File) *errorTail {
	t := &errorTail{done: make(chan struct{})}
	t.end.Store(new(""))
	go func() {
		defer close(t.done)
		defer pipe.Close()
		_, _ = io.Copy(io.MultiWriter(t, os.Stderr), pipe)
	}()
	return t
}

func (t *errorTail) Write(text []byte) (int, error) {
	end := *t.end.Load() + string(text)
	t.end.Store(new(end[max(len(end)-2*tailSize, 0):]))
	return len(text), nil
}

// wait gives up after a moment, as a descendant may keep the pipe open.
func (t *errorTail) wait() string {
	select {
	case <-t.done:
	case <-time.After(time.Second):
	}
	return *t.end.Load()
}
