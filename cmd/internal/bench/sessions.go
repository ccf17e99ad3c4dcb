package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// measureEndedSessions compares two repositories with the same open work and different pasts.
func measureEndedSessions(l *lab) {
	type past struct {
		repo
		tools                      *mcp.ClientSession
		status, report, saved, mcp samples
	}
	few, many := &past{repo: l.withEndedSessions(100)}, &past{repo: l.withEndedSessions(1000)}
	ctx := context.Background()
	for _, p := range []*past{few, many} {
		p.tools = must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: p.command(l.baton, "mcp")}, nil))
		l.afterwards(func() { _ = p.tools.Close() })
		must(p.tools.CallTool(ctx, &mcp.CallToolParams{Name: "join", Arguments: json.RawMessage(`{"name":"reader","read_only":true}`)}))
	}
	time.Sleep(5 * time.Second)
	memory := [2]float64{few.residentMB(), many.residentMB()}
	for range 50 {
		for _, p := range []*past{few, many} {
			p.status.time(func() { p.run(l.baton, "status") })
			p.report.time(func() { p.run(l.baton, "report") })
			p.saved.time(func() { p.run(l.baton, "saved", "list") })
			p.mcp.time(func() { must(p.tools.CallTool(ctx, &mcp.CallToolParams{Name: "status"})) })
		}
	}
	const after = " after 1,000 ended sessions, median"
	atMost(1.5, "`status`"+after, many.status.median(), "after 100", few.status.median())
	atMost(1.5, "`report`"+after, many.report.median(), "after 100", few.report.median())
	atMost(1.5, "`saved list`"+after, many.saved.median(), "after 100", few.saved.median())
	atMost(1.5, "The MCP `status`"+after, many.mcp.median(), "after 100", few.mcp.median())
	ratio := memory[1] / memory[0]
	row("Broker memory after 1,000 ended sessions", fmt.Sprintf("%.0f MB", memory[1]), fmt.Sprintf("%.0f MB, after 100", memory[0]), fmt.Sprintf("%.1f×", ratio), "≤ 1.5×", ratio <= 1.5)
}

// withEndedSessions has three agents leave work open: uncommitted, unmerged and parked.
// Then so many clients each edit, end a turn, commit and quit.
func (l *lab) withEndedSessions(count int) repo {
	r := l.newRepo(100)
	r.enableHooks()
	r.dial("").Close()
	commit := func(tree repo) {
		tree.run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qam", "Work")
	}
	for _, name := range []string{"uncommitted", "unmerged", "parked"} {
		r.run(l.baton, "worktree", "new", name)
		tree := repo{l, r.path(".agent/worktrees/" + name)}
		agent := tree.dial(call(tree.dial(""), proto.OpJoin, proto.JoinRequest{Agent: proto.Name(name)}).Session)
		if write(tree.path("pkg1/file1.go"), "package "+name+"\n"); name == "unmerged" {
			commit(tree)
		}
		if name == "parked" {
			call(agent, proto.OpHandover, proto.HandoverRequest{NoteInput: proto.NoteInput{Text: "Next step: go on"}})
		} else {
			call(agent, proto.OpLeave, proto.NoteInput{})
		}
	}
	for i := range count {
		origin := &proto.Origin{Client: claude.Kind, Conversation: proto.ConversationID(fmt.Sprint(i))}
		hook := must(client.Dial(context.Background(), client.Options{Dir: r.root, Caller: proto.CallerHook, Origin: origin}))
		call(hook, proto.OpClientStart, proto.ClientStartRequest{Binding: proto.Binding{Client: origin.Client, Conversation: origin.Conversation}, Source: proto.SourceStartup})
		call(hook, proto.OpClientEvent, proto.EventRequest{Prompted: true, Observation: proto.Observation{Messages: []proto.UserMessage{{Source: proto.FromPrompt, Text: body}}}})
		file := fmt.Sprintf("pkg%d/file%[1]d.go", i%100)
		call(hook, proto.OpEdit, proto.EditRequest{Changes: []proto.Change{{Path: file}}})
		write(r.path(file), fmt.Sprintf("package pkg\n\nfunc G%d() {}\n", i))
		call(hook, proto.OpTurnEnd, proto.Observation{})
		commit(r)
		call(hook, proto.OpClientEnd, proto.None{})
		hook.Close()
	}
	operator := r.dial("")
	for deadline := time.Now().Add(5 * time.Minute); call(operator, proto.OpStatus, proto.StatusRequest{}).Settled < count-5; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			check(errors.New("the ended sessions do not settle"))
		}
	}
	return r
}
