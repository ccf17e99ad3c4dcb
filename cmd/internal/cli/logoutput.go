package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// outputPoll is how often a followed output file is read again.
const outputPoll = 100 * time.Millisecond

func runOutput(ctx context.Context, a *app, options logOptions) error {
	agent, err := proto.ParseName(string(options.request.Agent))
	if err != nil {
		return err
	}
	tree, err := locate()
	if err != nil {
		return err
	}
	file, err := os.Open(tree.OutputFile(agent))
	if errors.Is(err, fs.ErrNotExist) {
		return proto.Errorf(proto.CodeNotFound, "%s has no output: it was not spawned on this machine", agent).
			WithHint("See the agents:  baton status")
	} else if err != nil {
		return err
	}
	defer file.Close()
	if older, err := os.Open(launch.OlderLog(file.Name())); err == nil {
		defer older.Close()
		if err := a.copyLines(ctx, older, false); err != nil {
			return err
		}
	}
	return a.copyLines(ctx, file, options.follow)
}

// maxOutputLine is where a line that never ends is broken.
const maxOutputLine = 64 << 10

func (a *app) copyLines(ctx context.Context, file *os.File, follow bool) error {
	var pending []byte
	chunk := make([]byte, 32<<10)
	for offset := int64(0); ctx.Err() == nil; {
		if info, err := file.Stat(); err == nil && (info.Size() < offset || info.Size()-offset > 2*launch.MaxLogBytes) {
			// It has been rotated, or is about to be.
			offset = max(info.Size()-launch.MaxLogBytes, 0)
		}
		n, err := file.ReadAt(chunk, offset)
		offset += int64(n)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		pending = append(pending, chunk[:n]...)
		whole := bytes.LastIndexByte(pending, '\n') + 1
		if n == 0 && !follow || len(pending)-whole > maxOutputLine {
			whole = len(pending)
		}
		if err := a.printOutput(string(pending[:whole])); err != nil {
			return err
		}
		pending = pending[whole:]
		if n == 0 && !follow {
			return nil
		} else if n == 0 {
			time.Sleep(outputPoll)
		}
	}
	return ctx.Err()
}

// escapeSequence matches a terminal's colours and titles, which would leave
// litter if only their first byte were removed.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))`)
})

func (a *app) printOutput(text string) error {
	if strings.Contains(text, "\x1b") && !a.json {
		text = escapeSequence().ReplaceAllString(text, "")
	}
	if text = note.Mask(text); text != "" && !a.json {
		_, err := fmt.Fprintln(a.out, display.Printable(strings.TrimSuffix(text, "\n")))
		return err
	}
	for line := range strings.Lines(text) {
		if err := a.printJSON(struct {
			Text string `json:"text"`
		}{strings.TrimRight(line, "\r\n")}); err != nil {
			return err
		}
	}
	return nil
}
