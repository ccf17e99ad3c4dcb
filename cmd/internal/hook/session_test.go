package hook_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

const shortNote = "## Goal\nShip the cart.\n\n## Next step\nWrite the total in cart.go.\n"

func TestCompactClearAndResumeKeepTheAgent(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		repo.Join("api", "--read-only")
		c := started(t, repo, kind)
		c.baton("join auth")
		c.baton("claim src/auth/ --hard")
		c.baton(`checkpoint --constraint "Keep the old endpoint."`)
		c.baton("checkpoint " + repo.Write(repo.Home+"/note.md", shortNote))

		for name, told := range map[string]string{"compact": c.compact(), "clear": c.clear()} {
			for _, want := range []string{"You are auth, generation 1", "src/auth/ (hard)", "api (", "Unread mail: 0", "Keep the old endpoint.", "Write the total"} {
				assert.Contains(t, told, want, name)
			}
		}
		assert.Empty(t, c.prompt().raw)

		c.quit()
		assert.Equal(t, proto.AgentEnded, repo.Agent("auth").State)
		repo.Baton("send", "auth", "while you were out")
		resumed := newClient(t, repo, kind)
		resumed.conversation = c.conversation
		told := resumed.start("resume").told()
		for _, want := range []string{"You are auth, generation 2", "src/auth/ (hard)", "while you were out"} {
			assert.Contains(t, told, want)
		}
		assert.Len(t, repo.Status().Agents, 2)
	})
}

func TestHandoverThenClear(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		c := started(t, repo, kind)
		c.baton("join cart")
		note := repo.Write(repo.Home+"/note.md", "## Done\n"+strings.Repeat("- Ещё один готовый шаг работы.\n", 500)+"\n"+shortNote)
		c.baton("handover " + note)
		assert.Empty(t, c.afterTool().raw+c.endTurn().raw)
		assert.Contains(t, c.denial(c.write("cart.go")), "handed over")
		assert.Empty(t, c.shell("cat cart.go").raw)
		repo.Baton("send", "cart", "sent in the gap")

		told := c.clear()
		assert.Contains(t, told[:600], "Write the total in cart.go.")
		assert.Contains(t, told, "You are cart, generation 2")
		assert.Regexp(t, `older.*\n│ sent in the gap`, told)
		assert.Contains(t, c.denial(c.write("cart.go")), "accept")
		c.baton(`accept "Write the total."`)
		assert.Empty(t, c.write("cart.go").raw)
	})
}

func TestAnotherClientIsToldOfAParkedHandover(t *testing.T) {
	repo := newProject(t, "")
	repo.As(repo.Join("cart")).Input(shortNote).Baton("handover", "-")
	assert.Contains(t, newClient(t, repo, codex.Kind).start("startup").told(), "baton brief cart")
}

func TestHooksDoNotUndoAStopOrALeave(t *testing.T) {
	repo := newProject(t, "")
	stopped, left := started(t, repo, claude.Kind), started(t, repo, gemini.Kind)
	stopped.baton("join one --read-only")
	left.baton("join two")
	repo.Baton("stop", "one")
	left.baton("leave")
	for _, c := range []*client{stopped, left} {
		assert.Empty(t, c.afterTool().raw)
		assert.NotEmpty(t, c.denial(c.write("a.go")))
	}
	assert.False(t, repo.Agent("one").State.Working() || repo.Agent("two").State.Working())
}

func TestAClientThatMissedItsStartJoinsAtItsFirstEdit(t *testing.T) {
	repo := newProject(t, "")
	c := newClient(t, repo, claude.Kind)
	assert.Empty(t, c.write("a.go").raw)
	assert.True(t, holds(repo, "claude-1", "a.go"))
	assert.Contains(t, c.afterTool().told(), "You are claude-1")
	assert.Empty(t, c.afterTool().raw)

	c.quit()
	assert.Contains(t, c.prompt().told(), "You are claude-1, generation 2", "nor does a session that ended under it stop a client")
}

