package faults_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

type usage struct{ goroutines, descriptors, children int }

func measure(t *testing.T) usage {
	// Counting comes before ps is run, which needs some of each.
	descriptors, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	return usage{runtime.NumGoroutine(), len(descriptors), len(childrenOf(t, os.Getpid()))}
}

// The broker runs in this process, where its goroutines can be counted, so the
// test is not a parallel one.
func TestSessionsLeakNothing(t *testing.T) {
	r := batontest.NewRepo(t)
	r.Configure(sleeperSettings)
	for _, variable := range r.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	atFirst := goleak.IgnoreCurrent()
	b, err := broker.Open(t.Context(), broker.Options{Dir: r.Root})
	require.NoError(t, err)
	defer b.Close()
	operator := r.Dial("")

	cycle := func(n int) {
		name := proto.Name(fmt.Sprint("agent", n%7))
		if n%10 == 0 {
			must(t, operator, proto.OpSpawn, proto.SpawnRequest{Agent: "spawned", ReadOnly: true, Env: r.Env})
			must(t, operator, proto.OpStop, proto.AgentRequest{Agent: "spawned"})
			return
		}
		joined := must(t, operator, proto.OpJoin, proto.JoinRequest{Agent: name, ReadOnly: true})
		c, err := client.Dial(t.Context(), client.Options{Dir: r.Root, Token: joined.Session})
		require.NoError(t, err)
		defer c.Close()
		if joined.MustAccept {
			must(t, c, proto.OpAccept, proto.AcceptRequest{Restatement: "The refresh flow is next."})
		}
		must(t, c, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{proto.Zone(name)}, Hard: true})
		// This wait is abandoned, as by a client that is killed.
		waiter, err := client.Dial(t.Context(), client.Options{Dir: r.Root})
		require.NoError(t, err)
		defer waiter.Close()
		go func() {
			_ = try(t, waiter, proto.OpInbox, proto.InboxRequest{After: "m999999", Wait: proto.Duration{Duration: time.Hour}})
		}()
		must(t, operator, proto.OpSend, proto.SendRequest{To: proto.Address(name), Body: "hello"})
		must(t, c, proto.OpInbox, proto.InboxRequest{Wait: proto.Duration{Duration: time.Hour}})
		switch n % 3 {
		case 0:
			must(t, c, proto.OpHandover, proto.HandoverRequest{NoteInput: proto.NoteInput{Text: handoverNote}})
		case 1:
			must(t, c, proto.OpLeave, proto.NoteInput{})
		default:
			must(t, operator, proto.OpStop, proto.AgentRequest{Agent: name})
		}
	}
	before := measure(t)
	cycles := scale(40, 1000)
	for n := range cycles {
		cycle(n)
	}
	// The store opens its block at the first write, and a timer may be running.
	const slack = 3
	var after usage
	settled := batontest.Eventually(func() bool {
		after = measure(t)
		return after.goroutines <= before.goroutines+slack && after.descriptors <= before.descriptors+slack && after.children == before.children
	})
	if !settled {
		t.Error("something has leaked")
		_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
	}
	t.Logf("before %+v, after %d cycles %+v", before, cycles, after)

	operator.Close()
	require.NoError(t, b.Close())
	batontest.Eventually(func() bool { err = goleak.Find(atFirst); return err == nil })
	assert.NoError(t, err)
}
