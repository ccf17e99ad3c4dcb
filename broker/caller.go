package broker

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

// openToStrangers are the operations for a hook's caller that has no session yet.
var openToStrangers = []string{string(proto.OpClientStart), string(proto.OpJoin), string(proto.OpStatus)}

// identify settles as whom a request acts.
func (c *call) identify(op string) error {
	origin := c.request.Origin
	local := c.caller == proto.CallerOperator || c.caller == proto.CallerHook
	if origin != nil && !local {
		return proto.Errorf(proto.CodeForbidden, "a session can speak only as itself").WithHint("Leave out the origin.")
	}
	if server.IsRemote(c.caller) {
		c.request.Dir = ""
	}
	if c.request.Dir != "" && !filepath.IsAbs(c.request.Dir) {
		return proto.Errorf(proto.CodeInvalid, "the request's dir is not an absolute path").WithHint("Give the whole path, or leave it out.")
	}
	c.presented = server.SessionOf(c.caller)
	c.who.Session = c.presented
	if origin != nil {
		if err := c.resolve(*origin); err != nil {
			return err
		}
	}
	switch {
	case c.who.Session != "":
	case c.caller == proto.CallerOperator:
		c.who.Operator = true
	case c.caller == proto.CallerHook && slices.Contains(openToStrangers, op):
	case c.caller == proto.CallerHook && op == string(proto.OpEdit) && c.status().Stale != "":
		// No session can be made for a client now, but the claims still hold for it.
	case strings.HasPrefix(string(c.caller), server.RemoteAgent) && op == string(proto.OpJoin):
	default:
		return proto.Errorf(proto.CodeUnauthorized, "this caller has no session yet").WithHint("Join first:  baton join NAME")
	}
	return nil
}

func (c *call) resolve(origin proto.Origin) error {
	valid := origin.Token == "" || c.folder.tokens.Issued(origin.Token) && server.SessionOf(origin.Token.Caller()) != ""
	if valid {
		c.presented = server.SessionOf(origin.Token.Caller())
	}
	var first proto.Process
	c.read(func(v state.View) {
		c.who.Session = v.Resolve(origin, c.presented)
		first = v.OtherProcess(origin)
	})
	c.who.Subagent = origin.Subagent || first.PID != 0 && launch.Alive(first)
	// A client's binding outranks its environment, which may hold another project's token.
	if !valid && c.who.Session == "" && origin.Conversation == "" {
		return proto.Errorf(proto.CodeUnauthorized, "%s was not issued by this repository's broker", proto.EnvSession).
			WithHint("Unset it, and join:  unset %s; eval \"$(baton join NAME)\"", proto.EnvSession)
	}
	return nil
}

// localOnly refuses a caller over TCP whatever would run or write something here.
func (c *call) localOnly(what string) error {
	if !server.IsRemote(c.caller) {
		return nil
	}
	return proto.Errorf(proto.CodeForbidden, "an agent that connects over TCP cannot %s", what).
		WithHint(`Ask for it:  baton send operator --request "..."`)
}

func (c *call) operatorOnly(what string) (err error) {
	c.read(func(v state.View) { err = v.OperatorOnly(c.who, what) })
	return err
}

// session is the caller's session, live or not; it is zero for the operator.
func (c *call) session() (session proto.Session) {
	c.read(func(v state.View) { session, _ = v.Session(c.who) })
	return session
}
