package mcp

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
)

func (s *server) addStatus() {
	tool[proto.None]{
		name: "status", readOnly: true,
		description: "Who you are, and the project's agents, claims, worktrees, handovers and tasks.",
		run:         status,
	}.addTo(s)
}

func status(ctx context.Context, c *caller, _ proto.None) (string, error) {
	// More would crowd the model's context. The caller's own claims come first.
	const mostClaims = 100
	return ask(ctx, c, proto.OpStatus, proto.StatusRequest{}, func(status proto.Status) string {
		more := ""
		if len(status.Claims) > mostClaims || status.NextClaims != 0 {
			claims := c.self.Claims
			for _, claim := range status.Claims {
				if claim.Agent != c.self.Session.Agent {
					claims = append(claims, claim)
				}
			}
			status.Claims, status.NextClaims = claims[:min(len(claims), mostClaims)], 0
			more = "There are more claims. Ask about a path with the claim tool's mode check."
		}
		// Of what needs the person, only a conflict is an agent's to settle.
		conflicts := slices.DeleteFunc(status.Needs, func(need proto.Need) bool { return need.Kind != proto.NeedConflict })
		for _, conflict := range conflicts {
			more = paragraphs(fmt.Sprintf("%s: %s. The radar tool has more.", conflict.Agent, conflict.Text), more)
		}
		status.OperatorUnread, status.Needs = 0, nil
		return paragraphs(situation(c.self), render.Status(status, time.Now(), true), more)
	})
}

func situation(self proto.Self) string {
	session := self.Session
	lines := []string{fmt.Sprintf("You are %s, generation %d, in %s.", session.Agent, session.Generation, session.Worktree)}
	if self.Port != 0 {
		lines = append(lines, render.Ports(self.Port))
	}
	if self.MustAccept {
		lines = append(lines, "A handover waits for you: read it with the brief tool, then accept.")
	}
	for _, parked := range self.Parked {
		lines = append(lines, fmt.Sprintf("A handover of %s is parked in this worktree; the brief tool shows it.", parked.Agent))
	}
	if self.Unread > 0 {
		lines = append(lines, fmt.Sprintf("You have %s in your inbox.", display.Count(self.Unread, "unread message")))
	}
	return strings.Join(lines, "\n")
}

type joinArgs struct {
	Name     proto.Name `json:"name" jsonschema:"Short, such as auth"`
	Role     proto.Role `json:"role,omitempty"`
	ReadOnly bool       `json:"read_only,omitempty" jsonschema:"Do not become the worktree's writer"`
}

func (s *server) addJoin() {
	tool[joinArgs]{
		name: "join", beforeJoin: true,
		description: "Become a named agent, change your name, or take up a parked agent's work.",
		run:         s.join,
	}.addTo(s)
}

func (s *server) join(ctx context.Context, c *caller, args joinArgs) (string, error) {
	request := proto.JoinRequest{Agent: args.Name, Role: args.Role, ReadOnly: args.ReadOnly}
	if c.hooked() {
		return ask(ctx, c, proto.OpJoin, request, render.JoinReply)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.joined != "" && s.joined != c.origin.Token {
		return "", misuse("See who you are with the status tool.", "another call has just joined")
	}
	if session := c.self.Session; c.unknown == nil {
		if strings.EqualFold(string(session.Agent), string(args.Name)) {
			return situation(c.self), nil
		}
		return "", proto.Errorf(proto.CodeRefused, "you are already %s", session.Agent).
			WithHint("First leave or hand over, with the handover tool.")
	}
	// After a session that this server made, the client starts afresh. Any other
	// stays retired: its successor is for Baton or a person to start.
	if s.joined == "" && proto.HasCode(c.unknown, proto.CodeRetired) {
		return "", c.unknown
	}
	if !connect.Remote() {
		request.PID = os.Getpid()
	}
	reply, err := client.Call(ctx, c.Client, proto.OpJoin, request)
	if err != nil {
		return "", err
	}
	s.joined = reply.Session
	return render.JoinReply(reply), nil
}
