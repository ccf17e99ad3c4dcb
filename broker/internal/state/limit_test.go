package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

var atLimit = proto.Exit{Status: proto.LimitStatus}

func (w *world) launcherOf(name proto.Name) proto.LauncherName { return w.view.agents[name].launcher() }

func (w *world) live(name proto.Name) bool { return w.view.agents[name].live() }

// inTerminal runs an interactive client under baton run.
func (w *world) inTerminal(name proto.Name, permissions proto.Permissions) Who {
	must(w, func(tx *Tx) (proto.SpawnReply, error) {
		return tx.Spawn(operator, SpawnPlan{SpawnRequest: proto.SpawnRequest{Agent: name, Terminal: process(7)}, Place: treeOf(name)})
	})
	who := w.current(name)
	must(w, func(tx *Tx) (proto.ClientStartReply, error) {
		binding := proto.Binding{Client: "claude", Conversation: "talk", Transcript: "t", Process: process(8), Permissions: permissions}
		return tx.ClientStart(proto.ClientStartRequest{Binding: binding}, who.Session, treeOf(name))
	})
	return who
}

func (w *world) read(who Who, reading Reading) {
	w.ids++
	reading.Transcript, reading.Counted = "t", int64(w.ids)
	w.do(func(tx *Tx) { tx.Read(who.Session, reading, true) })
}

func TestALimitSpendsNothingAndIsTriedAgainLaterEachTime(t *testing.T) {
	w := newWorld(t)
	w.view.Rules.StartsPerHour = 0
	w.spawn("auth")
	for _, seconds := range []time.Duration{30, 60, 120, 240, 480, 960, 1800, 1800} {
		w.exit("auth", atLimit, "same")
		_, err := w.view.Usable("script")
		require.True(t, proto.AsError(err).Later)
		require.True(t, w.view.Progress("auth", time.Time{}).Busy, "a crew waits for it")
		w.pass((seconds - 1) * time.Second)
		require.False(t, w.live("auth"))
		w.pass(time.Second)
		require.True(t, w.live("auth"), "after %d s", seconds)
		require.Zero(t, w.view.agents["auth"].Handover.Failures)
	}
	require.Empty(t, w.view.starts)
}

func TestWordsOfALimitInACrashAreNoLimit(t *testing.T) {
	w := newWorld(t)
	w.spawn("auth")
	w.exit("auth", proto.Exit{Status: 1, Output: "panic in usage limit test: quota exceeded"}, "a")
	require.Empty(t, w.view.Limits())
}

func TestTheRelayGoesRoundAndComesBack(t *testing.T) {
	w := newWorld(t)
	w.view.Rules.Fallback = []proto.LauncherName{"broken", "codex"}
	auth := w.inTerminal("auth", proto.MayEdit)
	w.hold(auth, "lib/")
	w.read(auth, Reading{Limit: proto.Sign{Limited: true, SelfResumes: true, Resets: w.view.Now.Add(10 * time.Second)}})
	require.Equal(t, processStopping, w.view.agents["auth"].process())
	w.exit("auth", proto.Exit{Status: 143, Signal: 15}, "a")
	require.Equal(t, proto.LauncherName("broken"), w.launcherOf("auth"))
	w.exit("auth", proto.Exit{Status: 127}, "a")
	require.Equal(t, proto.LauncherName("codex"), w.launcherOf("auth"))
	require.Equal(t, proto.MayEdit, w.view.agents["auth"].Runner.Relay.Permissions)
	w.exit("auth", atLimit, "a")
	require.False(t, w.live("auth"))

	w.pass(10 * time.Second)
	require.True(t, w.live("auth"))
	require.Empty(t, w.view.agents["auth"].Runner.Launcher, "the user's own command")
	require.Len(t, w.view.hardClaims("auth"), 1)
}

func TestOnlyOneOfBatonAndTheClientResumes(t *testing.T) {
	for _, itself := range []bool{true, false} {
		w := newWorld(t)
		auth := w.inTerminal("auth", proto.MustAsk)
		w.read(auth, Reading{Limit: proto.Sign{Limited: true, SelfResumes: itself, Resets: w.view.Now.Add(time.Hour)}})
		w.pass(time.Hour - time.Second)
		require.True(t, w.live("auth"))
		woken := must(w, func(tx *Tx) (bool, error) { return tx.Nudge(auth, proto.NudgeWake) })
		require.False(t, woken)
		w.pass(time.Second)
		require.Equal(t, itself, w.live("auth"))
	}
}

func TestAnAnswerOrAResumeLiftsALimit(t *testing.T) {
	w := newWorld(t)
	auth := w.inTerminal("auth", proto.MustAsk)
	w.read(auth, Reading{Limit: proto.Sign{Limited: true}})
	w.read(auth, Reading{Tokens: 5})
	require.Empty(t, w.view.Limits())
	w.pass(time.Minute)
	require.True(t, w.live("auth"))

	w.read(auth, Reading{Limit: proto.Sign{Limited: true}})
	require.Len(t, w.view.Limits(), 1)
	w.do(func(tx *Tx) { require.NoError(t, tx.Pause(operator, false)) })
	require.Empty(t, w.view.Limits())
}

func TestASwitchWorksInEveryState(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"live":       func(w *world) { w.spawn("auth") },
		"by hand":    func(w *world) { w.join("auth", 1) },
		"ended":      func(w *world) { w.spawn("auth"); w.exit("auth", proto.Exit{}, "a") },
		"limited":    func(w *world) { w.spawn("auth"); w.exit("auth", atLimit, "a") },
		"unaccepted": func(w *world) { w.spawn("auth"); w.exit("auth", proto.Exit{Status: 1}, "a") },
		"exiting":    func(w *world) { _, _ = w.handOver(w.spawn("auth"), proto.HandoverRequest{}, "a") },
		"parked":     func(w *world) { _, _ = w.handOver(w.join("auth", 1), proto.HandoverRequest{}, "a") },
	} {
		w := newWorld(t)
		arrange(w)
		before := w.current("auth")
		request := proto.SwitchRequest{Agent: "auth", Launcher: "codex"}
		_, err := try(w, func(tx *Tx) (proto.SwitchReply, error) { return tx.Switch(before, request) })
		require.Error(t, err, "only the operator")
		reply := must(w, func(tx *Tx) (proto.SwitchReply, error) { return tx.Switch(operator, request) })
		require.Equal(t, proto.MustAsk, reply.Permissions)
		if w.current("auth") == before {
			w.exit("auth", proto.Exit{Status: 143}, "a")
			w.attach("auth")
		}
		last, _ := w.view.Last("auth")
		require.True(t, last.Live(), name)
		require.Equal(t, reply.Generation, last.Generation, name)
		require.Equal(t, proto.LauncherName("codex"), w.launcherOf("auth"), name)
	}
}
