package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// cannotStart are a shell's statuses for a command that it could not run.
var cannotStart = []int{126, 127}

// nextLauncher is the one with which an agent can go on now, if any.
func (v View) nextLauncher(a *agent) proto.LauncherName {
	usable := v.usable(a.launcher())
	if a.Runner != nil && a.Runner.Relay != nil && !v.limited(a.Runner.Relay.First) {
		usable = append(usable, a.Runner.Relay.First)
	}
	return cmp.Or(usable...)
}

// relayTo points an agent's runner at another launcher, or with own gives it a new runner.
func (tx *Tx) relayTo(a *agent, launcher proto.LauncherName, own bool) {
	relay := a.relay()
	if relay.OwnCommand && launcher == relay.First && !own {
		launcher = ""
	}
	tx.arrangeRunner(a, launcher, own)
	runner := *a.Runner
	runner.Relay = &relay
	tx.setRunner(runner)
}

// relay describes how the agent ran before any other launcher took over.
func (a *agent) relay() proto.Relay {
	last, runner := a.last(), a.Runner
	if runner != nil && runner.Relay != nil {
		return *runner.Relay
	}
	relay := proto.Relay{First: a.launcher(), Permissions: cmp.Or(last.Binding.Permissions, proto.MustAsk)}
	if runner == nil {
		relay.First = cmp.Or(a.Launcher, proto.LauncherName(last.Binding.Client))
	} else {
		relay.OwnCommand, relay.Headless = runner.Launcher == "", last.Binding.Headless
	}
	// A script in the background had nobody to ask.
	if last.Binding.Client == "" && a.Launcher != "" && (runner == nil || !runner.Terminal && !runner.Window) {
		relay.Permissions = proto.Unattended
	}
	return relay
}

// passOver takes a fallback that would not start out of the relay for a while, and reports whether it did.
func (tx *Tx) passOver(a *agent) bool {
	exit := a.last().Exit
	if a.Runner == nil || a.Runner.Relay == nil || a.launcher() == a.Runner.Relay.First || exit == nil || !slices.Contains(cannotStart, exit.Status) {
		return false
	}
	fault := cmp.Or(display.OneLine(exit.Output, 300), "see baton doctor")
	limit := proto.UsageLimit{Launcher: a.launcher(), Since: tx.Now, Until: tx.Now.Add(faultWait), Fault: fault}
	tx.emit(proto.Event{Kind: proto.ProjectLimited, Agent: a.Name, Limit: &limit})
	tx.notice(proto.Operator, "%s", DescribeLimit(limit))
	return true
}

// CheckSwitch refuses a switch that cannot go ahead, and returns the agent's last session.
func (v View) CheckSwitch(who Who, request proto.SwitchRequest) (proto.Session, error) {
	if err := v.OperatorOnly(who, "switch an agent"); err != nil {
		return proto.Session{}, err
	}
	a, err := v.find(request.Agent)
	if err != nil {
		return proto.Session{}, err
	}
	refuse := func(why, hint string) (proto.Session, error) {
		return proto.Session{}, proto.Errorf(proto.CodeRefused, "%s is not switched: %s", a.Name, why).WithHint("%s", hint)
	}
	spawn := fmt.Sprintf("baton spawn %s --launcher %s", a.Name, request.Launcher)
	switch {
	case a.Forward != "":
		return refuse("it passed its work to "+string(a.Forward), "Switch that one.")
	case a.Left || a.process() == processNone:
		return refuse("it has no work under way", "Start it:  "+spawn)
	case a.host() != v.Host || a.last().Worktree == "":
		return refuse("it does not work in this clone", "Run this where it works, or stop it and then:  "+spawn)
	case v.paused:
		return refuse("spawning is paused", "Go on:  baton resume")
	case v.limited(request.Launcher):
		return proto.Session{}, v.refuseLimited(request.Launcher)
	}
	if found := v.treeTaken(a); found.cause != "" && !a.live() {
		return refuse(found.words, "See who writes there:  baton worktree list")
	}
	return a.last(), nil
}

// Switch continues an agent with another launcher, whatever state it is in.
func (tx *Tx) Switch(who Who, request proto.SwitchRequest) (proto.SwitchReply, error) {
	last, err := tx.CheckSwitch(who, request)
	if err != nil {
		return proto.SwitchReply{}, err
	}
	a := tx.agents[last.Agent]
	profile := a.Agent
	profile.StartedByHand = last.Generation + 1
	tx.saveAgent(profile)
	tx.relayTo(a, request.Launcher, a.Runner == nil)
	if a.live() {
		tx.replace(a, proto.EndSwitched)
	} else if tx.beginStop(last); !a.Runner.Wanted {
		tx.startSuccessor(a, 0, time.Time{})
	}
	return proto.SwitchReply{
		Agent: a.Name, Launcher: request.Launcher, Generation: last.Generation + 1,
		Permissions: tx.Rules.Allow(a.Runner.Relay.Permissions), Terminal: a.Runner.Terminal,
	}, nil
}
