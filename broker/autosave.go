package broker

import (
	"context"
	"maps"
	"time"

	"github.com/baton/baton/broker/internal/radar"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// autosave saves a live session's worktree in the background.
func (b *Broker) autosave(id proto.SessionID, root string) {
	b.again("autosave "+string(id)+root, func() {
		defer b.effects.trees.lock("save " + root)()
		session, err := query(b, func(v state.View) (proto.Session, error) { return v.Session(state.Who{Session: id}) })
		if err != nil || !b.mayHaveWritten(session, root) || !git.Intact(root) {
			return
		}
		ctx, cancel := context.WithTimeout(b.ctx, gatherWithin)
		defer cancel()
		b.warn("saving "+root, git.Autosave(ctx, root, git.AutosaveRef(b.folder.CommonDir, session.Agent, root), time.Now()))
	})
}

// saveScanned saves the live writers' worktrees in which a scan has found news.
func (b *Broker) saveScanned(picture radar.Picture) {
	var writers map[string]proto.Session
	b.read(func(v state.View) { writers = v.LiveWriters() })
	seen := map[string]scanMark{}
	for root, session := range writers {
		if tree := picture.Tree(root); tree != nil && tree.Fault == nil {
			if seen[root] = (scanMark{session.ID, tree.MovedAt}); seen[root] != b.lookout.saved[root] {
				b.autosave(session.ID, root)
			}
		}
	}
	b.lookout.saved = seen
}

// scanMark stands for a worktree's content and its writer.
type scanMark struct {
	session proto.SessionID
	movedAt time.Time
}

// noticeVanished tells of the live writers' worktrees that have gone since the last look.
func (b *Broker) noticeVanished(gone map[string]bool) {
	var writers map[string]proto.Session
	b.read(func(v state.View) { writers = v.LiveWriters() })
	maps.DeleteFunc(gone, func(root string, _ bool) bool { return writers[root].ID == "" })
	for root, session := range writers {
		if git.Intact(root) {
			delete(gone, root)
		} else if !gone[root] {
			saved := git.AutosaveRef(b.folder.CommonDir, session.Agent, root)
			if !git.CommitExists(b.ctx, b.home(), saved) {
				saved = b.lastSave(session, root)
			}
			gone[root] = b.change(b.ctx, func(tx *state.Tx) { tx.Vanished(root, saved, b.home()) }) == nil
		}
	}
}

// lastSave is the ref of the work that an agent's last note saved, if git still has it.
func (b *Broker) lastSave(session proto.Session, root string) string {
	var evidence proto.Evidence
	b.read(func(v state.View) { evidence = v.LastEvidence(session.Agent, root) })
	if evidence.Saved == nil || !git.CommitExists(b.ctx, b.home(), evidence.Saved.Ref) {
		return ""
	}
	return evidence.Saved.Ref
}

// lockTree keeps a worktree that Baton made locked for as long as it has a writer,
// so that git declines to remove it.
func (b *Broker) lockTree(root string) {
	var writer proto.Name
	b.read(func(v state.View) { writer = v.Writer(root).Writer })
	locked := writer != "" && writer != proto.Baton
	if root == b.home() || locked && b.madeAs(root) == "" {
		return
	}
	if tree, ok := git.FindLinked(b.folder.CommonDir, root); ok {
		b.warn("locking or unlocking "+root, tree.SetLocked(locked))
	}
}
