package journal

import (
	"cmp"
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

// Cluster says how to keep the journal on a NATS cluster.
type Cluster struct {
	// URL is one server or several, separated by commas.
	URL string
	// Project names the journal on the cluster. Letter case is ignored.
	Project string
	// Credentials and NKey are the paths of a credentials file and a seed file.
	Credentials, NKey     string
	Token, User, Password string
	// CA, Cert and Key are the paths of PEM files.
	CA, Cert, Key string
	// Replicas is 3 by default. It applies when the stream is created.
	Replicas int
}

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

// checked returns the settings with their defaults.
func (c Cluster) checked() (Cluster, error) {
	c.Project, c.Replicas = strings.ToLower(c.Project), cmp.Or(c.Replicas, 3)
	switch {
	case strings.TrimSpace(c.URL) == "":
		return c, proto.Errorf(proto.CodeInvalid, "the cluster has no URL").WithHint("Give one, such as nats://host:4222.")
	case c.Project == "" || len(c.Project) > 64 || strings.Trim(c.Project, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return c, proto.Errorf(proto.CodeInvalid, "%q cannot name a project on a cluster", c.Project).
			WithHint("Use 1 to 64 letters, digits, hyphens and underscores.")
	case c.Replicas < 1 || c.Replicas > 5:
		return c, proto.Errorf(proto.CodeInvalid, "a journal cannot have %d replicas", c.Replicas).WithHint("Use 1 to 5.")
	case (c.Cert == "") != (c.Key == ""):
		return c, proto.Errorf(proto.CodeInvalid, "a client certificate and its key go together").WithHint("Give both or neither.")
	}
	return c, nil
}

func (c Cluster) credentials() ([]nats.Option, error) {
	var options []nats.Option
	add := func(setting string, option nats.Option) {
		if setting != "" {
			options = append(options, option)
		}
	}
	add(c.Credentials, nats.UserCredentials(c.Credentials))
	add(c.Token, nats.Token(c.Token))
	add(c.User, nats.UserInfo(c.User, c.Password))
	add(c.CA, nats.RootCAs(c.CA))
	add(c.Cert, nats.ClientCert(c.Cert, c.Key))
	if c.NKey == "" {
		return options, nil
	}
	option, err := nats.NkeyOptionFromSeed(c.NKey)
	return append(options, option), err
}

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
		_, err := c.stream.configure(ctx, "CREATE", config)
		if !refusedWith(err, codeNoPeers) || time.Since(start) > lastPatience || !pause(ctx) {
			return err
		}
	}
}

func (j *Journal) attachCluster(ctx context.Context, at place) (err error) {
	if j.cluster, err = dial(*at.cluster, at.log); err != nil {
		return err
	}
	c := j.cluster
	j.stream = c.stream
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
	if _, err := c.conn.Subscribe(c.turnSubject(), c.hearTurn); err != nil {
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
