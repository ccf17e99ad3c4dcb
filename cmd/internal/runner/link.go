package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

const (
	// newBrokerWait covers the gap while a newer binary replaces the broker.
	newBrokerWait = 10 * time.Second
	lookEvery     = 100 * time.Millisecond
	retryEvery    = time.Second
	// unavailableFor is how long a call is repeated to a broker that cannot reach its journal.
	unavailableFor = 10 * time.Minute
)

var (
	errFolderGone = errors.New("the project's data folder is gone")
	errShutDown   = errors.New("the broker was shut down")
)

// need says what a call does when the broker was shut down on purpose. One that
// was killed is always started again.
type need int

const (
	// optional waits for as long as it takes someone else to start a broker.
	optional need = iota
	// awaited waits for newBrokerWait.
	awaited
	// needed starts one.
	needed
)

// link is a runner's connection, as the operator. It makes one call at a time.
type link struct {
	tree   project.Tree
	client *client.Client
	need   need
}

func call[Reply any](ctx context.Context, l *link, need need, op proto.Op[proto.RunnerReport, Reply], report proto.RunnerReport) (reply Reply, err error) {
	l.need = need
	var deadline time.Time
	for {
		if err = l.dial(ctx); err == nil {
			reply, err = client.Call(ctx, l.client, op, report)
		}
		if err != nil && l.folderGone() {
			return reply, errFolderGone
		}
		if !proto.HasCode(err, proto.CodeUnavailable) {
			return reply, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(unavailableFor)
		}
		if time.Now().After(deadline) || !connect.Pause(ctx, retryEvery) {
			return reply, err
		}
	}
}

func (l *link) dial(ctx context.Context) (err error) {
	if l.client == nil {
		l.client, err = client.Dial(ctx, client.Options{Dir: l.tree.CommonDir, Start: l.findBroker})
	}
	return err
}

func (l *link) close() {
	if l.client != nil {
		l.client.Close()
	}
}

func (l *link) findBroker(ctx context.Context) error {
	for deadline := time.Now().Add(newBrokerWait); !connect.Answers(l.tree); {
		switch {
		case l.folderGone():
			return errFolderGone
		case l.need == needed || l.brokerKilled():
			return connect.Start(ctx, l.tree)
		case l.need == awaited && time.Now().After(deadline):
			return errShutDown
		case !connect.Pause(ctx, lookEvery):
			return ctx.Err()
		}
	}
	return nil
}

// brokerKilled reports whether a broker has died and left its address behind.
func (l *link) brokerKilled() bool {
	address, err := l.tree.Address()
	if err != nil || launch.Alive(address.Process) {
		return false
	}
	// It may have finished a clean shutdown between those two looks.
	_, err = l.tree.Address()
	return err == nil
}

func (l *link) folderGone() bool {
	_, err := os.Stat(l.tree.TokenFile(proto.CallerOperator))
	return errors.Is(err, fs.ErrNotExist)
}
