package hook

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// markerFile names something that one hook of a conversation leaves for a later one.
// Losing one costs a reminder or a wake, never a message or a rule, so failures
// to write are passed over.
type markerFile string

const (
	// unannouncedMarker holds the source of a start that the model has not been told of.
	unannouncedMarker markerFile = "disoriented"
	// deferredMarker holds text from a moment at which the model could not hear it.
	deferredMarker markerFile = "deferred"
	// compactedMarker marks an automatic compaction that no request to hand over has followed.
	compactedMarker markerFile = "compacted"
	// delegatingMarker marks the time in which a subagent runs whose events look like its parent's.
	delegatingMarker markerFile = "delegating"
	// continuedMarker holds the reason for which a turn was last kept going.
	continuedMarker markerFile = "continued"
	// idleMarker marks the time between two turns.
	idleMarker markerFile = "idle"
	// openedMarker marks a conversation whose first prompt has stood for its start.
	openedMarker markerFile = "opened"
	// transcriptMarker has a line for each reply of the model, for a client with no transcript to follow.
	transcriptMarker markerFile = "transcript.jsonl"
	// watcherMarker holds the pid of the one process that may wake the client.
	watcherMarker markerFile = "watcher"
)

// keepMarkers is how long the markers of a client that never said goodbye are kept.
const keepMarkers = 7 * 24 * time.Hour

// markerFiles is the folder of the markers of one conversation in one process.
type markerFiles string

func markersOf(tree project.Tree, kind proto.ClientKind, conversation proto.ConversationID, pid int) markerFiles {
	digest := sha256.Sum256(fmt.Append(nil, conversation, " ", pid))
	return markerFiles(filepath.Join(tree.DataDir(), "conversations", string(kind)+"-"+hex.EncodeToString(digest[:12])))
}

func (m markerFiles) path(name markerFile) string { return filepath.Join(string(m), string(name)) }

func (m markerFiles) has(name markerFile) bool {
	_, err := os.Stat(m.path(name))
	return err == nil
}

func (m markerFiles) read(name markerFile) string {
	text, _ := os.ReadFile(m.path(name))
	return string(text)
}

func (m markerFiles) take(name markerFile) string {
	text := m.read(name)
	if text != "" {
		m.remove(name)
	}
	return text
}

func (m markerFiles) write(name markerFile, text string) { m.store(name, text, os.O_TRUNC) }
func (m markerFiles) add(name markerFile, text string)   { m.store(name, text, os.O_APPEND) }

func (m markerFiles) store(name markerFile, text string, flag int) {
	// Not MkdirAll: a data folder that was just removed must not come back.
	_ = os.Mkdir(filepath.Dir(string(m)), 0o700)
	_ = os.Mkdir(string(m), 0o700)
	if file, err := os.OpenFile(m.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o600); err == nil {
		_, _ = file.WriteString(text)
		file.Close()
	}
}

// remove reports whether the marker was there.
func (m markerFiles) remove(name markerFile) bool { return os.Remove(m.path(name)) == nil }

func (m markerFiles) discard() { _ = os.RemoveAll(string(m)) }

// removeOld discards the old markers of all conversations.
func (m markerFiles) removeOld() {
	parent := filepath.Dir(string(m))
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepMarkers {
			markerFiles(filepath.Join(parent, entry.Name())).discard()
		}
	}
}