func TestIdentityComesFromTheBindingAlone(t *testing.T) {
	repo := newProject(t, "")
	token := repo.Join("auth")
	daemon := newClient(t, repo.As(token), codex.Kind, "app-server")
	assert.Contains(t, daemon.start("startup").told(), "You are codex-1", "a daemon's environment is its first user's")
	daemon.conversation = uuid.NewString()
	assert.Contains(t, daemon.start("startup").told(), "You are codex-2")

	owner, receiver := newClient(t, repo.As(token), claude.Kind), newClient(t, repo.As(token), claude.Kind)
	assert.Contains(t, owner.start("startup").told(), "You are auth")
	assert.Contains(t, receiver.start("fork").told(), "You are claude-1", "a token binds once")

	receiver.with(fields{"tool_response": fields{"stdout": "BATON_SESSION=" + string(token) + " baton run auth -- claude"}}).afterTool()
	assert.Contains(t, receiver.denial(receiver.write("a.go")), "auth")
}

func TestASubagentLeavesItsParentAlone(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		parent := started(t, repo, kind)
		parent.baton("join auth")
		parent.baton("claim a.go --hard")
		repo.Baton("send", "auth", "for the parent")
		sub, tools := parent.with(fields{"agent_id": "a1"}), "mcp__baton__"
		if kind == gemini.Kind {
			sub, tools = parent, "mcp_baton_"
			parent.hook(nil, "", "", "BeforeTool.invoke_agent")
		} else {
			sub.quit()
		}

		assert.Empty(t, sub.write("a.go").raw+sub.afterTool().raw)
		if kind != codex.Kind { // its MCP calls name their thread
			use := func(c *client, tool string, input fields) string {
				return c.denial(c.hook(fields{"tool_name": tools + tool, "tool_input": input}, "PreToolUse.Bash", "", "BeforeTool.replace"))
			}
			require.NotEmpty(t, use(sub, "inbox", nil))
			require.NotEmpty(t, use(sub, "handover", fields{"action": "leave"}))
			require.Empty(t, use(sub, "handover", fields{"action": "checkpoint"})+use(sub, "brief", nil))
		}
		assert.Contains(t, parent.hook(nil, "PostToolUse.Bash", "PostToolUse.Bash", "AfterTool.invoke_agent").told(), "for the parent")
		assert.True(t, holds(repo, "auth", "a.go"))
	})
}

// beside is another conversation of the same process.
func (c *client) beside(conversation string) *client {
	other := *c
	other.conversation = conversation
	return &other
}

func TestConversationsOfOneProcessAreAgentsOfTheirOwn(t *testing.T) {
	repo := newProject(t, "")
	first := started(t, repo, claude.Kind)
	require.Empty(t, first.write("a.go").raw)
	first.baton("claim b.go --hard")

	second, unannounced := first.beside("second"), first.beside("unannounced")
	assert.Contains(t, second.start("startup").told(), "You are claude-2")
	assert.Contains(t, second.denial(second.write("c.go")), "claude-1")
	assert.Contains(t, unannounced.denial(unannounced.write("c.go")), "claude-1")
	assert.Empty(t, first.write("b.go").raw)

	first.quit()
	assert.Contains(t, first.start("resume").told(), "You are claude-1, generation 2")
	assert.Contains(t, second.start("compact").told(), "You are claude-2, generation 1")
}

func TestAForkInTheSameProcessKeepsTheAgent(t *testing.T) {
	first := started(t, newProject(t, ""), claude.Kind)
	assert.Contains(t, first.beside("fork").start("fork").told(), "You are claude-1")
}

func TestATokenTellsApartTheConversationsOfOneProcess(t *testing.T) {
	repo := newProject(t, "")
	host := newClient(t, repo, claude.Kind)
	tokens := map[string]proto.Token{"ann": repo.Join("ann"), "bob": repo.Join("bob", "--read-only")}
	as := func(name, command, input string) batontest.Result {
		return host.run("BATON_SESSION="+string(tokens[name])+" baton "+command, input)
	}
	for name := range tokens {
		require.Contains(t, as(name, "hook claude", host.beside(name).payload("SessionStart.startup", nil)).Stdout, "You are "+name)
	}
	assert.Zero(t, as("ann", "claim a.go --hard", "").Code)
	assert.Contains(t, as("bob", "claim a.go", "").Stderr, "hard-claimed by ann")

	require.Zero(t, as("ann", "handover -", "Next step: test a.go.").Code)
	assert.Equal(t, proto.CodeRetired.ExitCode(), as("ann", "claim b.go", "").Code)
	assert.Contains(t, host.beside("ann").clear(), "You are ann, generation 2")
}
