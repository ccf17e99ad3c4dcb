package broker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func (b *Broker) receive(request server.Request) []byte {
	c := &call{services: b.services, caller: request.Caller, present: request.Waiting}
	result, err := c.dispatch(b.routes, request.Op, request.Body)
	if err == nil && len(result) > proto.MaxRequestBytes-64 {
		err = proto.Errorf(proto.CodeLimit, "the reply is over the limit of %d MiB", proto.MaxRequestBytes>>20).WithHint("Ask for less at once.")
	}
	body := slices.Concat([]byte(`{"result":`), result, []byte("}"))
	if err != nil {
		if b.ctx.Err() != nil {
			return nil // The client asks the next broker.
		}
		failure := *proto.AsError(err)
		failure.Hint = cmp.Or(failure.Hint, "If the cause is not clear, look further:  baton doctor")
		body, _ = json.Marshal(proto.Response{Error: &failure}) // An Error always encodes.
	}
	return body
}

func (c *call) dispatch(routes map[string]route, op string, body []byte) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.log.Error("a request failed", "op", op, "cause", cause, "stack", string(debug.Stack()))
			err = proto.Errorf(proto.CodeFailed, "the broker failed on this request").
				WithHint("This is a fault in Baton. Please report it with the end of %s", c.folder.path("broker.log"))
		}
	}()
	c.lastCall.Store(time.Now().UnixNano())
	handle := routes[op]
	if handle == nil {
		nearest, _ := display.Nearest(display.OneLine(op, 40), slices.Sorted(maps.Keys(routes)))
		return nil, proto.Errorf(proto.CodeNotFound, "there is no operation %q", display.OneLine(op, 40)).WithHint("The nearest is %s.", nearest)
	}
	if err := decodeStrictly(body, &c.request); err != nil {
		return nil, err
	}
	if len(c.request.ID) > proto.MaxNameBytes {
		return nil, proto.Errorf(proto.CodeLimit, "the request's id is over the limit of %d bytes", proto.MaxNameBytes).WithHint("Use a UUID.")
	}
	c.settings.refresh()
	if err := c.identify(op); err != nil {
		return nil, err
	}
	c.request.Args = c.folder.tokens.RedactArguments(c.request.Args)
	return handle(c)
}

func decodeStrictly[T any](data []byte, into *T) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		err = errors.New("there is more after the first value")
	}
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "the request is malformed: %s", display.OneLine(err.Error(), 300)).
			WithHint("Send one JSON object, as docs/protocol.md describes.")
	}
	return nil
}
