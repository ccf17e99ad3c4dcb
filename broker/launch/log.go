package launch

import (
	"cmp"
	"os"
	"strings"

	"github.com/baton/baton/proto"
)

const tailSize = 2 << 10

// logFile is a child's log and the offset at which its own output begins.
type logFile struct {
	*os.File
	begin int64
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

// tail returns the end of what was added since the log was opened.
func (l *logFile) tail() string {
	info, err := l.Stat()
	if err != nil {
		return ""
	}
	begin := l.begin
	if info.Size() < begin { // truncated meanwhile
		begin = 0
	}
	begin = max(begin, info.Size()-tailSize)
	text := make([]byte, info.Size()-begin)
	n, _ := l.ReadAt(text, begin)
	return proto.Printable(strings.ToValidUTF8(string(text[:n]), ""))
}
