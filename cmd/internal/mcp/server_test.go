package mcp_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

// agent is an MCP client with a real baton mcp process.
type agent struct {
	*sdk.ClientSession
	t    *testing.T
	meta sdk.Meta
}

func newRepo(t *testing.T) *batontest.Repo {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Baton("init")
	return r
}

func connect(t *testing.T, r *batontest.Repo) agent {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), &sdk.CommandTransport{Command: r.Command("baton", "mcp")}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return agent{ClientSession: session, t: t}
}

func (a agent) call(tool, arguments string, wantError bool) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: a.meta})
	require.NoError(a.t, err)
	text := result.Content[0].(*sdk.TextContent).Text
	require.Equal(a.t, wantError, result.IsError, text)
	return text
}

func (a agent) does(tool, arguments string) string {
	a.t.Helper()
	return a.call(tool, arguments, false)
}
func (a agent) fails(tool, arguments string) string {
	a.t.Helper()
	return a.call(tool, arguments, true)
}

// bind does what a client's start hook does.
func bind(t *testing.T, r *batontest.Repo, binding proto.Binding, source proto.StartSource) proto.Name {
	origin := &proto.Origin{Client: binding.Client, Conversation: binding.Conversation}
	hook, err := client.Dial(t.Context(), client.Options{Dir: r.Dir, Caller: proto.CallerHook, Origin: origin})
	require.NoError(t, err)
	defer hook.Close()
	reply, err := client.Call(t.Context(), hook, proto.OpClientStart, proto.ClientStartRequest{Binding: binding, Source: source})
	require.NoError(t, err)
	return reply.Session.Agent
}

func TestTheDefinitionsAreSmall(t *testing.T) {
	a := connect(t, newRepo(t))
	listed, err := a.ListTools(t.Context(), nil)
	require.NoError(t, err)
	encoded, err := json.Marshal(listed.Tools)
	require.NoError(t, err)
	instructions := a.InitializeResult().Instructions
	t.Logf("%d tools in %d bytes, and %d of instructions", len(listed.Tools), len(encoded), len(instructions))
	require.NotEmpty(t, listed.Tools)
	require.NotEmpty(t, instructions)
	require.LessOrEqual(t, len(listed.Tools), 12)
	require.Less(t, len(encoded), 8000)
	require.NotContains(t, string(encoded), `"null"`)
}

func TestWhereBatonIsOffThereAreNoTools(t *testing.T) {
	r := newRepo(t)
	other := batontest.NewRepo(t)
	for _, place := range []*batontest.Repo{other, other.In(other.Home), r.With("BATON_OFF=1")} {
		a := connect(t, place)
		listed, err := a.ListTools(t.Context(), nil)
		require.NoError(t, err)
		require.Empty(t, listed.Tools)
		require.Empty(t, a.InitializeResult().Instructions)
	}
	require.NoDirExists(t, other.Path(".git/baton"))
}

func TestAClientWithoutHooksJoinsAndLivesAsLongAsItsServer(t *testing.T) {
	r := newRepo(t)
	a := connect(t, r)
	require.Contains(t, a.fails("send", `{"to":"operator","text":"as whom?"}`), "join tool")
	require.Equal(t, "Joined as auth, generation 1, in "+r.Root+".", a.does("join", `{"name":"auth"}`))
	require.Contains(t, a.does("join", `{"name":"Auth"}`), "You are auth, generation 1")
	require.Contains(t, a.fails("join", `{"name":"other"}`), "already auth")

	r.Baton("shutdown")
	a.does("claim", `{"zones":["src/"],"mode":"hard"}`)
	a.does("handover", `{"action":"leave"}`)
	require.Empty(t, r.Status().Claims)
	require.Contains(t, a.does("join", `{"name":"auth"}`), "generation 2")

	require.NoError(t, a.Close())
	r.Await("auth to end", func() bool { return r.Agent("auth").State == proto.AgentEnded })
}

