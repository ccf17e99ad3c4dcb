// Package runner is the process that starts an agent's sessions one after
// another, for a spawn and for baton run. It holds their environment and
// outlives the broker. It decides nothing: it obeys orders and reports what
// became of each process.
package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// Options say which runner this process is.
type Options struct {
	ID proto.RunnerID
	// Dir is the caller's directory, in the project.
	Dir string
	// Command is that of baton run. A spawn's command comes with each order.
	Command []string
	// Terminal gives the sessions our streams, in place of a log.
	Terminal bool
	// Signals are passed on to the session, and no other is started after one.
	Signals <-chan os.Signal
	// Say tells the person what happens between two sessions.
	Say func(string)
}

// Outcome is how the last session ended.
type Outcome struct {
	Agent      proto.Name `json:"agent"`
	Generation int        `json:"generation"`
	Status     int        `json:"status"`
}

// cannotStart is a shell's status for a command that it could not run.
const cannotStart = 127

type runner struct {
	Options
	tree     project.Tree
	broker   *brokerConnection
	terminal *launch.Terminal
	env      []string
	outcome  Outcome
	// last is the report on the last session that was run.
	last proto.RunnerReport
	// quit is the signal that told us to end.
	quit os.Signal
}

// Run follows the broker's orders until there is nothing more to start.
func Run(ctx context.Context, options Options) (Outcome, error) {
	tree, err := project.Locate(options.Dir)
	if err != nil {
		return Outcome{}, err
	}
	r := &runner{Options: options, tree: tree, broker: &brokerConnection{tree: tree}, env: os.Environ()}
	defer r.broker.close()
	if options.Terminal {
		r.terminal = launch.OpenTerminal()
	}
	if err := r.attach(ctx); err != nil {
		return r.outcome, err
	}
	err = r.followOrders(ctx)
	if err != nil && r.last.Session != "" {
		// The session's own status matters more than the loss of its broker.
		r.Say(render.Error(err))
		return r.outcome, nil
	}
	return r.outcome, err
}

func (r *runner) attach(ctx context.Context) error {
	self, err := launch.Identify(os.Getpid())
	if err != nil {
		return err
	}
	reply, err := call(ctx, r.broker, needed, proto.OpRunnerAttach, proto.RunnerReport{Runner: r.ID, Process: self, Terminal: r.Terminal})
	r.outcome.Agent = reply.Agent
	if len(reply.Env) > 0 {
		r.env = reply.Env
		if r.Terminal {
			r.env = append(r.env, terminalEnv()...)
		}
	}
	return err
}

// terminalEnv describes our terminal, which is not that of whoever asked for the spawn.
func terminalEnv() []string {
	var env []string
	for _, name := range []string{"TERM", "TMUX", "TMUX_PANE"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (r *runner) followOrders(ctx context.Context) error {
	for waiting := ""; r.quit == nil; {
		order, err := r.nextOrder(ctx, waiting)
		switch {
		case r.quit != nil:
			return r.giveUp(ctx, order)
		case err != nil:
			return err
		case order.Action == proto.ActionStart:
			waiting = ""
			if order.Session.ID == r.last.Session {
				// The broker has not taken in our report. It is repeated; the session is not.
				time.Sleep(retryEvery)
			} else {
				r.last = r.runSession(ctx, order)
			}
			if _, err := call(ctx, r.broker, needed, proto.OpRunnerExited, r.last); err != nil {
				return err
			}
		case order.Action == proto.ActionWait:
			waiting = order.Reason
			r.Say(fmt.Sprintf("%s is parked: %s", r.outcome.Agent, order.Reason))
		case r.last.Session == "":
			return proto.Errorf(proto.CodeRefused, "%s was not started: %s", r.outcome.Agent, cmp.Or(order.Reason, "it is no longer wanted")).
				WithHint("See where it stands:  baton status")
		default:
			if order.Reason != "" {
				r.Say(order.Reason)
			}
			return nil
		}
	}
	return nil
}

// nextOrder waits for an order while no session runs, or for a signal.
func (r *runner) nextOrder(ctx context.Context, waiting string) (order proto.Order, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		order, err = call(ctx, r.broker, awaited, proto.OpRunnerNext, proto.RunnerReport{Runner: r.ID, Waiting: waiting})
	}()
	select {
	case r.quit = <-r.Signals:
		cancel()
		<-answered
	case <-answered:
	}
	return order, err
}

// giveUp tells the broker of a signal that came between two sessions.
func (r *runner) giveUp(ctx context.Context, unheeded proto.Order) error {
	exit := proto.Exit{Status: 128 + int(r.quit.(syscall.Signal))}
	if r.last.Session == "" {
		r.outcome.Status = exit.Status
	}
	ctx, cancel := context.WithTimeout(ctx, newBrokerWait)
	defer cancel()
	// If this fails, the broker learns the same from our death.
	_, _ = call(ctx, r.broker, awaited, proto.OpRunnerExited, proto.RunnerReport{Runner: r.ID, Session: unheeded.Session.ID, Exit: exit, Quit: true})
	return nil
}
