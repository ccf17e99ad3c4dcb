package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// This file has usage limits, and the relay from one launcher to the next.

const (
	// With no known reset, the first wait is so many backoffs. It doubles up to longestWait.
	backoffsPerWait = 30
	longestWait     = 30 * time.Minute
	// faultWait is how long a fallback that would not start is passed over.
	faultWait = 30 * time.Minute
)

// cannotStart are a shell's statuses for a command that it could not run.
var cannotStart = []int{126, 127}

// launcher is the name under which an agent's sessions meet a limit.
func (a *agent) launcher() proto.LauncherName {
	switch r := a.Runner; {
	case r != nil && r.Launcher != "":
		return r.Launcher
	case r != nil && r.Relay != nil:
		return r.Relay.First
	}
	return cmp.Or(proto.LauncherName(a.last().Binding.Client), "the command of "+proto.LauncherName(a.Name))
}

func (v View) limited(launcher proto.LauncherName) bool {
	return v.Now.Before(v.limits[launcher].Until)
}

// Limits lists the launchers that start nothing now.
func (v View) Limits() (limits []proto.UsageLimit) {
	for _, name := range slices.Sorted(maps.Keys(v.limits)) {
		if v.limited(name) {
			limits = append(limits, v.limits[name])
		}
	}
	return limits
}

// usable lists those of the wanted launchers, and then of the fallbacks, that are not limited.
func (v View) usable(wanted ...proto.LauncherName) []proto.LauncherName {
	return slices.DeleteFunc(slices.Concat(wanted, v.Rules.Fallback), v.limited)
}

// Usable is the launchers to try for a spawn, in order. With none, it says until when.
func (v View) Usable(wanted proto.LauncherName) ([]proto.LauncherName, error) {
	if usable := v.usable(wanted); len(usable) > 0 {
		return usable, nil
	}
	return nil, v.refuseLimited(wanted)
}

func (v View) refuseLimited(launcher proto.LauncherName) error {
	refusal := proto.Errorf(proto.CodeRefused, "%s", DescribeLimit(v.limits[launcher]))
	refusal.Later = true
	return refusal.WithHint("Use another launcher, or list some in the setting fallback. If the limit has been lifted:  baton resume")
}

// nextLauncher is the one with which an agent can go on now, if any.
func (v View) nextLauncher(a *agent) proto.LauncherName {
	usable := v.usable(a.launcher())
	if a.Runner != nil && a.Runner.Relay != nil && !v.limited(a.Runner.Relay.First) {
		usable = append(usable, a.Runner.Relay.First)
	}
	return cmp.Or(usable...)
}

// DescribeLimit words a limit, with its time in UTC.
func DescribeLimit(limit proto.UsageLimit) string {
	until := limit.Until.UTC().Format("2006-01-02 15:04:05 UTC")
	switch {
	case limit.Fault != "":
		return fmt.Sprintf("%s would not start, and is passed over until %s: %s", limit.Launcher, until, limit.Fault)
	case limit.Resets.IsZero():
		return fmt.Sprintf("%s is at a usage limit, and is tried again at %s", limit.Launcher, until)
	}
	return fmt.Sprintf("%s is at a usage limit until %s", limit.Launcher, until)
}

func (v View) atLimit(a *agent) obstacle {
	if !v.limited(a.launcher()) {
		return obstacle{}
	}
	return obstacleOf(proto.ParkUsageLimit, "%s", DescribeLimit(v.limits[a.launcher()]))
}

// Reading is what a session's transcript has said since it was last read.
type Reading struct {
	Transcript string
	Counted    int64
	Tokens     int
	// Limit is the last word, if that is a limit.
	Limit proto.Sign
}

// Read takes in a reading. EnvKnown says whether a successor could be started for a client started by hand.
func (tx *Tx) Read(id proto.SessionID, reading Reading, envKnown bool) {
	session := tx.sessions[id]
	if session == nil || !tx.isLast(*session) || session.Binding.Transcript != reading.Transcript || session.Binding.Counted > reading.Counted {
		return
	}
	a := tx.agents[session.Agent]
	tx.emit(proto.Event{Kind: proto.SessionUsed, Agent: a.Name, Tokens: reading.Tokens, Counted: reading.Counted})
	switch {
	case !session.Live():
	case reading.Limit.Limited:
		tx.meetLimit(a, reading.Limit)
		if next := tx.nextLauncher(a); session.Runner == "" && envKnown && next != "" && !tx.paused {
			tx.relayTo(a, next, true)
			tx.replace(a, proto.EndUsedUp)
		}
		tx.watchLimit(a)
	case reading.Tokens > 0 && session.Limit != nil:
		// The model answers again, so the limit is over for all.
		lifted := *session.Limit
		lifted.Until = tx.Now
		tx.emit(proto.Event{Kind: proto.ProjectLimited, Limit: &lifted})
		tx.leaveLimit(*session)
	}
}

func (tx *Tx) leaveLimit(session proto.Session) {
	if session.Limit != nil {
		session.Limit = nil
		tx.changeSession(session)
	}
}

// meetLimit marks a live session and its launcher as limited.
func (tx *Tx) meetLimit(a *agent, sign proto.Sign) {
	session, name := a.last(), a.launcher()
	before, known := tx.limits[name]
	limit := proto.UsageLimit{Launcher: name, Since: tx.Now, Repeats: before.Repeats}
	switch {
	case tx.limited(name):
	case known && session.Tokens == 0:
		limit.Repeats++
	default:
		limit.Repeats = 0
	}
	if limit.Until = tx.Now.Add(min(backoffsPerWait*tx.Rules.Backoff.Duration<<min(limit.Repeats, 20), longestWait)); sign.Resets.After(tx.Now) {
		limit.Resets, limit.Until = sign.Resets.UTC(), sign.Resets.UTC()
	} else if before.Resets.After(tx.Now) && tx.limited(name) {
		limit.Resets, limit.Until = before.Resets, before.Resets
	}
	tx.emit(proto.Event{Kind: proto.ProjectLimited, Agent: a.Name, Limit: new(limit)})
	limit.SelfResumes = sign.SelfResumes && !session.Binding.Headless
	session.Limit = &limit
	tx.changeSession(session)
}

// watchLimit replaces a session that stands at a limit, once there is a launcher to go on with.
func (tx *Tx) watchLimit(a *agent) {
	session := a.last()
	if !a.live() || session.Limit == nil || session.Host != tx.Host || a.Runner == nil || a.Runner.ID != session.Runner || tx.paused {
		return
	}
	if next := tx.nextLauncher(a); next != "" && (next != a.launcher() || !session.Limit.SelfResumes) {
		tx.replace(a, proto.EndUsedUp)
	}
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