func TestMail(t *testing.T) {
	r := newRepo(t)
	a, ui := connect(t, r.As(r.Join("auth"))), r.As(r.Join("ui", "--read-only"))
	require.Contains(t, a.fails("inbox", `{"wait":"soon"}`), "not a duration")
	require.Contains(t, a.does("inbox", `{"wait":"1ms"}`), "No new mail")
	require.Contains(t, a.fails("send", `{"to":"iu","text":"hello"}`), "ui")

	var long, short proto.SendReply
	ui.JSON(&long, "send", "auth", strings.Repeat("long ", 2000))
	ui.JSON(&short, "send", "auth", "--request", "may I?")
	first := a.does("inbox", `{}`)
	require.NotContains(t, first, "may I?")
	require.Contains(t, first, "after="+string(long.ID))
	next := a.does("inbox", `{"wait":"1m"}`)
	require.Contains(t, next, "may I?")
	require.NotContains(t, next, "long")

	a.does("send", `{"to":"ui","text":"you may","reply_to":"`+string(short.ID)+`"}`)
	require.Contains(t, a.does("inbox", `{"sent":true}`), "queued")
	require.Regexp(t, `(?s)may I\?.*you may`, a.does("inbox", `{"thread":"`+string(short.ID)+`"}`))
	a.does("inbox", `{"ack":["`+string(long.ID)+`"]}`)
	require.Zero(t, r.Agent("auth").Unread)
}

func TestClaims(t *testing.T) {
	r := newRepo(t)
	r.Write("src/a.go", "package a\n")
	a, ui := connect(t, r.In("src").As(r.Join("auth"))), r.As(r.Join("ui", "--read-only"))
	require.Contains(t, a.does("claim", `{"zones":["src/a.go"],"mode":"hard"}`), "Claimed src/a.go (hard)")
	require.Contains(t, a.does("claim", `{"zones":["src/a.go"],"mode":"soften"}`), "(soft)")
	a.fails("claim", `{"zones":["b.go"],"mode":"firm"}`)
	a.fails("release", `{}`)
	require.Contains(t, a.does("release", `{"all":true}`), "1 claim")

	a.does("worktree", `{}`)
	ui.Baton("claim", "b.go", "--hard")
	require.Contains(t, a.fails("claim", `{"zones":["b.go"],"mode":"check"}`), "hard-claimed by ui")
	// The path is now read in the new worktree.
	r.In(".agent/worktrees/auth").Write("lib/c.go", "package c\n")
	require.Contains(t, a.does("claim", `{"zones":["lib"]}`), "Claimed lib/")

	ctx, cancel := context.WithCancel(t.Context())
	go a.CallTool(ctx, &sdk.CallToolParams{Name: "claim", Arguments: json.RawMessage(`{"zones":["b.go"],"mode":"hard","wait":"10m"}`)}) //nolint:errcheck // It is cancelled.
	r.Await("auth to queue", func() bool { return len(r.Status().Waiters) == 1 })
	cancel()
	r.Await("auth to leave the queue", func() bool { return len(r.Status().Waiters) == 0 })
}

