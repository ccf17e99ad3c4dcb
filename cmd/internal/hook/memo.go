package hook

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// memo names something that one hook of a conversation leaves for a later one.
// Losing one costs a reminder or a wake, never a message or a rule, so failures
// to write are passed over.
type memo string

const (
	// disorientedMemo holds the source of a start that the model has not been told of.
	disorientedMemo memo = "disoriented"
	// deferredMemo holds text from a moment at which the model could not hear it.
	deferredMemo memo = "deferred"
	// compactedMemo marks an automatic compaction that no request to hand over has followed.
	compactedMemo memo = "compacted"
	// delegatingMemo marks the time in which a subagent runs whose events look like its parent's.
	delegatingMemo memo = "delegating"
	// idleMemo marks the time between two turns.
	idleMemo memo = "idle"
	// watcherMemo holds the pid of the one process that may wake the client.
	watcherMemo memo = "watcher"
)

// keepMemos is how long the memos of a client that never said goodbye are kept.
const keepMemos = 7 * 24 * time.Hour

// memos is the folder of the memos of one conversation in one process.
type memos string

func memosOf(tree project.Tree, kind proto.ClientKind, conversation proto.ConversationID, pid int) memos {
	digest := sha256.Sum256(fmt.Append(nil, conversation, " ", pid))
	return memos(filepath.Join(tree.DataDir(), "conversations", string(kind)+"-"+hex.EncodeToString(digest[:12])))
}

func (m memos) path(name memo) string { return filepath.Join(string(m), string(name)) }

func (m memos) has(name memo) bool {
	_, err := os.Stat(m.path(name))
	return err == nil
}

func (m memos) read(name memo) string {
	text, _ := os.ReadFile(m.path(name))
	return string(text)
}

func (m memos) take(name memo) string {
	text := m.read(name)
	if text != "" {
		m.remove(name)
	}
	return text
}

func (m memos) write(name memo, text string) { m.store(name, text, os.O_TRUNC) }
func (m memos) add(name memo, text string)   { m.store(name, text, os.O_APPEND) }

func (m memos) store(name memo, text string, flag int) {
	// Not MkdirAll: a data folder that was just removed must not come back.
	_ = os.Mkdir(filepath.Dir(string(m)), 0o700)
	_ = os.Mkdir(string(m), 0o700)
	if file, err := os.OpenFile(m.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o600); err == nil {
		_, _ = file.WriteString(text)
		file.Close()
	}
}

// remove reports whether the memo was there.
func (m memos) remove(name memo) bool { return os.Remove(m.path(name)) == nil }

func (m memos) discard() { _ = os.RemoveAll(string(m)) }

// sweep discards the old memos of all conversations.
func (m memos) sweep() {
	parent := filepath.Dir(string(m))
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepMemos {
			memos(filepath.Join(parent, entry.Name())).discard()
		}
	}
}

// projectLink leads from a conversation to its repository. Only a worktree outside the
// main checkout needs one, for when its own link is damaged.
func projectLink(kind proto.ClientKind, conversation proto.ConversationID) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "baton", fmt.Sprintf("%s-%.12x", kind, sha256.Sum256([]byte(conversation))))
}

func (v *visit) rememberProject(home string) {
	link := projectLink(v.kind, v.event.Conversation)
	if link == "" || home == "" || strings.HasPrefix(home+"/", filepath.Dir(v.tree.CommonDir)+"/") && filepath.Base(v.tree.CommonDir) == ".git" {
		return
	}
	memos(link).sweep()
	_ = os.MkdirAll(filepath.Dir(link), 0o700)
	_ = os.Symlink(v.tree.CommonDir, link)
}

func lastProject(kind proto.ClientKind, conversation proto.ConversationID) []string {
	if dir, err := os.Readlink(projectLink(kind, conversation)); err == nil {
		return []string{dir}
	}
	return nil
}
