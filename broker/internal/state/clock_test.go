package state

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func TestLeaseIsRenewedByCallsAndNotSpentAsleep(t *testing.T) {
	w := newWorld(t)
	auth := w.join("auth", 0)
	w.pass(29 * time.Minute)
	w.do(func(tx *Tx) { tx.Touch(auth) })
	w.pass(29 * time.Minute)
	require.True(t, w.stateOf("auth").Working())

	w.view.Awake = w.view.Now.Add(8 * time.Hour)
	w.pass(8 * time.Hour)
	require.True(t, w.stateOf("auth").Working())

	w.pass(31 * time.Minute)
	require.Equal(t, proto.EndExpired, w.view.sessions[auth.Session].End)
}

func TestASlowProcessLivesButItsClaimsSoftenThenLapse(t *testing.T) {
	w := newWorld(t)
	w.hold(w.join("auth", 1), "src/")
	w.pass(29 * time.Minute)
	require.Equal(t, proto.Hard, w.mode("auth", "src/"))
	w.pass(2 * time.Minute)
	require.Equal(t, proto.Soft, w.mode("auth", "src/"))
	w.pass(30 * time.Minute)
	require.Empty(t, w.mode("auth", "src/"))
	require.Equal(t, proto.AgentIdle, w.stateOf("auth"))
	require.Len(t, w.mail("auth"), 2, "the holder is told of each change")
}

func TestADeathFreesTheTreeAndServesTheQueueInOrder(t *testing.T) {
	w := newWorld(t)
	w.hold(w.join("auth", 1), "a.go")
	for _, name := range []proto.Name{"second", "third"} {
		claimed, err := w.claim(w.join(name, 0), proto.ClaimRequest{Zones: []proto.Zone{"a.go"}, Hard: true, Wait: span(time.Hour)})
		require.NoError(t, err)
		require.True(t, claimed.Queued)
	}
	w.pass(time.Second, process(1))
	require.Equal(t, []proto.Mode{proto.Soft, proto.Hard, ""}, []proto.Mode{w.mode("auth", "a.go"), w.mode("second", "a.go"), w.mode("third", "a.go")})
	require.Empty(t, w.view.Writer(treeOf("auth").Root).Writer)
	require.Equal(t, proto.NoteRecovery, w.view.agents["auth"].lastNote().Kind)
}

func TestAParkedHandoverKeepsACleanTreeAndItsClaimsForAWhile(t *testing.T) {
	w := newWorld(t)
	auth := w.join("auth", 0)
	w.hold(auth, "src/", "docs/")
	_, err := w.handOver(auth, proto.HandoverRequest{When: proto.WhenLater}, "1")
	require.NoError(t, err)
	w.pass(29 * time.Minute)
	require.Equal(t, proto.Name("auth"), w.view.Writer(treeOf("auth").Root).Writer)
	require.Equal(t, proto.Hard, w.mode("auth", "src/"))

	w.pass(2 * time.Hour)
	require.Empty(t, w.view.Writer(treeOf("auth").Root).Writer)
	w.hold(w.join("writer", 0), "docs/")
	accepted, err := w.accept(w.join("auth", 0))
	require.NoError(t, err)
	require.Equal(t, proto.Hard, w.mode("auth", "src/"))
	require.Len(t, accepted.Lost, 1)
	require.Equal(t, proto.Zone("docs/"), accepted.Lost[0].Zone)
}

func TestAnOfferThatIsNotAcceptedInTimeIsParked(t *testing.T) {
	w := newWorld(t)
	w.join("api", 1)
	_, err := w.handOver(w.join("auth", 2), proto.HandoverRequest{To: "api"}, "1")
	require.NoError(t, err)
	w.pass(11 * time.Minute)
	require.True(t, w.view.agents["auth"].parked())
	require.Contains(t, strings.Join(w.mail(proto.Operator), ""), "api did not accept it in time")
}

func TestFailedStartsBackOffThenParkWithOneAlert(t *testing.T) {
	w := newWorld(t)
	_, err := w.handOver(w.spawn("auth"), proto.HandoverRequest{}, "1")
	require.NoError(t, err)
	w.exit("auth", proto.Exit{}, "1")
	for _, backoff := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		w.exit("auth", proto.Exit{Status: 1}, "1")
		w.pass(backoff - 100*time.Millisecond)
		require.False(t, w.view.agents["auth"].live())
		w.pass(100 * time.Millisecond)
		require.True(t, w.view.agents["auth"].live())
	}
	w.exit("auth", proto.Exit{Status: 1, Output: "no such model"}, "1")
	w.pass(time.Minute)
	require.Equal(t, proto.AgentParked, w.stateOf("auth"))
	require.Len(t, w.mail(proto.Operator), 1)
	require.Contains(t, w.mail(proto.Operator)[0], "> no such model")
	require.Equal(t, "test it", w.view.agents["auth"].lastNote().NextStep)
}

func TestOnlyACrashIsRestarted(t *testing.T) {
	for name, c := range map[string]struct {
		exit proto.Exit
		want proto.AgentState
	}{
		"kill -9":     {proto.Exit{Status: 137, Signal: 9}, proto.AgentStarting},
		"status 1":    {proto.Exit{Status: 1}, proto.AgentStarting},
		"status 0":    {proto.Exit{}, proto.AgentEnded},
		"Ctrl-C":      {proto.Exit{Status: 130, Signal: 2}, proto.AgentEnded},
		"kill":        {proto.Exit{Status: 143, Signal: 15}, proto.AgentEnded},
		"usage limit": {proto.Exit{Status: proto.LimitStatus}, proto.AgentParked},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.hold(w.spawn("auth"), "src/")
			w.exit("auth", c.exit, "1")
			require.Equal(t, c.want, w.stateOf("auth"))
			require.Equal(t, c.want != proto.AgentEnded, w.mode("auth", "src/") == proto.Hard)
		})
	}
}

func TestCapsEndAChain(t *testing.T) {
	for name, c := range map[string]struct {
		fingerprint func(*world) string
		generations int
		reason      string
	}{
		"nothing changes": {func(*world) string { return "same" }, 3, "max_unchanged"},
		"too many starts": {(*world).id, 11, "starts_per_hour"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.spawn("auth")
			for i := 0; i < 20 && w.view.agents["auth"].live(); i++ {
				if w.view.agents["auth"].mustAccept() {
					_, err := w.accept(w.current("auth"))
					require.NoError(t, err)
				}
				fingerprint := c.fingerprint(w)
				_, err := w.handOver(w.current("auth"), proto.HandoverRequest{}, fingerprint)
				require.NoError(t, err)
				w.exit("auth", proto.Exit{}, fingerprint)
			}
			require.Len(t, w.view.agents["auth"].Sessions, c.generations)
			require.Contains(t, w.view.agents["auth"].Handover.Reason, c.reason)
			require.Len(t, w.mail(proto.Operator), 1)
		})
	}
}

func TestPauseHoldsASuccessorUntilResume(t *testing.T) {
	w := newWorld(t)
	auth := w.spawn("auth")
	w.do(func(tx *Tx) { require.NoError(t, tx.Pause(operator, true)) })
	reply, err := w.handOver(auth, proto.HandoverRequest{}, "1")
	require.NoError(t, err)
	require.Contains(t, reply.Continues, "paused")
	w.exit("auth", proto.Exit{}, "1")
	require.Equal(t, proto.AgentParked, w.stateOf("auth"))
	w.do(func(tx *Tx) { require.NoError(t, tx.Pause(operator, false)) })
	require.True(t, w.view.agents["auth"].mustAccept())
}
