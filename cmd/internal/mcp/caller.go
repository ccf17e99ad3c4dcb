package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/worktree/git"
)

// caller is the agent behind one tool call. It is found anew at each, since a
// server outlives /clear, a handover and a move to another worktree.
type caller struct {
	*client.Client
	origin *proto.Origin
	self   proto.Self
	// dir is what relative paths start from.
	dir string
	// unknown is why the call belongs to no live session, if it does not.
	unknown error
}

// origin tells the broker what it needs to find the session that the client's hooks use.
func (s *server) origin(meta sdk.Meta) *proto.Origin {
	origin := connect.Origin()
	for _, client := range clients.All() {
		facts := client.Facts()
		session, _ := meta[facts.ConversationMeta].(string)
		if thread, ok := meta[facts.ThreadMeta].(string); ok && session != "" {
			origin.Client, origin.Conversation, origin.Subagent = facts.Kind, proto.ConversationID(session), thread != session
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.joined != "" {
		origin.Token = s.joined
	}
	return origin
}

func (s *server) identify(ctx context.Context, origin *proto.Origin) (*caller, error) {
	c := &caller{origin: origin, dir: s.home}
	if git.Exists(s.dir) {
		c.dir = s.dir
	}
	var err error
	if c.Client, err = connect.Hook(ctx, c.dir, origin); err != nil {
		return nil, err
	}
	c.self, err = client.Call(ctx, c.Client, proto.OpSelf, proto.None{})
	if proto.HasCode(err, proto.CodeUnauthorized) {
		c.unknown = proto.Errorf(proto.CodeUnauthorized, "you are not one of Baton's agents yet").
			WithHint("Call the join tool with a name. If your client should have joined by its hooks, its user can see why not:  baton doctor")
		return c, nil
	}
	if proto.HasCode(err, proto.CodeRetired) {
		c.unknown = err
		return c, nil
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	if worktree := c.self.Session.Worktree; worktree != c.dir && git.Exists(worktree) && !connect.Remote() {
		c.Close()
		c.dir = worktree
		c.Client, err = connect.Hook(ctx, c.dir, origin)
	}
	return c, err
}

// hooked reports whether the client's hooks speak for this session too.
func (c *caller) hooked() bool { return c.self.Session.Binding.Client != "" }

// env is for processes that the call may start. The hooks have already sent a
// fuller one: clients strip the environment of their servers.
func (c *caller) env() []string {
	if c.hooked() {
		return nil
	}
	return clients.Environ()
}

// ask performs one operation and words its reply.
func ask[Request, Reply any](ctx context.Context, c *caller, op proto.Op[Request, Reply], request Request, wording func(Reply) string) (string, error) {
	reply, err := client.Call(ctx, c.Client, op, request)
	if err != nil {
		return "", err
	}
	return wording(reply), nil
}
