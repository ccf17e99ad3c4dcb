package client

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// connection is one NATS connection. The library's own reconnecting is off, because a
// request in flight must be sent again and the broker may need starting.
type connection struct {
	conn   *nats.Conn
	caller proto.Caller
	dir    string
}

const (
	handshakeTimeout = 10 * time.Second
	// A broker that is frozen, or beyond a dead network, is given up at the third
	// of these. Pings are a good part of what an idle broker does.
	pingEvery = 30 * time.Second
)

func connect(ctx context.Context, options Options) (*connection, error) {
	if options.URL != "" {
		// Paths on this side mean nothing to a broker elsewhere, so no folder is sent.
		var trust []nats.Option
		if options.CA != "" {
			trust = append(trust, nats.RootCAs(options.CA))
		}
		return handshake(ctx, options.URL, options.Token, trust...)
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	tree, err := project.Locate(dir)
	if err != nil {
		return nil, err
	}
	socket, err := dialSocket(tree)
	if err != nil && options.Start != nil {
		if err := options.Start(ctx); err != nil {
			return nil, err
		}
		socket, err = dialSocket(tree)
	}
	if err != nil {
		return nil, proto.Errorf(proto.CodeUnavailable, "no broker is running for this repository").
			WithHint("Any command starts it:  baton status")
	}
	token := options.Token
	if token == "" {
		if token, err = tree.Token(options.Caller); err != nil {
			socket.Close()
			return nil, err
		}
	}
	link, err := handshake(ctx, "nats://baton", token, nats.SetCustomDialer(dialed{socket}), nats.SkipHostLookup())
	if err != nil {
		socket.Close()
		return nil, err
	}
	link.dir = dir
	return link, nil
}

func dialSocket(tree project.Tree) (net.Conn, error) {
	address, err := tree.Address()
	if err != nil {
		return nil, err
	}
	return net.Dial("unix", address.Socket)
}

// dialed hands NATS a socket that is already open.
type dialed struct{ socket net.Conn }

func (d dialed) Dial(string, string) (net.Conn, error) { return d.socket, nil }

func handshake(ctx context.Context, url string, token proto.Token, extra ...nats.Option) (*connection, error) {
	unknown := proto.Errorf(proto.CodeUnauthorized, "this token was not issued by this repository's broker").
		WithHint("Unset %s, or get a new one:  baton join NAME", proto.EnvSession)
	caller := token.Caller()
	if caller == "" || strings.ContainsAny(string(caller), "*> \t\r\n") {
		return nil, unknown
	}
	timeout := handshakeTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = max(min(timeout, time.Until(deadline)), time.Millisecond)
	}
	conn, err := nats.Connect(url, append(extra, nats.Token(string(token)), nats.CustomInboxPrefix(caller.ReplyPrefix()),
		nats.NoReconnect(), nats.Timeout(timeout), nats.PingInterval(pingEvery),
		// A lost connection is repaired by the call that meets it. The default handler would print it.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, unknown
	}
	if err != nil {
		return nil, proto.Errorf(proto.CodeUnavailable, "the broker does not answer: %v", err).
			WithHint("Try again, or find out why:  baton doctor")
	}
	return &connection{conn: conn, caller: caller}, nil
}
