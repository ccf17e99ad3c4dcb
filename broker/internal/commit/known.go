package commit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/baton/baton/broker/internal/state"
)

// knownLog keeps the last known rules where a hook can read them when the broker does not
// answer: a line with the length of a snapshot and the writer's pidNamespace, that snapshot,
// and then an entry a line. It is written before each reply, and not synced, as a power cut ends every session.
type knownLog struct {
	file *os.File
	// room is how much may be appended before the file is written afresh.
	room int
}

func (l *Loop) rewriteKnown() {
	log := &l.known
	log.close()
	snapshot, err := l.committed.Known().Snapshot()
	if err == nil {
		err = renameio.WriteFile(l.options.KnownFile, fmt.Appendf(nil, "%d %s\n%s", len(snapshot), pidNamespace(), snapshot), 0o600)
	}
	if err == nil {
		log.file, err = os.OpenFile(l.options.KnownFile, os.O_WRONLY|os.O_APPEND, 0)
	}
	if log.room = max(len(snapshot), 256<<10); err != nil {
		// Rules that are out of date would deny what is allowed.
		os.Remove(l.options.KnownFile)
	}
}

func (l *Loop) appendKnown(entries []state.Entry) {
	var kept state.Entry
	for _, entry := range entries {
		for _, event := range entry.Events {
			if state.KeepsKnown(event) {
				kept.Events = append(kept.Events, event)
			}
		}
	}
	if len(kept.Events) == 0 {
		return
	}
	log := &l.known
	line, err := json.Marshal(kept)
	if log.room -= len(line); err == nil && log.room > 0 && log.file != nil {
		if _, err = log.file.Write(append(line, '\n')); err == nil {
			return
		}
	}
	l.rewriteKnown()
}

func (l *knownLog) close() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}

// ReadKnown opens the last known rules for reading alone. SameProcesses is false in a
// sandbox with pids of its own, where every other process would seem to be gone.
func ReadKnown(options Options) (_ *Loop, sameProcesses bool, _ error) {
	content, err := os.ReadFile(options.KnownFile)
	if err != nil {
		return nil, false, err
	}
	header, rest, _ := bytes.Cut(content, []byte("\n"))
	length, namespace, _ := strings.Cut(string(header), " ")
	size, err := strconv.Atoi(length)
	if err != nil || size < 0 || size > len(rest) {
		return nil, false, errors.New("the last known rules are cut short")
	}
	known, err := state.Restore(rest[:size])
	for line := range bytes.Lines(rest[size:]) {
		var entry state.Entry
		if err != nil || json.Unmarshal(line, &entry) != nil {
			break // It is being written, and has not been acknowledged.
		}
		known.Apply(entry)
	}
	l := &Loop{options: options, committed: known}
	l.RestartTimers()
	return l, namespace == pidNamespace(), err
}

// pidNamespace is empty on a system that has none.
func pidNamespace() string {
	name, _ := os.Readlink("/proc/self/ns/pid")
	return name
}
