// Package client calls a Baton broker from Go. It reconnects when the broker
// restarts and repeats the call under the same request id, so that a write
// applies once. It holds no rules.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/baton/baton/proto"
)

// Options say which broker to reach, and as whom.
type Options struct {
	// Dir is any folder of the repository. Relative paths in requests start here.
	Dir string
	// Token is a session's token. Without one the client uses that of Caller.
	Token proto.Token
	// Caller picks a token from the data folder. The default is the operator's.
	Caller proto.Caller
	// Origin, if set, is sent with every request of the operator or a hook.
	Origin *proto.Origin
	// Start, if set, is called when no broker answers. It returns once one does.
	Start func(context.Context) error
	// URL reaches a broker over TCP, in place of the repository's socket.
	URL string
	// CA is a file of certificates to trust for a tls:// URL.
	CA string
}

// Client is a connection to a broker. It is safe for concurrent use.
type Client struct {
	options Options

	mu     sync.Mutex
	link   *connection
	closed bool
}

// A call outlives this many lost connections, and waits this long for each
// broker that it cannot start itself.
const (
	maxAttempts = 50
	redialFor   = 10 * time.Second
	redialEvery = 20 * time.Millisecond
)

// Dial connects to the broker of a repository.
func Dial(ctx context.Context, options Options) (*Client, error) {
	if options.Caller == "" {
		options.Caller = proto.CallerOperator
	}
	link, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Client{options: options, link: link}, nil
}

// Close ends the connection. The session, if there is one, lives on.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.link.conn.Close()
}

// Call performs one operation. What the broker refuses is a *proto.Error.
func Call[Request, Reply any](ctx context.Context, c *Client, op proto.Op[Request, Reply], request Request) (Reply, error) {
	// These are proto.Request and proto.Response with their content typed, which spares a pass over each.
	var sent struct {
		proto.Request
		Args Request `json:"args"`
	}
	var response struct {
		Result Reply
		Error  *proto.Error
	}
	sent.ID, sent.Origin, sent.Args = proto.RequestID(uuid.NewString()), c.options.Origin, request
	data, err := c.exchange(ctx, string(op), func(dir string) ([]byte, error) {
		sent.Dir = dir
		return json.Marshal(&sent)
	})
	if err != nil {
		return response.Result, err
	}
	if err := json.Unmarshal(data, &response); err != nil {
		return response.Result, fmt.Errorf("reading the reply to %s: %w", op, err)
	} else if response.Error != nil {
		return response.Result, response.Error
	}
	if op == proto.Op[Request, Reply](proto.OpShutdown) {
		// The broker stays until it knows that its reply has arrived.
		c.hangUp()
	}
	return response.Result, nil
}

func (c *Client) hangUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link.conn.Close()
}

func (c *Client) exchange(ctx context.Context, op string, encode func(dir string) ([]byte, error)) ([]byte, error) {
	for range maxAttempts {
		link, err := c.current(ctx)
		if err != nil {
			return nil, err
		}
		body, err := encode(link.dir)
		if err != nil {
			return nil, err
		}
		message, err := link.conn.RequestWithContext(ctx, link.caller.Subject(op), body)
		switch {
		case err == nil:
			return message.Data, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, nats.ErrMaxPayload):
			return nil, proto.Errorf(proto.CodeLimit, "the request is over the limit of %d MiB", proto.MaxRequestBytes>>20).
				WithHint("Send less at once.")
		}
		// The broker has gone, or is on its way out.
		link.conn.Close()
		time.Sleep(redialEvery)
	}
	return nil, proto.Errorf(proto.CodeUnavailable, "the broker keeps dropping the connection").
		WithHint("Find out why:  baton doctor")
}

func (c *Client) current(ctx context.Context) (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errors.New("the client is closed")
	}
	for deadline := time.Now().Add(redialFor); c.link.conn.IsClosed(); {
		link, err := connect(ctx, c.options)
		if err == nil {
			c.link = link
			break
		}
		if !proto.HasCode(err, proto.CodeUnavailable) || time.Now().After(deadline) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(redialEvery):
		}
	}
	return c.link, nil
}
