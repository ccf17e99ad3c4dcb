package broker

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// knownFile has the rules for when the broker does not answer.
const knownFile = "known"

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
	loaded, _ := config.LastGood(tree.DataDir())
	loop, sameProcesses, err := commit.ReadKnown(commit.Options{
		KnownFile: filepath.Join(tree.DataDir(), knownFile), Host: id.Host, Rules: func() state.Rules { return loaded.Rules },
	})
	if err != nil {
		return nil, err
	}
	s := &services{
		ctx: ctx, offline: true, log: slog.New(slog.DiscardHandler), loop: loop, settings: &settings{},
		folder: &folder{Tree: canonicalTree(tree, id.Place), host: id.Host, tokens: server.Tokens{Key: id.Key}},
	}
	s.settings.current.Store(&loaded)
	k := &LastKnown{call: &call{services: s, caller: proto.CallerHook, request: proto.Request{Dir: dir}}}
	loop.Read(func(v state.View) { k.tx = &state.Tx{View: v, NewID: commit.NewID} }) // Nothing else has this state.
	if sameProcesses {
		k.tx.EndDead(launch.Alive)
	}
	if err := k.call.resolve(origin); err != nil {
		return nil, err
	}
	if start != nil && (k.call.who.Session == "" || !k.call.session().Live()) {
		// If this is refused, so is the edit.
		if started, err := k.tx.ClientStart(*start, k.call.presented, k.call.callerTree()); err == nil {
			k.call.who.Session = started.Session.ID
		}
	}
	k.call.who.Operator = k.call.who.Session == ""
	return k, nil
}

// May answers as proto.OpClientAct would.
func (k *LastKnown) May(act proto.Act) error { return k.tx.May(k.call.who, act) }

// Edit answers as proto.OpEdit would.
func (k *LastKnown) Edit(request proto.EditRequest) (proto.EditReply, error) {
	return k.judge(request, editing, (*state.Tx).Edit)
}

// Commit answers as proto.OpCommit would.
func (k *LastKnown) Commit(request proto.EditRequest) (proto.EditReply, error) {
	return k.judge(request, committing, (*state.Tx).Commit)
}

func (k *LastKnown) judge(request proto.EditRequest, at editPhase, rule func(*state.Tx, state.Who, state.Edit) (proto.EditReply, error)) (proto.EditReply, error) {
	edit, err := k.call.examine(request, at)
	if err != nil || edit.Empty() {
		return proto.EditReply{}, err
	}
	return rule(k.tx, k.call.who, edit)
}
