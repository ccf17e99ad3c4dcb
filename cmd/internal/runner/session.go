package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// runSession runs one session until it and all that it left behind are gone.
func (r *runner) runSession(ctx context.Context, order proto.Order) proto.RunnerReport {
	report := proto.RunnerReport{Runner: r.ID, Session: order.Session.ID}
	if r.last.Session != "" && r.Terminal {
		r.Say(fmt.Sprintf("starting %s, generation %d", order.Session.Agent, order.Session.Generation))
	}
	child, err := r.start(order)
	if err != nil {
		report.Exit = proto.Exit{Status: cannotStart, Output: err.Error()}
		r.Say(render.Error(err))
	} else {
		report.Process = child.Process()
		report.Exit = r.supervise(ctx, child, report, order.Grace.Duration)
		if report.Limit = clients.LimitAtExit(report.Exit); r.Terminal {
			report.Exit.Output = "" // The person has seen it, and it may hold their words.
		}
	}
	report.Quit = r.quit != nil
	r.outcome = Outcome{Agent: order.Session.Agent, Generation: order.Session.Generation, Status: report.Exit.Status}
	return report
}

func (r *runner) start(order proto.Order) (*launch.Child, error) {
	first := r.last.Session == ""
	command := launch.Command{
		Args: order.Command,
		Dir:  order.Session.Worktree,
		Log:  order.Log,
		Env: append(slices.Concat(clients.CleanEnv(r.env), order.Env),
			proto.EnvSession+"="+string(order.Token),
			proto.EnvGeneration+"="+strconv.Itoa(order.Session.Generation),
			proto.EnvBrief+"="+order.Brief),
	}
	if len(order.Command) == 0 {
		command.Args = arguments(r.Command, first, order.Brief, order.Prompt, order.Session.Worktree)
		// A script that is repeated unchanged may have relative paths among its arguments.
		if (first || clients.OfProgram(r.Command[0]) == nil) && within(r.Dir, order.Session.Worktree) {
			command.Dir = r.Dir
		}
	}
	if r.terminal != nil {
		command.KeepErrors = tellsLimitAtExit(command.Args)
		return r.terminal.Start(command)
	}
	return launch.Start(command)
}

// tellsLimitAtExit reports whether a command's error output may be the only sign of a usage limit.
func tellsLimitAtExit(command []string) bool {
	if len(command) > 1 && command[1] == "launcher" {
		return slices.Contains(command, "--terminal=false")
	}
	client := clients.OfProgram(command[0])
	return client != nil && client.Facts().LimitAtExit != nil && client.Mode(command) == adapter.Headless
}

func within(dir, worktree string) bool {
	if _, err := os.Stat(dir); err != nil {
		return false
	}
	tree, err := project.Locate(dir)
	return err == nil && (tree.Root == worktree || worktree == "")
}

func (r *runner) supervise(ctx context.Context, child *launch.Child, report proto.RunnerReport, grace time.Duration) proto.Exit {
	exited := make(chan proto.Exit, 1)
	go func() { exited <- child.Wait() }()

	listening, stopListening := context.WithCancel(ctx)
	defer stopListening()
	var listener sync.WaitGroup
	listener.Go(func() {
		if order, ordered := r.awaitStop(ctx, listening, report); ordered {
			grace = cmp.Or(order.Grace.Duration, grace)
			child.Stop(grace, r.spare)
		}
	})
	for {
		select {
		case r.quit = <-r.Signals:
			child.Signal(r.quit.(syscall.Signal))
		case exit := <-exited:
			stopListening()
			listener.Wait()
			child.Stop(grace, r.spare)
			return exit
		}
	}
}

// awaitStop reports the start, however soon the session ends, and then listens
// for the order to stop it. Trouble with the broker never ends a session.
func (r *runner) awaitStop(ctx, listening context.Context, report proto.RunnerReport) (proto.Order, bool) {
	_, err := call(ctx, r.broker, needed, proto.OpRunnerStarted, report)
	if disowned(err) {
		return proto.Order{}, true
	}
	for {
		order, err := call(listening, r.broker, optional, proto.OpRunnerNext, report)
		if err == nil && (order.Action == proto.ActionStop || order.Action == proto.ActionExit) {
			return order, true
		}
		if errors.Is(err, errFolderGone) || !connect.Pause(listening, retryEvery) {
			return proto.Order{}, false
		}
	}
}

// disowned reports whether the broker answered that the session is not ours to run.
func disowned(err error) bool {
	return proto.HasCode(err, proto.CodeRefused) || proto.HasCode(err, proto.CodeNotFound)
}

// spare protects what a session may have started on others' behalf: the broker,
// and through it other agents' runners.
func (r *runner) spare(process proto.Process) bool {
	if address, err := r.tree.Address(); err == nil && address.Process == process {
		return true
	}
	args, err := launch.Arguments(process.PID)
	if err != nil || len(args) < 3 || !isBaton(args[0]) {
		return false
	}
	return args[1] == "runner" || args[1] == "serve" && args[2] == "--detached"
}

func isBaton(program string) bool {
	self, _ := os.Executable()
	name := filepath.Base(program)
	return name == "baton" || name == filepath.Base(self)
}

// arguments is the command of one generation of baton run.
func arguments(command []string, first bool, brief, prompt, worktree string) []string {
	expanded := config.Launcher{Command: command}.Expand(brief, prompt, worktree)
	if client := clients.OfProgram(command[0]); client != nil {
		return slices.Concat(command[:1], client.RunArguments(expanded[1:], first, prompt))
	}
	return expanded
}

// ExecBuiltIn replaces this process with the client that a built-in launcher starts, in the current worktree.
func ExecBuiltIn(kind proto.ClientKind, session adapter.Launch) (err error) {
	if session.Tree, err = project.Locate("."); err != nil {
		return err
	}
	program, err := launch.LookPath(string(kind), ".", os.Environ())
	if err != nil {
		return err
	}
	client := clients.Find(kind)
	if more := client.Facts().LaunchEnv; more != nil {
		for _, variable := range more(session) {
			name, value, _ := strings.Cut(variable, "=")
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return syscall.Exec(program, append([]string{string(kind)}, client.LaunchArguments(session)...), os.Environ())
}
