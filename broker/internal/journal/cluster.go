package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/baton/baton/proto"
)

const (
	// recheckEvery covers for a lost announcement: they are not acknowledged.
	recheckEvery = 5 * time.Second

	// originKey is the stream metadata that says how the stream came to be.
	originKey = "baton_origin"
	formatKey = "baton_format"
)

type origin string

const (
	started origin = "started"
	filling origin = "filling" // by a restore or repair that has not finished
	rebuilt origin = "rebuilt"
)

func originOf(info jetstream.StreamInfo) origin { return origin(info.Config.Metadata[originKey]) }

// cluster is a connection to the NATS cluster that holds a project's journal.
type cluster struct {
	settings Cluster
	conn     *nats.Conn
	stream   *stream
	changed  chan struct{}
	// seen is the last sequence that needs no announcing to this broker.
	seen  atomic.Uint64
	turns turns
	done  chan struct{}
}

func dial(settings Cluster, log *slog.Logger) (*cluster, error) {
	c := &cluster{settings: settings, changed: make(chan struct{}, 1), done: make(chan struct{})}
	c.stream = &stream{name: "BATON_" + settings.Project, connection: c.connection}
	credentials, err := settings.credentials()
	options := nats.GetDefaultOptions()
	for _, option := range credentials {
		if err == nil {
			err = option(&options)
		}
	}
	if err != nil {
		return nil, proto.Errorf(proto.CodeInvalid, "cannot use the cluster's credentials: %v", err).
			WithHint("Check the files that the cluster settings name.")
	}
	c.conn, err = nats.Connect(settings.URL, append(credentials,
		nats.Name("baton "+settings.Project),
		nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(3*time.Second), nats.FlusherTimeout(5*time.Second),
		// An append that failed must not be sent when the cluster returns.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(), nats.NoEcho(),
		nats.ReconnectHandler(func(*nats.Conn) { c.signal() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("the NATS cluster reported an error", "error", err)
		}),
	)...)
	if errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked) {
		return nil, proto.Errorf(proto.CodeUnauthorized, "the NATS cluster refused this broker: %v", err).
			WithHint("Check the credentials in the cluster settings.")
	} else if err != nil {
		// The error for a malformed URL quotes it, password and all.
		if strings.HasPrefix(err.Error(), "parse ") {
			return nil, proto.Errorf(proto.CodeInvalid, "the cluster's URL is malformed").WithHint("Write it as nats://host:4222.")
		}
		return nil, c.stream.unavailable(err)
	}
	return c, nil
}

func (c *cluster) connection() (*nats.Conn, error) {
	if c.conn.IsClosed() {
		return nil, closedError()
	}
	return c.conn, nil
}

func (c *cluster) close() {
	close(c.done)
	c.conn.Close()
}

func (c *cluster) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *cluster) announcements() string { return "baton-journal." + c.settings.Project + ".appended" }

// config describes a new life of the stream. Each has its own subject, so a
// broker that knew an earlier one can never append to it.
func (c *cluster) config(first uint64, from origin) jetstream.StreamConfig {
	subject := "baton-journal." + c.settings.Project + ".records." + rand.Text()[:12]
	config := streamConfig(c.stream.name, subject, first)
	config.Replicas = c.settings.Replicas
	config.Metadata = map[string]string{originKey: string(from), formatKey: strconv.Itoa(Format)}
	config.RePublish = &jetstream.RePublish{Source: subject, Destination: c.announcements(), HeadersOnly: true}
	return config
}

// describe returns the stream's description if this version may use it.
func (c *cluster) describe(ctx context.Context) (jetstream.StreamInfo, error) {
	info, err := c.stream.info(ctx)
	if err != nil {
		return info, c.explain(err)
	}
	format, err := strconv.ParseUint(info.Config.Metadata[formatKey], 10, 16)
	if err != nil {
		return info, proto.Errorf(proto.CodeInvalid, "the cluster's stream %s is not a Baton journal", c.stream.name).
			WithHint("Choose another project name.")
	}
	if format > Format {
		return info, newerFormat(uint16(format))
	}
	c.stream.subject = subjectOf(info)
	return info, nil
}

// explain gives the cluster's refusals a remedy.
func (c *cluster) explain(err error) error {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return proto.Errorf(proto.CodeUnavailable, "the NATS cluster refused the journal of %s: %s", c.settings.Project, refusal.Description).
			WithHint("It needs JetStream with file storage on %d running servers, within the account's limits.", c.settings.Replicas)
	}
	return err
}

// create makes the stream, waiting briefly for servers that are still joining.
func (c *cluster) create(ctx context.Context, config jetstream.StreamConfig) error {
	for start := time.Now(); ; {
		err := c.stream.configure(ctx, jetstream.JetStream.CreateStream, config)
		if !refusedWith(err, codeNoPeers) || time.Since(start) > maxTimeout || !pause(ctx) {
			return err
		}
	}
}