func TestHandoverAndAccept(t *testing.T) {
	r := newRepo(t)
	old := connect(t, r.As(r.Join("auth")))
	old.does("handover", `{"action":"checkpoint","constraint":"Keep the v1 cookie","why":"old phones"}`)
	old.does("handover", `{"action":"checkpoint","parts":{"next_step":"Read README.md"}}`)
	require.Contains(t, old.fails("handover", `{"action":"handover","file":"missing.md"}`), "cannot read the note")
	old.fails("handover", `{"action":"handover","file":"a.md","text":"both"}`)
	old.fails("handover", `{"action":"leave","to":"ui"}`)
	r.Write("note.md", "\ufeff## Next step\r\nRotate the signing key in README.md.\r\n")
	old.does("handover", `{"action":"handover","file":"note.md","when":"later","trap":"The clock is off"}`)
	require.Contains(t, old.fails("claim", `{"zones":["a.go"]}`), "handed over")
	old.fails("join", `{"name":"auth"}`)

	next := connect(t, r)
	next.does("join", `{"name":"auth"}`)
	next.fails("claim", `{"zones":["a.go"]}`)
	brief := next.does("brief", `{}`)
	for _, want := range []string{"Rotate the signing key", "Keep the v1 cookie", "old phones", "The clock is off"} {
		require.Contains(t, brief, want)
	}
	next.does("brief", `{"accept":"I will rotate the key."}`)
	require.Contains(t, next.does("brief", `{"withdraw":"c1"}`), "Keep the v1 cookie")
	require.Empty(t, r.Status().Handovers)

	require.NoError(t, os.Remove(r.Path("note.md")))
	ref := strings.Fields(r.Git("for-each-ref", "--sort=-refname", "--format=%(refname)", "refs/baton/saved/"))[0]
	next.does("worktree", `{"action":"restore","name":"`+ref+`"}`)
	require.Contains(t, r.Read("note.md"), "Rotate")
}

func TestTheServerFollowsItsParentsSession(t *testing.T) {
	r := newRepo(t)
	r.Status()
	a := connect(t, r)
	parent, err := launch.Identify(os.Getpid())
	require.NoError(t, err)
	name := bind(t, r, proto.Binding{Client: claude.Kind, Conversation: "first", Process: parent}, proto.SourceStartup)
	require.Contains(t, a.does("status", `{}`), "You are "+string(name))
	a.does("join", `{"name":"auth"}`)
	a.does("handover", `{"action":"handover","text":"## Next step\nEdit README.md.","when":"later"}`)

	bind(t, r, proto.Binding{Client: claude.Kind, Conversation: "second", Process: parent}, proto.SourceClear)
	require.Contains(t, a.does("status", `{}`), "You are auth, generation 2")
}

func TestCodexNamesItsSessionInEachCall(t *testing.T) {
	r := newRepo(t)
	r.Status()
	one := bind(t, r, proto.Binding{Client: codex.Kind, Conversation: "one"}, proto.SourceStartup)
	two := bind(t, r, proto.Binding{Client: codex.Kind, Conversation: "two"}, proto.SourceStartup)
	server := connect(t, r)
	thread := func(session, thread string) agent {
		return agent{server.ClientSession, t, sdk.Meta{"sessionId": session, "threadId": thread}}
	}
	require.Contains(t, thread("one", "one").does("status", `{}`), "You are "+string(one))
	require.Contains(t, thread("two", "two").does("status", `{}`), "You are "+string(two))
	thread("three", "three").fails("status", `{}`)

	subagent := thread("one", "child")
	subagent.does("claim", `{"zones":["a.go"]}`)
	require.Equal(t, one, r.Status().Claims[0].Agent)
	r.Baton("send", string(one), "for the parent")
	require.NotContains(t, subagent.does("inbox", `{}`), "for the parent")
	subagent.fails("handover", `{"action":"leave"}`)
	require.Contains(t, thread("one", "one").does("inbox", `{}`), "for the parent")
}

func TestAnAgentSeesAConflictAndTheOtherSide(t *testing.T) {
	r := newRepo(t)
	r.Baton("run", "other", "--worktree", "--", "sh", "-c", "echo theirs >README.md; seq 100000 >long.txt")
	a := connect(t, r)
	a.does("join", `{"name": "auth"}`)
	r.Write("README.md", "mine\n")
	assert.Contains(t, a.does("radar", `{}`), "would conflict in README.md")
	diff := a.does("diff", `{"agent": "other"}`)
	assert.Contains(t, diff, "+theirs")
	assert.Less(t, len(diff), 50_000)
	assert.Contains(t, a.fails("send", `{"to": "user", "text": "Done."}`), "operator")
}
