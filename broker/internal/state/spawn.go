package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

const day = 24 * time.Hour

// SpawnPlan is a request to start a session, with its zones parsed and its launcher chosen.
type SpawnPlan struct {
	proto.SpawnRequest
	Place TreeFacts
	// PrivateGoal means that the goal goes into the agent's record, and not into the journal.
	PrivateGoal bool
	// Wanted is the launcher that was asked for, if a fallback stands in for it.
	Wanted proto.LauncherName
}

// GoalIsUsers reports whether a spawn's goal is the user's own words, and not a task's or an agent's.
func (v View) GoalIsUsers(who Who, name proto.Name) bool { return who.Operator && !v.inCrew(name) }

// CheckSpawn refuses a spawn that could not go ahead in any worktree.
func (v View) CheckSpawn(who Who, request proto.SpawnRequest) (proto.Name, error) {
	name, _, err := parseIdentity(request.Agent, request.Role)
	if err != nil {
		return "", err
	}
	if _, err := v.Speaker(who); err != nil {
		return "", err
	}
	if len(request.Goal) > proto.MaxMessageBytes {
		return "", proto.Errorf(proto.CodeLimit, "the goal is over the limit of %d KiB", proto.MaxMessageBytes>>10).
			WithHint("Put the long part in a file, and give its path.")
	}
	if err := v.checkNameFree(name); err != nil {
		return "", err
	}
	a := cmp.Or(v.agents[name], &agent{})
	var found obstacle
	if request.Terminal.PID == 0 {
		if spent := v.overBudget(); spent.cause != "" {
			return "", proto.Errorf(proto.CodeRefused, "%s is not started: %s", name, spent.words).WithHint("Raise that setting, or wait for the day to pass.")
		}
		found = cmp.Or(v.pause(), v.overSpawnCap(a))
	}
	if !who.Operator {
		found = cmp.Or(found, v.pause(), v.overStartCap(a))
	}
	if found.cause != "" {
		refusal := proto.Errorf(proto.CodeRefused, "%s is not started: %s", name, found.words)
		refusal.Later = true
		return "", refusal.WithHint("Try again later, or change that setting. See what is running:  baton status")
	}
	return name, nil
}

// Spawn gives an agent a runner, which starts a session once it has attached.
func (tx *Tx) Spawn(who Who, spawning SpawnPlan) (proto.SpawnReply, error) {
	name, err := tx.CheckSpawn(who, spawning.SpawnRequest)
	if err != nil {
		return proto.SpawnReply{}, err
	}
	if !spawning.ReadOnly || spawning.Place.Root == "" {
		if err := tx.mayWrite(name, spawning.Place); err != nil {
			return proto.SpawnReply{}, startElsewhere(err, name)
		}
	}
	newGoal := spawning.Goal != ""
	if spawning.PrivateGoal {
		spawning.Goal = ""
	}
	gist, _, _ := strings.Cut(strings.TrimSpace(note.Mask(spawning.Goal)), "\n\n")
	ask := proto.Waiter{Agent: name, Zones: spawning.Claims, Mode: proto.Hard, Why: display.OneLine(gist, 80)}
	verdict, err := tx.claims.Judge(ask)
	if err != nil {
		return proto.SpawnReply{}, err
	}
	if len(verdict.Blockers) > 0 {
		return proto.SpawnReply{}, tx.blocked(verdict.Blockers)
	}
	if a := tx.agents[name]; a != nil && a.finishedWithoutLeaving() {
		// A session that only talked may have been the start of this work.
		if newGoal || a.changedSomething() {
			tx.emit(proto.Event{Kind: proto.AgentFinished, Agent: name})
		}
		tx.emit(proto.Event{Kind: proto.AgentRenewed, Agent: name})
	}
	_, role, _ := parseIdentity(name, spawning.Role)
	profile := tx.open(name, role).Agent
	profile.Launcher, profile.FirstPrompt = spawning.Launcher, cmp.Or(spawning.Goal, profile.FirstPrompt)
	if spawning.PrivateGoal && newGoal {
		profile.FirstPrompt, profile.Prompted = "", true
	}
	a := tx.saveAgent(profile)
	if spawning.Goal != "" && a.hasGoal() {
		// A brief shows the first prompt only where no goal is carried.
		asker, _ := tx.Speaker(who) // CheckSpawn has asked that.
		tx.carry(a, asker, []proto.Carried{{Meaning: proto.MeaningGoal, Text: spawning.Goal}}, true)
	}
	if !who.Operator {
		tx.emit(proto.Event{Kind: proto.AgentCounted, Agent: name})
	}
	if !spawning.ReadOnly {
		tx.takeTree(name, spawning.Place.Root)
	}
	tx.grant(ask, verdict.Overlaps, proto.ClaimRequest{})
	var relay *proto.Relay
	if spawning.Wanted != "" {
		relay = &proto.Relay{First: spawning.Wanted, Permissions: proto.Unattended}
	}
	tx.setRunner(proto.Runner{
		ID: proto.RunnerID(tx.NewID()), Agent: name, Host: tx.Host, Process: spawning.Terminal, Terminal: spawning.Terminal.PID != 0,
		Launcher: spawning.Launcher, Worktree: spawning.Place.Root, Head: spawning.Place.Head, ReadOnly: spawning.ReadOnly,
		Given: spawning.Place.linked(), Wanted: true, Since: tx.Now, Relay: relay,
	})
	if a.Handover != nil {
		tx.startSuccessor(a, 0, time.Time{})
	}
	return proto.SpawnReply{Agent: name, Generation: a.last().Generation + 1, Runner: a.Runner.ID, Launcher: spawning.Launcher, Worktree: spawning.Place.Root}, nil
}