func (j *Journal) attachCluster(ctx context.Context, at location) error {
	c, err := dial(*at.cluster, at.log)
	if err != nil {
		return err
	}
	j.store, j.stream = c, c.stream
	if err := c.watch(); err != nil {
		return c.stream.unavailable(err)
	}
	info, err := c.describe(ctx)
	if errors.Is(err, errNoStream) {
		if reached := j.reached(); reached > 0 {
			return damaged(0, "the cluster has no stream %s, but record %d was acknowledged", c.stream.name, reached)
		}
		// Another broker may be creating it too.
		if err := c.create(ctx, c.config(1, started)); err != nil && !refusedWith(err, jetstream.JSErrCodeStreamNameInUse) {
			return c.explain(err)
		}
		for info, err = c.describe(ctx); errors.Is(err, errNoStream) && pause(ctx); {
			info, err = c.describe(ctx)
		}
	}
	if err != nil {
		return err
	}
	known := j.mark.get()
	switch {
	case originOf(info) == filling:
		return unfinished(c.settings.Project)
	case known.head.Seq == 0 || known.subject == digest(c.stream.subject):
		return nil
	case originOf(info) != rebuilt:
		return damaged(0, "the cluster's stream %s is not the one that acknowledged record %d", c.stream.name, known.head.Seq)
	}
	// It was restored or repaired on purpose, and what this machine knew is void.
	if _, err := at.setAside(); err != nil {
		return diskError(at.root, err)
	}
	return j.loadFiles(at)
}

func unfinished(project string) error {
	return proto.Errorf(proto.CodeUnavailable, "a restore or repair of project %s on the cluster has not finished", project).
		WithHint("Wait for it. If it was interrupted, run `baton restore FILE` (a repair leaves %s in its aside folder).", salvageFile)
}

// watch signals changed for records of other brokers, until the cluster is closed.
func (c *cluster) watch() error {
	announced := make(chan *nats.Msg, 1024)
	if _, err := c.conn.ChanSubscribe(c.announcements(), announced); err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	if _, err := c.conn.Subscribe(c.turnSubject(), c.onTurnRequest); err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	go func() {
		recheck := time.NewTicker(recheckEvery)
		defer recheck.Stop()
		for {
			select {
			case <-c.done:
				return
			case <-recheck.C:
				c.signal()
			case msg := <-announced:
				if seq, _ := strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64); seq > c.seen.Load() {
					c.signal()
				}
			}
		}
	}()
	return nil
}

func (c *cluster) changes() <-chan struct{} { return c.changed }
func (c *cluster) shut(*mark)               { c.close() }
func (*cluster) begin() error               { return nil }
func (*cluster) restartIfStuck() error      { return nil }
func (*cluster) sync() error                { return nil }

func (c *cluster) abandon() error {
	c.close()
	return nil
}

func (c *cluster) beforeAppend(ctx context.Context, next storedRecord) error {
	if c.yieldTurn(ctx) {
		return ErrBehind
	}
	c.seen.Store(next.Seq)
	return nil
}

func (c *cluster) afterAppend(e storedRecord, err error) {
	if err == nil {
		c.turns.losses = 0
		return
	}
	c.seen.Store(e.Seq - 1)
	if c.signal(); errors.Is(err, ErrBehind) {
		c.lostRace(e.Seq)
	}
}

func (c *cluster) caughtUp(head uint64, moved bool) {
	if c.seen.Store(head); moved {
		c.turns.theirs = head
	}
}

func (c *cluster) prune(ctx context.Context, keep uint64, newest snapshot, _ *mark) error {
	if err := c.share(ctx, c.stream.subject, newest); err != nil {
		return err
	}
	// The subject makes it harmless to a stream that was rebuilt meanwhile.
	return c.stream.purge(ctx, jetstream.WithPurgeSequence(keep), jetstream.WithPurgeSubject(c.stream.subject))
}

const (
	// lossesBeforeAsking keeps a rare collision from slowing anyone down.
	lossesBeforeAsking = 2
	// turnLength covers the three round trips of catching up and appending.
	turnLength = 300 * time.Millisecond
)

// turns keeps a busy broker from starving the others. The loser of a race has to
// catch up before it tries again, so it would lose every time; it therefore asks
// for a turn. This is only courtesy: the expected sequence still decides each race.
type turns struct {
	asked atomic.Pointer[turn]

	// These belong to the goroutine that appends.
	losses int
	// theirs is the last record that came from another broker.
	theirs uint64
}

// turn is another broker's wish to append after the record that it lost to.
type turn struct {
	after uint64
	until time.Time
}

func (c *cluster) turnSubject() string { return "baton-journal." + c.settings.Project + ".turn" }

func (c *cluster) onTurnRequest(msg *nats.Msg) {
	if after, err := strconv.ParseUint(string(msg.Data), 10, 64); err == nil {
		c.turns.asked.Store(&turn{after, time.Now().Add(turnLength)})
	}
}

func (c *cluster) lostRace(seq uint64) {
	if c.turns.losses++; c.turns.losses >= lossesBeforeAsking {
		_ = c.conn.Publish(c.turnSubject(), strconv.AppendUint(nil, seq, 10)) // The next loss asks again.
	}
}

// yieldTurn waits out a turn that was asked for, and reports whether a record may have come.
func (c *cluster) yieldTurn(ctx context.Context) bool {
	asked := c.turns.asked.Load()
	if asked == nil || c.turns.losses >= lossesBeforeAsking || c.turns.theirs > asked.after || time.Now().After(asked.until) {
		return false
	}
	select {
	case <-c.changed:
		return true
	case <-time.After(time.Until(asked.until)):
	case <-ctx.Done():
	}
	return false
}
