package broker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// knownFile keeps the last known rules where a hook can read them when the broker does
// not answer: a line with the length of a snapshot, that snapshot, and then an entry a line.
// It is written before each reply, and not synced, as a power cut ends every session.
const knownFile = "known"

// knownLog belongs to the loop.
type knownLog struct {
	file *os.File
	// room is how much may be appended before the file is written afresh.
	room int
}

func (b *Broker) rewriteKnown() {
	log := &b.ledger.known
	log.close()
	snapshot, err := b.ledger.committed.Known().Snapshot()
	if err == nil {
		err = writeFile(b.folder.path(knownFile), fmt.Appendf(nil, "%d\n%s", len(snapshot), snapshot), false)
	}
	if err == nil {
		log.file, err = os.OpenFile(b.folder.path(knownFile), os.O_WRONLY|os.O_APPEND, 0)
	}
	if log.room = max(len(snapshot), 256<<10); err != nil {
		// Rules that are out of date would deny what is allowed.
		os.Remove(b.folder.path(knownFile))
	}
}

func (b *Broker) appendKnown(entries []state.Entry) {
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
	log := &b.ledger.known
	line, err := json.Marshal(kept)
	if log.room -= len(line); err == nil && log.room > 0 && log.file != nil {
		if _, err = log.file.Write(append(line, '\n')); err == nil {
			return
		}
	}
	b.rewriteKnown()
}

func (l *knownLog) close() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}

func readKnown(file string) (*state.State, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	header, rest, _ := bytes.Cut(content, []byte("\n"))
	size, err := strconv.Atoi(string(header))
	if err != nil || size < 0 || size > len(rest) {
		return nil, errors.New("the last known rules are cut short")
	}
	known, err := state.Restore(rest[:size])
	for line := range bytes.Lines(rest[size:]) {
		var entry state.Entry
		if err != nil || json.Unmarshal(line, &entry) != nil {
			break // It is being written, and has not been acknowledged.
		}
		known.Apply(entry)
	}
	return known, err
}

// LastKnown judges by the rules that a repository's broker last knew, for when it
// does not answer. It stores nothing.
type LastKnown struct {
	call *call
	tx   *state.Tx
}

// OpenLastKnown reads the rules for a caller in dir. A client gives its binding, in case it has no session yet.
func OpenLastKnown(ctx context.Context, dir string, origin proto.Origin, start *proto.ClientStartRequest) (*LastKnown, error) {
	tree, err := project.Locate(dir)
	if err != nil {
		return nil, err
	}
	id, err := readIdentity(tree.DataDir())
	if err != nil {
		return nil, err
	}
	if id.Place != "" && !project.SameFile(id.Place, tree.CommonDir) {
		return nil, errors.New("the last known rules are those of another folder")
	}
	known, err := readKnown(filepath.Join(tree.DataDir(), knownFile))
	if err != nil {
		return nil, err
	}
	b := &Broker{
		ctx: ctx, offline: true, log: slog.New(slog.DiscardHandler), ledger: &ledger{committed: known}, settings: &settings{},
		folder: &folder{Tree: respell(tree, id.Place), host: id.Host, issuer: issuer{key: id.Key}},
	}
	loaded, _ := config.LastGood(tree.DataDir())
	b.settings.current.Store(&loaded)
	b.wake()
	k := &LastKnown{call: &call{Broker: b, caller: proto.CallerHook, request: proto.Request{Dir: dir}}, tx: &state.Tx{View: b.viewOf(known), NewID: newID}}
	k.tx.EndDead(launch.Alive)
	if err := k.call.resolve(origin); err != nil {
		return nil, err
	}
	if start != nil && (k.call.who.Session == "" || !k.call.session().Live()) {
		// If this is refused, so is the edit.
		if started, err := k.tx.ClientStart(*start, k.call.presented, k.call.place()); err == nil {
			k.call.who.Session = started.Session.ID
		}
	}
	k.call.who.Operator = k.call.who.Session == ""
	return k, nil
}

// IsSession reports whether the caller is an agent, and not the operator.
func (k *LastKnown) IsSession() bool { return !k.call.who.Operator }

// Edit answers as proto.OpEdit would.
func (k *LastKnown) Edit(request proto.EditRequest) (proto.EditReply, error) {
	return k.judge(request, editing, (*state.Tx).Edit)
}

// Commit answers as proto.OpCommit would.
func (k *LastKnown) Commit(request proto.EditRequest) (proto.EditReply, error) {
	return k.judge(request, committing, (*state.Tx).Commit)
}

func (k *LastKnown) judge(request proto.EditRequest, at moment, rule func(*state.Tx, state.Who, state.Edit) (proto.EditReply, error)) (proto.EditReply, error) {
	edit, err := k.call.examine(request, at)
	if err != nil || edit.Empty() {
		return proto.EditReply{}, err
	}
	return rule(k.tx, k.call.who, edit)
}