// finishedWithoutLeaving means that an agent ended without saying that it was done, and that
// nothing is pending: a person merged its branch, or it ended in good order with all its changes landed or no step to take.
func (a *agent) finishedWithoutLeaving() bool {
	note, last := a.lastNote(), a.last()
	if !a.ended() || !a.workLanded() || a.Left || note == nil || note.Kind != proto.NoteRecovery || note.Evidence == nil {
		return false
	}
	// A terminal that is closed sends a signal, and interrupts the work as a crash does.
	orderly := (last.End == proto.EndQuit || last.End == proto.EndExited) && (last.Exit == nil || last.Exit.Status == 0 || !a.Prompted)
	return a.changedSomething() && (orderly || !a.Prompted) || orderly && note.NextStep == ""
}

func (a *agent) changedSomething() bool {
	note := a.lastNote()
	if note == nil || note.Evidence == nil {
		return false
	}
	own := note.Evidence.Own()
	return own.Committed || len(own.Uncommitted) > 0
}

// LastLauncher names the launcher that started an agent last, if any did.
func (v View) LastLauncher(name proto.Name) proto.LauncherName {
	if a := v.agents[name]; a != nil {
		return cmp.Or(a.Launcher, proto.LauncherName(a.last().Binding.Client))
	}
	return ""
}

// Pause stops or resumes all automatic starts, and resuming lifts the usage limits. Any agent may pull the brake.
func (tx *Tx) Pause(who Who, paused bool) error {
	name, err := tx.activeSpeaker(who)
	kind := proto.ProjectPaused
	if !paused {
		kind, err = proto.ProjectResumed, tx.OperatorOnly(who, "resume spawning")
	}
	if err == nil && (paused != tx.paused || !paused && len(tx.Limits()) > 0) {
		tx.emit(proto.Event{Kind: kind, Agent: name})
	}
	return err
}

func within(times []time.Time, now time.Time, window time.Duration) []time.Time {
	return slices.DeleteFunc(slices.Clone(times), func(t time.Time) bool { return now.Sub(t) >= window })
}

func endsGeneration(note proto.Note) bool {
	return note.Kind != proto.NoteCheckpoint && note.Kind != proto.NoteAmendment && note.Evidence != nil
}

// Inherited is the evidence with which an agent's last generation before this one ended.
func (v View) Inherited(name proto.Name) *proto.Evidence {
	for _, note := range slices.Backward(cmp.Or(v.agents[name], &agent{}).Notes) {
		if endsGeneration(note) {
			return note.Evidence
		}
	}
	return nil
}
