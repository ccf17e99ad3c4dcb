package broker

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

// startRunner starts the runner that a committed decision gave an agent, and
// waits until it has attached. From then on the runner holds the environment.
// Starting one twice is safe, as only the first to attach runs anything.
func (c *call) startRunner(name proto.Name, env []string) error {
	var runner proto.Runner
	var due bool
	c.read(func(v state.View) { runner, due = v.RunnerOf(name) })
	if !due || runner.Process.PID != 0 || runner.Host != c.folder.host {
		return nil
	}
	env = launch.CleanEnv(env)
	c.effects.runnerEnvs.store(runner.ID, env)
	defer c.effects.runnerEnvs.delete(runner.ID)
	err := c.detachRunner(runner, env)
	if err == nil {
		err = c.awaitAttach(runner)
	}
	if err != nil && c.ctx.Err() == nil {
		return cmp.Or(c.loop.Change(c.ctx, func(tx *state.Tx) { tx.LoseRunner(runner.ID, err.Error()) }), err)
	}
	return err
}

func (c *call) detachRunner(runner proto.Runner, env []string) error {
	executable, err := c.executable()
	if err != nil {
		return err
	}
	launcher, err := c.launcher(runner.Launcher)
	if err != nil {
		return err
	}
	log := c.folder.OutputFile(runner.Agent)
	if err := os.MkdirAll(filepath.Dir(log), 0o700); err != nil {
		return err
	}
	// The runner outlives a worktree that is removed, so it stands in the git folder.
	command := launch.Command{Args: []string{executable, "runner", string(runner.ID)}, Dir: c.folder.CommonDir, Env: env, Log: log}
	if launcher.Tmux {
		window := []string{"tmux", "new-session", "-d", "-s", "baton-" + string(runner.Agent) + "-" + string(runner.ID[:4])}
		if launch.Getenv(env, "TMUX") != "" {
			window = []string{"tmux", "new-window", "-d"}
		}
		// tmux expands # in a start directory.
		window = append(window, "-n", string(runner.Agent), "-c", strings.ReplaceAll(command.Dir, "#", "##"), "--")
		command.Args = append(append(window, command.Args...), "--terminal")
	}
	_, _, err = launch.Detach(command)
	return err
}

func (c *call) awaitAttach(runner proto.Runner) error {
	// The runner must get its environment even if the caller does not stay to hear of it.
	c.present = func() bool { return true }
	attached, err := c.await(waitSpec{topic: runner.Agent, limit: 15 * time.Second}, func(v state.View) bool {
		now, alive := v.Runner(runner.ID)
		return !alive || now.Process.PID != 0
	})
	if err == nil && !attached {
		err = proto.Errorf(proto.CodeFailed, "the runner of %s did not report", runner.Agent).WithHint("See why:  baton log %s --output", runner.Agent)
	}
	return err
}

func (c *call) runnerAttach(report proto.RunnerReport) (proto.AttachReply, error) {
	if err := c.operatorOnly("act as a runner"); err != nil {
		return proto.AttachReply{}, err
	}
	env := c.effects.runnerEnvs.load(report.Runner)
	name, err := decide(c, func(tx *state.Tx) (proto.Name, error) { return tx.Attach(report) })
	return proto.AttachReply{Agent: name, Env: env}, err
}

func runnerReport(record func(*state.Tx, proto.RunnerReport)) func(*call, proto.RunnerReport) (proto.None, error) {
	return func(c *call, report proto.RunnerReport) (proto.None, error) {
		if err := c.operatorOnly("act as a runner"); err != nil {
			return proto.None{}, err
		}
		var session proto.Session
		c.read(func(v state.View) { session = v.SessionByID(report.Session) })
		if c.follow(session, true); report.Exit.Output != "" {
			report.Exit.Output = c.withoutUserWords(session.Agent, report.Exit.Output)
		}
		return c.decideNoReply(func(tx *state.Tx) error { record(tx, report); return nil })
	}
}

func (c *call) runnerNext(report proto.RunnerReport) (proto.Order, error) {
	if err := c.operatorOnly("act as a runner"); err != nil {
		return proto.Order{}, err
	}
	for {
		var runner proto.Runner
		var order proto.Order
		c.read(func(v state.View) { runner, _ = v.Runner(report.Runner) })
		given, err := c.await(waitSpec{topic: runner.Agent, limit: forever}, func(v state.View) (given bool) {
			runner, _ = v.Runner(report.Runner)
			order, given = v.Order(report)
			return given
		})
		switch {
		case err != nil || !given:
			return order, cmp.Or[error](err, proto.Errorf(proto.CodeTimeout, "the runner has gone"))
		case order.Action == proto.ActionStart:
			if order, err = c.startOrder(order, runner); err == nil {
				return order, nil
			}
			report := proto.RunnerReport{Runner: runner.ID, Session: order.Session.ID, Exit: proto.Exit{Status: 127, Output: err.Error()}}
			err = c.loop.Change(c.ctx, func(tx *state.Tx) { tx.Exited(report) })
		case order.Action == proto.ActionStop && report.Session == "":
			// The session was ended before the runner began it, so there is no process to stop.
			report := proto.RunnerReport{Runner: runner.ID, Session: order.Session.ID}
			err = c.loop.Change(c.ctx, func(tx *state.Tx) { tx.Exited(report) })
		default:
			return order, nil
		}
		if err != nil {
			return order, err
		}
	}
}

// startOrder adds to an order what must not be in the journal, or needs I/O.
func (c *call) startOrder(order proto.Order, runner proto.Runner) (proto.Order, error) {
	if root := order.Session.Worktree; root != "" {
		if err := c.rebuildWorktree(order.Session.Agent, root, nil); err != nil {
			return order, err
		}
	}
	who := state.Who{Session: order.Session.ID}
	brief, err := query(c.services, func(v state.View) (proto.Brief, error) { return v.Brief(who, order.Session.Agent) })
	if err != nil {
		return order, err
	}
	brief = c.withRecord(who, brief)
	if order.Brief, err = c.writeBrief(c.renderBrief(brief)); err != nil {
		return order, fmt.Errorf("writing the brief: %w", err)
	}
	order.Env = c.treeEnv(order.Session.Worktree, order.Session.Agent)
	order.Token = c.folder.tokens.Issue(proto.Caller(server.LocalSession + string(order.Session.ID)))
	if !runner.Terminal || brief.MustAccept || brief.Note != nil && brief.Note.Kind != proto.NoteClosing || brief.FirstPrompt != "" && brief.Generation == 1 {
		order.Prompt = note.StartPrompt(brief, order.Brief)
	}
	if !runner.Terminal {
		order.Log = c.folder.OutputFile(runner.Agent)
	}
	if runner.Launcher == "" {
		return order, nil
	}
	order.Command, err = c.launchCommand(runner, order)
	return order, err
}
