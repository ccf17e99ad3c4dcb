package journal

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/proto"
)

// servers are NATS servers in this process, on loopback.
type servers struct {
	t       *testing.T
	options []*server.Options
	running []*server.Server
}

const testToken = "made-up-token"

func startServers(t *testing.T, count int) *servers {
	s := &servers{t: t, running: make([]*server.Server, count)}
	// Routes must be known before any server starts, so their ports are picked first.
	var routes []string
	var reserved []net.Listener
	for i := range count {
		options := &server.Options{
			ServerName: fmt.Sprint("n", i), Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true,
			JetStream: true, StoreDir: t.TempDir(), Authorization: testToken,
		}
		listener, err := reservePort()
		require.NoError(t, err)
		if count > 1 {
			options.Cluster = server.ClusterOpts{Name: t.Name(), Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port}
			routes = append(routes, "nats://"+listener.Addr().String())
		}
		s.options, reserved = append(s.options, options), append(reserved, listener)
	}
	t.Cleanup(func() {
		for i := range count {
			s.stop(i)
		}
	})
	for i, options := range s.options {
		if count > 1 {
			options.Routes = server.RoutesFromStr(strings.Join(routes, ","))
		}
		require.NoError(t, reserved[i].Close())
		s.start(i)
	}
	if count > 1 {
		require.Eventually(t, func() bool {
			return slices.ContainsFunc(s.running, func(n *server.Server) bool { return len(n.JetStreamClusterPeers()) == count })
		}, time.Minute, 10*time.Millisecond)
	}
	return s
}

func (s *servers) start(i int) {
	n, err := server.NewServer(s.options[i].Clone())
	require.NoError(s.t, err)
	s.running[i] = n
	n.Start()
	require.True(s.t, n.ReadyForConnections(time.Minute))
	s.options[i].Port = n.Addr().(*net.TCPAddr).Port
}

func (s *servers) stop(i int) {
	if n := s.running[i]; n != nil {
		n.Shutdown()
		n.WaitForShutdown()
	}
}

// machine gives the options of a new broker for the project.
func (s *servers) machine(project string) Options {
	var urls []string
	for _, options := range s.options {
		urls = append(urls, fmt.Sprint("nats://127.0.0.1:", options.Port))
	}
	return Options{Dir: s.t.TempDir(), Cluster: &Cluster{URL: strings.Join(urls, ","), Project: project, Token: testToken, Replicas: len(urls)}}
}

func (s *servers) leader(l *testLog) (leader int) {
	require.Eventually(s.t, func() bool {
		leader = slices.IndexFunc(s.running, func(n *server.Server) bool { return n.JetStreamIsStreamLeader("$G", l.stream.name) })
		return leader >= 0
	}, time.Minute, 10*time.Millisecond)
	return leader
}

// flipRecord damages one server's copy of a line while that server is stopped.
func (s *servers) flipRecord(i int, l *testLog, n int) {
	rewrite(s.t, filepath.Join(s.options[i].StoreDir, storeFolder, "$G", "streams", l.stream.name, "msgs", "1.blk"), func(block []byte) []byte {
		block[bytes.Index(block, []byte(line(n)))] ^= 1
		return block
	})
}

func (l *testLog) catchUp() *testLog {
	l.t.Helper()
	require.NoError(l.t, l.CatchUp(bounded(l.t), l.apply))
	return l
}

