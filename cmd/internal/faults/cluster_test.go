//go:build e2e

package faults_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

// cluster is three nats-server processes, configured as the manual says. Every
// route between two of them runs through a proxy.
type cluster struct {
	t         *testing.T
	cert      string
	addresses [3]string
	files     [3]string
	servers   [3]*background
	// routes[i][j] is the way from server i to server j.
	routes [3][3]*proxy
}

// example is the first block of a language in the manual, with replacements made.
func example(t *testing.T, language string, replacements ...string) string {
	manual, err := os.ReadFile("../../../docs/cluster.md")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(manual), "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "```")
	for pair := range slices.Chunk(replacements, 2) {
		require.Contains(t, block, pair[0])
	}
	return strings.NewReplacer(replacements...).Replace(block)
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	folder := batontest.NewRepo(t)
	c := &cluster{t: t}
	var key string
	c.cert, key = certificate(t, folder)
	var routeAddresses [3]string
	for i := range c.servers {
		c.addresses[i], routeAddresses[i] = freeAddress(t), freeAddress(t)
	}
	for i := range c.servers {
		// Servers also dial the address that they hear of each other, which would go round the proxies.
		deadEnd := newProxy(t, routeAddresses[i])
		deadEnd.cut()
		replacements := []string{
			"no_advertise: true", fmt.Sprintf("no_advertise: true\n  advertise: %q", deadEnd.address()),
			"name: node1", "name: " + serverName(i), "0.0.0.0:4222", c.addresses[i], "0.0.0.0:6222", routeAddresses[i],
			"/var/lib/nats", t.TempDir(), "/etc/nats/cert.pem", c.cert, "/etc/nats/ca.pem", c.cert, "/etc/nats/key.pem", key,
		}
		for j := range c.servers {
			c.routes[i][j] = newProxy(t, routeAddresses[j])
			replacements = append(replacements, fmt.Sprintf("node%d:6222", j+1), c.routes[i][j].address())
		}
		c.files[i] = folder.Write(serverName(i)+".conf", example(t, "conf", replacements...))
	}
	for i := range c.servers {
		c.start(i)
	}
	return c
}

func serverName(i int) string { return fmt.Sprint("node", i+1) }

func (c *cluster) start(i int) { c.servers[i] = startNATSServer(c.t, c.files[i], c.addresses[i]) }

// machine has a broker that knows only the given servers.
func (c *cluster) machine(servers ...int) *batontest.Repo {
	r := batontest.NewRepo(c.t)
	c.point(r, servers...)
	return r
}

func (c *cluster) point(r *batontest.Repo, servers ...int) {
	replacements := []string{"/etc/nats/ca.pem", c.cert}
	for i := range c.servers {
		replacements = append(replacements, serverName(i)+":4222", c.addresses[servers[i%len(servers)]])
	}
	r.Configure(example(c.t, "toml", replacements...))
	r.Baton("shutdown")
	r.Await("the cluster to take a broker", func() bool { return r.Run("status").Code == 0 })
}

// leader waits until all replicas are up to date, and says which server leads them.
func (c *cluster) leader() (leader int) {
	conn, err := nats.Connect("tls://"+c.addresses[0], nats.RootCAs(c.cert), nats.UserInfo("baton", "change-this"), nats.Timeout(batontest.Timeout))
	require.NoError(c.t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	require.NoError(c.t, err)
	require.True(c.t, batontest.Eventually(func() bool {
		ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
		defer cancel()
		stream, err := js.Stream(ctx, "BATON_shop")
		if err != nil {
			return false
		}
		group := stream.CachedInfo().Cluster
		leader = slices.Index([]string{serverName(0), serverName(1), serverName(2)}, group.Leader)
		return leader >= 0 && len(group.Replicas) == 2 && group.Replicas[0].Current && group.Replicas[1].Current
	}))
	return leader
}

func (c *cluster) eachRouteOf(i int, do func(*proxy)) {
	for j := range c.servers {
		do(c.routes[i][j])
		do(c.routes[j][i])
	}
}

// divide gives one machine only the leader, and another only the other two servers.
func (c *cluster) divide() (majority, minority *batontest.Repo, leader int) {
	majority = c.machine(0, 1, 2)
	leader = c.leader()
	c.point(majority, (leader+1)%3, (leader+2)%3)
	return majority, c.machine(leader), leader
}

func TestClusterHistoryIsLinearizableUnderLeaderKills(t *testing.T) {
	c := newCluster(t)
	h := record(t, c.machine(0, 1, 2), c.machine(0, 1, 2))
	var outages []time.Duration
	for range scale(1, 10) {
		h.advance(100, 0, 1)
		leader := c.leader()
		c.servers[leader].kill()
		killed := time.Now()
		h.advance(2*clientCount, 0, 1)
		outages = append(outages, time.Since(killed).Round(100*time.Millisecond))
		c.start(leader)
	}
	h.requireLinearizable()
	t.Log("outages:", outages)
}

func TestClusterHistoryIsLinearizableUnderAPartition(t *testing.T) {
	c := newCluster(t)
	majority, minority, alone := c.divide()
	h := record(t, majority, minority)
	// The broker beside the leader would win every race, if the two did not take turns.
	h.advance(200, 0, 1)
	h.stop()
	t.Log("answers from each machine:", h.answered)
	assert.Less(t, h.answered[1], 6*h.answered[0])
	h.resume()
	for range scale(1, 5) {
		h.advance(100, 0, 1)
		c.eachRouteOf(alone, (*proxy).cut)
		h.advance(100, 0)
		c.eachRouteOf(alone, (*proxy).repair)
	}
	h.advance(100, 0, 1)
	h.requireLinearizable()
}

// A leader that is cut off goes on answering reads for a while, as if nothing had changed.
func TestClusterLeaderThatIsCutOffConfirmsNothing(t *testing.T) {
	c := newCluster(t)
	majority, minority, alone := c.divide()
	auth, old := reader(majority, "auth"), reader(minority, "old")
	auth.Baton("claim", "lib/", "--hard")
	old.Baton("claim", "held.go", "--hard")
	var again *background
	requireEnforcesAndGrantsNothing(t, minority, func() {
		c.eachRouteOf(alone, (*proxy).cut)
		again = start(t, old.Command("baton", "claim", "held.go", "--hard"))
		minority.Await("the answer, or the broker's doubt", func() bool { return again.ended() || minority.Status().Broker.Stale != "" })
	}, func() {
		majority.Await("a new leader", func() bool { return majority.Run("stop", "old").Code == 0 })
		auth.Baton("claim", "contested.go", "held.go", "--hard")
	}, func() { c.eachRouteOf(alone, (*proxy).repair) })
	<-again.done
	assert.Contains(t, []int{proto.CodeRetired.ExitCode(), proto.CodeUnavailable.ExitCode()}, again.ProcessState.ExitCode(), again.output.String())
}
