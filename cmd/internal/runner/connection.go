package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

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

// brokerNeed says what a call does when the broker was shut down on purpose. One that
// was killed is always started again.
type brokerNeed int

const (
	// optional waits for as long as it takes someone else to start a broker.
	optional brokerNeed = iota
	// awaited waits for newBrokerWait.
	awaited
	// needed starts one.
	needed
)

// brokerConnection is a runner's connection, as the operator. It makes one call at a time.
type brokerConnection struct {
	tree   project.Tree
	client *client.Client
	need   brokerNeed
}

func call[Reply any](ctx context.Context, c *brokerConnection, need brokerNeed, op proto.Op[proto.RunnerReport, Reply], report proto.RunnerReport) (reply Reply, err error) {
	c.need = need
	var deadline time.Time
	for {
		if err = c.dial(ctx); err == nil {
			reply, err = client.Call(ctx, c.client, op, report)
		}
		if before := c.tree; err != nil && c.folderGone() {
			return reply, errFolderGone
		} else if c.tree != before {
			continue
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

func (c *brokerConnection) dial(ctx context.Context) (err error) {
	if c.client == nil {
		c.client, err = client.Dial(ctx, client.Options{Dir: c.tree.CommonDir, Start: c.findBroker})
	}
	return err
}

func (c *brokerConnection) close() {
	if c.client != nil {
		c.client.Close()
	}
}

func (c *brokerConnection) findBroker(ctx context.Context) error {
	for deadline := time.Now().Add(newBrokerWait); !connect.Answers(c.tree); {
		switch {
		case gone(c.tree):
			return errFolderGone
		case c.need == needed || connect.Killed(c.tree):
			return connect.Start(ctx, c.tree)
		case c.need == awaited && time.Now().After(deadline):
			return errShutDown
		case !connect.Pause(ctx, lookEvery):
			return ctx.Err()
		}
	}
	return nil
}

// folderGone first looks for a repository that was moved with this process in it.
func (c *brokerConnection) folderGone() bool {
	if !gone(c.tree) {
		return false
	}
	dir, _ := syscall.Getwd()
	moved, err := project.Locate(dir)
	if dir == "" || err != nil || gone(moved) {
		return true
	}
	c.close()
	c.tree, c.client = moved, nil
	return false
}

func gone(tree project.Tree) bool {
	_, err := os.Stat(tree.TokenFile(proto.CallerOperator))
	return errors.Is(err, fs.ErrNotExist)
}
