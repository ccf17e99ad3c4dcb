package broker

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
)

const startWithin = 30 * time.Second

func (c *call) spawn(request proto.SpawnRequest) (proto.SpawnReply, error) {
	if err := cmp.Or(c.localOnly("spawn"), c.awaitPredecessor(request.Agent)); err != nil {
		return proto.SpawnReply{}, err
	}
	if len(request.Env) == 0 {
		request.Env = os.Environ()
	}
	spawning := state.SpawnPlan{SpawnRequest: request}
	err := c.precheck(func(v state.View) (err error) {
		spawning.Agent, err = v.CheckSpawn(c.who, request)
		return err
	})
	// Every machine of a cluster must be able to give the goal.
	c.read(func(v state.View) {
		spawning.PrivateGoal = v.GoalIsUsers(c.who, foldName(request.Agent)) && !c.loop.Clustered()
	})
	if err == nil && !c.replayed {
		err = c.prepare(&spawning)
	}
	if err != nil {
		return proto.SpawnReply{}, err
	}
	reply, err := decide(c, func(tx *state.Tx) (proto.SpawnReply, error) { return tx.Spawn(c.who, spawning) })
	if err == nil && spawning.PrivateGoal {
		err = c.records.Add(reply.Agent, proto.UserMessage{Source: proto.FromGoal, Text: request.Goal, At: time.Now().UTC()})
	}
	if err != nil || request.Terminal.PID != 0 {
		return reply, err
	}
	if err := c.startRunner(reply.Agent, request.Env); err != nil {
		return reply, err
	}
	return c.awaitStart(reply)
}

// prepare chooses the launcher and the worktree, and checks both before anything is spent.
func (c *call) prepare(s *state.SpawnPlan) (err error) {
	if s.Claims, _, err = c.zones(s.Claims, true); err != nil {
		return err
	}
	c.followMoves()
	var last proto.Session
	var lastLauncher proto.LauncherName
	c.read(func(v state.View) { last, _ = v.Last(s.Agent); lastLauncher = v.LastLauncher(s.Agent) })
	s.Place = c.callerTree()
	// An agent goes back to where its work is.
	returns := last.Host == c.folder.host && last.Worktree != "" && last.End != proto.EndLeft
	if returns && !c.hasLanded(s.Agent) && !git.Intact(last.Worktree) {
		if err := c.rebuildWorktree(s.Agent, last.Worktree, s.Env); err != nil {
			return err
		}
	}
	if tree, ok := c.treeOf(last.Worktree); returns && ok && tree.Root == last.Worktree {
		s.Place = c.placeOf(tree)
	}
	if s.Terminal.PID == 0 {
		settings := c.settings.now()
		s.Launcher = cmp.Or(proto.LauncherName(strings.ToLower(string(s.Launcher))), lastLauncher, settings.DefaultLauncher)
		if s.Launcher == "" && len(settings.Launchers) == 1 {
			s.Launcher = slices.Collect(maps.Keys(settings.Launchers))[0]
		}
		if s.Launcher == "" {
			examples, _ := c.builtInLaunchers()
			return proto.Errorf(proto.CodeInvalid, "no launcher was named").
				WithHint("Add one to the command, as in --launcher %s, or set default_launcher:  baton help settings", cmp.Or(cmp.Or(examples...), "NAME"))
		}
		if err := c.chooseLauncher(s); err != nil {
			return err
		}
	}
	if followed, err := c.followWork(s, last); followed || err != nil {
		return err
	}
	if s.Worktree {
		made, err := c.makeWorktree(proto.NewWorktreeRequest{Name: s.Agent, Env: s.Env})
		if err != nil {
			return err
		}
		tree, _ := c.treeOf(made.Path)
		s.Place = c.placeOf(tree)
	}
	return nil
}

// chooseLauncher checks the one that was asked for or, while that is limited, takes the first fallback that works.
func (c *call) chooseLauncher(s *state.SpawnPlan) error {
	usable, err := query(c.services, func(v state.View) ([]proto.LauncherName, error) { return v.Usable(s.Launcher) })
	for _, name := range usable {
		if err = c.checkLauncher(name, cmp.Or(s.Place.Root, c.dir()), s.Env); name == s.Launcher {
			return err
		} else if err == nil {
			s.Wanted, s.Launcher = s.Launcher, name
			return nil
		}
	}
	// The wanted one comes back, whatever is wrong with the others.
	refusal := *proto.AsError(err)
	refusal.Later = true
	return &refusal
}

func (c *call) switchLauncher(request proto.SwitchRequest) (proto.SwitchReply, error) {
	request.Launcher = proto.LauncherName(strings.ToLower(string(request.Launcher)))
	if len(request.Env) == 0 {
		request.Env = os.Environ()
	}
	var last proto.Session
	err := c.precheck(func(v state.View) (err error) {
		last, err = v.CheckSwitch(c.who, request)
		return err
	})
	if err == nil && !c.replayed {
		c.follow(last, true)
		dir := last.Worktree
		if !git.Intact(dir) {
			dir = c.home()
		}
		err = c.checkLauncher(request.Launcher, dir, request.Env)
	}
	if err != nil {
		return proto.SwitchReply{}, err
	}
	reply, err := decide(c, func(tx *state.Tx) (proto.SwitchReply, error) { return tx.Switch(c.who, request) })
	if err != nil {
		return reply, err
	}
	return reply, c.startRunner(reply.Agent, request.Env)
}

func (c *call) awaitStart(reply proto.SpawnReply) (proto.SpawnReply, error) {
	var session proto.Session
	_, err := c.await(waitSpec{topic: reply.Agent, limit: startWithin}, func(v state.View) bool {
		// A session that failed at once may have a successor by now.
		if chain, _ := v.History(c.who, proto.HistoryRequest{Agent: reply.Agent, After: reply.Generation - 1}); len(chain.Generations) > 0 {
			session = chain.Generations[0].Session
		}
		_, alive := v.Runner(reply.Runner)
		return !alive || session.ID != "" && (session.Process.PID != 0 || !session.Running)
	})
	reply.Log, reply.PID = c.folder.OutputFile(reply.Agent), session.Process.PID
	switch {
	case err != nil || reply.PID != 0:
		return reply, err
	case session.End == proto.EndCrashed && session.Exit != nil:
		return reply, proto.Errorf(proto.CodeFailed, "the session of %s did not start: %s", reply.Agent, display.OneLine(session.Exit.Output, 500)).
			WithHint("It is retried a few times, then parked. Repair the launcher, then:  baton spawn %s", reply.Agent)
	}
	return reply, proto.Errorf(proto.CodeFailed, "the session of %s did not start", reply.Agent).WithHint("See why:  baton log %s --output", reply.Agent)
}
