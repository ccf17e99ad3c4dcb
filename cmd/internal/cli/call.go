package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

var warnOfSettings sync.Once

// dial connects as the caller, starting the broker if need be. A faulty settings
// file stops the operator, who can repair it, and only warns an agent.
func dial(ctx context.Context) (*client.Client, error) {
	var fault error
	if !connect.Remote() {
		tree, err := locate()
		if err != nil {
			return nil, err
		}
		var settings config.Config
		if settings, fault, err = config.Usable(tree.DataDir()); err != nil {
			return nil, err
		}
		fault = cmp.Or(fault, settings.CheckLaunchers(clients.Kinds()))
	}
	c, err := connect.Command(ctx, ".")
	if err != nil || fault == nil {
		return c, err
	}
	if session, err := isSession(ctx, c); !session && err == nil {
		c.Close()
		return nil, fault
	}
	warnOfSettings.Do(func() {
		_ = writeText(os.Stderr, "baton: warning: the last good settings hold, because of "+render.Error(fault))
	})
	return c, nil
}

// locate finds the worktree that holds the current directory.
func locate() (project.Tree, error) {
	dir, err := os.Getwd()
	if err != nil {
		return project.Tree{}, proto.Errorf(proto.CodeInvalid, "the current directory is gone: %v", err).
			WithHint("Change to your repository.")
	}
	return project.Locate(dir)
}

// call performs one operation on a connection of its own.
func call[Request, Reply any](ctx context.Context, op proto.Op[Request, Reply], request Request) (Reply, error) {
	c, err := dial(ctx)
	if err != nil {
		var none Reply
		return none, err
	}
	defer c.Close()
	return client.Call(ctx, c, op, request)
}

// ask performs one operation and prints its reply, as JSON or in words.
func ask[Request, Reply any](ctx context.Context, a *app, op proto.Op[Request, Reply], request Request, words func(Reply) string) error {
	reply, err := call(ctx, op, request)
	if err != nil {
		return err
	}
	return a.print(reply, words(reply))
}

// interruptible ends the context at Ctrl-C, TERM or HUP, for a command that has
// something to undo. A second signal ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, endingSignals()...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// endingSignals leaves out HUP under nohup, where catching it would undo the ignoring.
func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
}

// dialFollower connects as dial does. A command that follows gets a connection that respects a shutdown.
func dialFollower(ctx context.Context, follows bool) (*client.Client, error) {
	c, err := dial(ctx)
	if err != nil || !follows {
		return c, err
	}
	c.Close()
	return connect.Watching(ctx, ".")
}

const quickCallTimeout = 2 * time.Second

// callIfRunning asks a broker that already runs, briefly, and never starts one.
func callIfRunning[Request, Reply any](ctx context.Context, op proto.Op[Request, Reply], request Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	c, err := connect.Existing(ctx, ".")
	if err != nil {
		var none Reply
		return none, err
	}
	defer c.Close()
	return client.Call(ctx, c, op, request)
}

// callerIsSession asks the broker, which alone knows a client that its hooks have bound.
func callerIsSession(ctx context.Context) (bool, error) {
	if connect.Origin().Token != "" {
		return true, nil
	}
	c, err := dial(ctx)
	if err != nil {
		return false, err
	}
	defer c.Close()
	return isSession(ctx, c)
}

// isSession is false, with no error, for the operator.
func isSession(ctx context.Context, c *client.Client) (bool, error) {
	_, err := client.Call(ctx, c, proto.OpSelf, proto.None{})
	if proto.HasCode(err, proto.CodeInvalid) {
		return false, nil
	}
	return err == nil, err
}

// mayAct asks whether the caller may do what a command carries out by itself.
func mayAct(ctx context.Context, act proto.Act) error {
	_, err := call(ctx, proto.OpClientAct, proto.ActRequest{Act: act})
	return err
}

// mayActOffline is mayAct for a command that must run with no broker, and so goes by what the last one knew.
func mayActOffline(ctx context.Context, act proto.Act) error {
	dir, _ := os.Getwd()
	if known, err := broker.OpenLastKnown(ctx, dir, *connect.CommandOrigin(), nil); err == nil {
		return known.May(act)
	}
	return nil
}

// needLocal refuses a command that makes sense only on the broker's machine.
func needLocal(command string) error {
	if !connect.Remote() {
		return nil
	}
	return proto.Errorf(proto.CodeInvalid, "baton %s does not work through %s", command, connect.EnvURL).
		WithHint("Run it in the repository on the broker's machine, with %s unset.", connect.EnvURL)
}