// compete appends each payload once, as a broker would.
func (l *testLog) compete(ctx context.Context, payloads []string, acknowledged chan<- Record) error {
	for len(payloads) > 0 {
		record, err := l.Append(ctx, []byte(payloads[0]))
		if err == nil {
			l.lines, payloads = append(l.lines, payloads[0]), payloads[1:]
			acknowledged <- record
		} else if errors.Is(err, ErrBehind) {
			err = l.CatchUp(ctx, l.apply)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestTwoWritersThroughALeaderStop(t *testing.T) {
	t.Parallel()
	const each = 60
	cluster, ctx := startServers(t, 3), bounded(t)
	a, b := open(t, cluster.machine("app")), open(t, cluster.machine("App"))
	leader := cluster.leader(a)

	// Unbuffered, so that the writers cannot finish before the leader stops.
	acknowledged, done := make(chan Record), make(chan error, 1)
	var writers, stopping errgroup.Group
	writers.Go(func() error { return a.compete(ctx, lines(1, each), acknowledged) })
	writers.Go(func() error { return b.compete(ctx, lines(each+1, 2*each), acknowledged) })
	go func() { done <- writers.Wait(); close(acknowledged) }()
	var records []Record
	for record := range acknowledged {
		switch records = append(records, record); len(records) {
		case each / 2:
			stopping.Go(func() error { cluster.stop(leader); return nil })
		case each:
			require.NoError(t, stopping.Wait())
		}
	}
	require.NoError(t, <-done)

	assert.Equal(t, a.catchUp().lines, b.catchUp().lines)
	assert.ElementsMatch(t, lines(1, 2*each), a.lines)
	for _, record := range records {
		assert.Equal(t, string(record.Payload), a.lines[record.Seq-1])
	}
	assert.Equal(t, proto.JournalHealth{First: 1, Last: 2 * each, Records: 2 * each}, b.health())
}

func TestAnEmbeddedProjectMovesToAClusterAndIsPruned(t *testing.T) {
	t.Parallel()
	cluster := startServers(t, 3)
	opts := scratch(t)
	embedded := open(t, opts).grow(30, 10, 20)
	embedded.prune(time.Now().Add(time.Hour))
	backup := embedded.backup()
	embedded.grow(33, 33).stop()

	early := open(t, cluster.machine("app"))
	opts.Cluster = cluster.machine("app").Cluster
	require.NoError(t, Restore(bounded(t), opts, bytes.NewReader(backup)))
	requireCode(t, proto.CodeRefused, Restore(bounded(t), opts, bytes.NewReader(backup)))
	require.ErrorIs(t, early.CatchUp(bounded(t), early.apply), ErrReopen)

	a := requireMended(t, opts, 30)
	absent := cluster.machine("app")
	behind := open(t, absent)
	behind.snapshot()
	a.add(string(noise(MaxPayload)))
	a.lines[31] = line(32)
	a.grow(60, 40, 50)
	assert.EqualValues(t, 30, a.prune(time.Now().Add(time.Hour)))

	require.ErrorIs(t, behind.CatchUp(bounded(t), behind.apply), ErrReopen)
	behind.stop()
	requireMended(t, absent, 60)
	fresh := requireMended(t, cluster.machine("app"), 61)
	back := scratch(t)
	require.NoError(t, Restore(bounded(t), back, bytes.NewReader(fresh.backup())))
	requireMended(t, back, 62)

	a.stop()
	opts.Cluster.Project = "other"
	_, err := tryOpen(t, opts)
	require.ErrorContains(t, err, "has a history of its own")
	assert.Empty(t, open(t, cluster.machine("other")).lines)
}

func TestFillingAStreamGoesOnFromWhereItHasGot(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "backup")
	require.NoError(t, os.WriteFile(path, open(t, scratch(t)).grow(5).backup(), 0o600))
	backup, err := verifyBackup(path)
	require.NoError(t, err)
	l := open(t, startServers(t, 1).machine("app"))
	// With the first record stored and its answer lost, the stream refuses it the next time.
	require.NoError(t, backup.frames(func(frame []byte) (err error) {
		if tagOf(frame) == recordTag && recordOf(frame).Seq == 1 {
			_, err = api(l.cluster().conn).Publish(bounded(t), l.stream.subject, frame)
		}
		return err
	}))

	require.NoError(t, l.stream.fill(bounded(t), backup))
	assert.Equal(t, lines(1, 5), l.catchUp().lines)
}

func TestRepairPrefersAnIntactReplica(t *testing.T) {
	t.Parallel()
	cluster := startServers(t, 3)
	opts := cluster.machine("app")
	l := open(t, opts).grow(10)
	leader := cluster.leader(l)
	cluster.stop(leader)
	cluster.flipRecord(leader, l, 5)
	cluster.start(leader)
	l.grow(11)
	require.NoError(t, l.cluster().elect(bounded(t), cluster.options[leader].ServerName))
	l.stop()

	_, err := tryOpen(t, opts)
	requireCode(t, proto.CodeDamaged, err)
	assert.Equal(t, proto.Loss{Damaged: true, Intact: 11}, repair(t, opts))
	requireMended(t, opts, 11)
}

func TestAnOutage(t *testing.T) {
	t.Parallel()
	cluster := startServers(t, 1)
	opts := cluster.machine("app")
	l := open(t, opts).grow(3)
	cluster.stop(0)

	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := l.Append(brief, []byte("never stored"))
	requireCode(t, proto.CodeUnavailable, err)
	requireCode(t, proto.CodeUnavailable, l.CatchUp(brief, l.apply))

	cluster.start(0)
	l.catchUp().grow(4)
	assert.Equal(t, lines(1, 4), l.history(0, time.Time{}))
}

func TestChangedAndBehind(t *testing.T) {
	t.Parallel()
	cluster := startServers(t, 1)
	a, b := open(t, cluster.machine("app")), open(t, cluster.machine("app"))
	announcements, err := b.cluster().conn.SubscribeSync(b.cluster().announcements())
	require.NoError(t, err)
	require.NoError(t, b.cluster().conn.Flush())
	a.grow(1)
	_, err = announcements.NextMsgWithContext(bounded(t))
	require.NoError(t, err, "the record is announced, not only found by polling")
	select {
	case <-b.Changed():
	case <-bounded(t).Done():
		t.Fatal("no signal")
	}
	_, err = b.Append(bounded(t), []byte(line(1)))
	require.ErrorIs(t, err, ErrBehind)
	assert.Equal(t, a.Head(), b.catchUp().Head())
}

func TestRepairRebuildsAStreamWithNoIntactReplica(t *testing.T) {
	t.Parallel()
	cluster := startServers(t, 1)
	opts, other := cluster.machine("app"), cluster.machine("app")
	l := open(t, opts).grow(30, 20)
	running := open(t, other)
	running.snapshot()
	l.stop()
	cluster.stop(0)
	cluster.flipRecord(0, l, 25)
	cluster.start(0)

	_, err := tryOpen(t, opts)
	requireCode(t, proto.CodeDamaged, err)
	loss := repair(t, opts)
	assert.Equal(t, proto.Loss{Damaged: true, Intact: 24, Lost: 6, Kept: loss.Kept}, loss)
	remains, err := os.ReadFile(filepath.Join(loss.Kept, remainsFile))
	require.NoError(t, err)
	assert.Contains(t, string(remains), line(30))
	requireMended(t, opts, 24).grow(30)

	// Its head has the same sequence as the rebuilt stream's, but another past.
	_, err = running.Append(bounded(t), []byte("stale"))
	require.Error(t, err)
	require.ErrorIs(t, running.CatchUp(bounded(t), running.apply), ErrReopen)
	running.stop()
	requireMended(t, other, 30)
}

func TestALostStreamIsNeverSilent(t *testing.T) {
	t.Parallel()
	cluster := startServers(t, 1)
	for project, intact := range map[string]int{"missing": 20, "replaced": 0} {
		opts := cluster.machine(project)
		l := open(t, opts).grow(30, 20)
		require.NoError(t, l.stream.delete(bounded(t)))
		l.stop()
		if project == "replaced" {
			open(t, cluster.machine(project)).stop()
		}
		_, err := tryOpen(t, opts)
		requireCode(t, proto.CodeDamaged, err)
		assert.EqualValues(t, 30-intact, repair(t, opts).Lost)
		requireMended(t, opts, intact)
	}
}

func TestBadClusterSettings(t *testing.T) {
	t.Parallel()
	cluster := startServers(t, 1)
	missing := filepath.Join(t.TempDir(), "missing")
	for name, c := range map[string]struct {
		change func(*Cluster)
		code   proto.Code
	}{
		"no URL":           {func(c *Cluster) { c.URL = " " }, proto.CodeInvalid},
		"malformed URL":    {func(c *Cluster) { c.URL = "nats://me:secret@127.0.0.1:port" }, proto.CodeInvalid},
		"path as project":  {func(c *Cluster) { c.Project = "a/../b" }, proto.CodeInvalid},
		"wildcard project": {func(c *Cluster) { c.Project = "a.>" }, proto.CodeInvalid},
		"nine replicas":    {func(c *Cluster) { c.Replicas = 9 }, proto.CodeInvalid},
		"too few servers":  {func(c *Cluster) { c.Replicas = 3 }, proto.CodeUnavailable},
		"key alone":        {func(c *Cluster) { c.Key = missing }, proto.CodeInvalid},
		"missing CA":       {func(c *Cluster) { c.CA = missing }, proto.CodeInvalid},
		"missing seed":     {func(c *Cluster) { c.NKey = missing }, proto.CodeInvalid},
		"missing creds":    {func(c *Cluster) { c.Credentials = missing }, proto.CodeInvalid},
		"wrong token":      {func(c *Cluster) { c.Token = "secret" }, proto.CodeUnauthorized},
	} {
		t.Run(name, func(t *testing.T) {
			opts := cluster.machine("app")
			c.change(opts.Cluster)
			_, err := tryOpen(t, opts)
			requireCode(t, c.code, err)
			assert.NotContains(t, err.Error(), "secret")
		})
	}
}

func TestALostAnswerIsLookedUp(t *testing.T) {
	t.Parallel()
	l := open(t, startServers(t, 1).machine("app"))
	deaf, err := dial(l.cluster().settings, l.log)
	require.NoError(t, err)
	deaf.close()
	loseNextAnswer := func() {
		l.stream.connection = func() (*nats.Conn, error) {
			l.stream.connection = l.cluster().connection
			return deaf.conn, nil
		}
	}
	ours, theirs := chain(l.Head(), 1, plain, []byte("same")), chain(l.Head(), 1, plain, []byte("same"))
	loseNextAnswer()
	require.NoError(t, l.send(bounded(t), ours), "it was not stored, so it is sent again")
	loseNextAnswer()
	require.NoError(t, l.send(bounded(t), ours), "it was stored")
	loseNextAnswer()
	require.ErrorIs(t, l.send(bounded(t), theirs), ErrBehind)
	assert.Equal(t, []string{"same"}, l.catchUp().lines)
}

func TestAPasswordOverTLS(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil) // only for its certificate for loopback
	certified.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	cluster := startServers(t, 1)
	cluster.stop(0)
	options := cluster.options[0]
	options.Authorization, options.Username, options.Password = "", "me", "made-up"
	options.TLSConfig, options.TLSTimeout = &tls.Config{Certificates: certified.TLS.Certificates}, 60
	cluster.start(0)

	opts := cluster.machine("app")
	opts.Cluster.Token, opts.Cluster.User, opts.Cluster.Password = "", "me", "made-up"
	_, err := tryOpen(t, opts)
	require.ErrorContains(t, err, "certificate")
	opts.Cluster.CA = ca
	requireMended(t, opts, 0)
}

func (j *Journal) cluster() *cluster { return j.store.(*cluster) }

var portsTried atomic.Int32

// reservePort listens below the ports that the system hands out, so that no connection takes
// the port before its server does. Each package's tests have a range of their own.
func reservePort() (listener net.Listener, err error) {
	const first, count = 28_000, 4_000
	for range count {
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+(os.Getpid()*61+int(portsTried.Add(1)))%count)); err == nil {
			break
		}
	}
	return listener, err
}
