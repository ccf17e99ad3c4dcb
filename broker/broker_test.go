package broker_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

func embedded(t testing.TB, dir string) (*broker.Broker, *client.Client) {
	t.Setenv("XDG_CONFIG_HOME", dir)
	require.NoError(t, exec.Command("git", "init", dir).Run())
	b, err := broker.Open(t.Context(), broker.Options{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	operator, err := client.Dial(t.Context(), client.Options{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(operator.Close)
	return b, operator
}

func TestTheReplyToShutdownArrives(t *testing.T) {
	dir := t.TempDir()
	for range 20 {
		b, operator := embedded(t, dir)
		var owner sync.WaitGroup
		owner.Go(func() { <-b.Done(); assert.NoError(t, b.Close()) })
		_, err := client.Call(t.Context(), operator, proto.OpShutdown, proto.None{})
		require.NoError(t, err)
		owner.Wait()
	}
}

func TestALockThatOutlivesItsBrokerIsWaitedFor(t *testing.T) {
	dir := t.TempDir()
	first, _ := embedded(t, dir)
	_, err := broker.Open(t.Context(), broker.Options{Dir: dir})
	require.True(t, proto.HasCode(err, proto.CodeRefused), err)
	require.NoError(t, first.Close())

	inherited := flock.New(filepath.Join(dir, ".git/baton/lock"))
	require.NoError(t, inherited.Lock())
	time.AfterFunc(100*time.Millisecond, func() { inherited.Close() })
	embedded(t, dir)
}

// BenchmarkSends is for profiling broker and client together. The comparison with
// a baseline is in cmd/internal/bench.
func BenchmarkSends(b *testing.B) {
	const agents, each = 64, 20
	dir := b.TempDir()
	_, operator := embedded(b, dir)
	var senders []*client.Client
	for i := range agents {
		joined, err := client.Call(b.Context(), operator, proto.OpJoin, proto.JoinRequest{Agent: proto.Name(fmt.Sprint("a", i)), ReadOnly: true})
		require.NoError(b, err)
		sender, err := client.Dial(b.Context(), client.Options{Dir: dir, Token: joined.Session})
		require.NoError(b, err)
		defer sender.Close()
		senders = append(senders, sender)
	}
	for b.Loop() {
		var sending sync.WaitGroup
		for i, sender := range senders {
			sending.Go(func() {
				for range each {
					_, err := client.Call(b.Context(), sender, proto.OpSend, proto.SendRequest{To: proto.Address(fmt.Sprint("a", i)), Body: "The schema is merged."})
					assert.NoError(b, err)
				}
			})
		}
		sending.Wait()
	}
	b.ReportMetric(float64(b.N*agents*each)/b.Elapsed().Seconds(), "sends/s")
}
