package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/proto"
)

// wakeStatus waits for the wake hook to end, with no mail that could end it.
func (c *client) wakeStatus(event string) string {
	status := filepath.Join(c.t.TempDir(), "status")
	payload := c.repo.Write(status+".json", c.payload(event, nil))
	require.NoError(c.t, c.orders.Encode(order{Command: fmt.Sprintf("baton hook claude --wake <%s; echo $? >%s", payload, status), Background: true}))
	c.repo.Await("the wake hook to end", func() bool { return c.repo.Read(status) != "" })
	return c.repo.Read(status)
}

func TestOnlyAnInteractiveClaudeIsKeptWaiting(t *testing.T) {
	repo := newProject(t, "")
	for name, c := range map[string]*client{
		"redirected":           newClient(t, repo.With("CLAUDE_CODE_ENTRYPOINT=sdk-cli"), claude.Kind, "hi"),
		"unknown":              newClient(t, repo, claude.Kind, "hi"),
		"a Claude's own shell": newClient(t, repo.With(inTerminal), claude.Kind, "-p", "hi"),
		"a client's child":     newClient(t, repo.With(inTerminal, "CLAUDE_PID=1"), claude.Kind, "hi"),
		"copilot":              newClient(t, repo.With(inTerminal, "COPILOT_PROJECT_DIR=."), claude.Kind, "hi").with(fields{"timestamp": "2026-01-01T00:00:00Z"}),
		"cursor":               newClient(t, repo.With(inTerminal), claude.Kind, "hi").with(fields{"cursor_version": "2.0"}),
	} {
		c.start("startup")
		assert.Equal(t, "0\n", c.wakeStatus("SessionStart.startup"), name)
		assert.Equal(t, "0\n", c.wakeStatus("Stop"), name)
	}
}

func TestABorrowerOfClaudesHooksIsJudgedUnderItsOwnName(t *testing.T) {
	repo := newProject(t, "")
	repo.As(repo.Join("auth", "--read-only")).Baton("claim", "src/", "--hard")
	c := newClient(t, repo.With("COPILOT_PROJECT_DIR=."), claude.Kind, "hi").with(fields{"timestamp": "2026-01-01T00:00:00Z"})
	assert.Empty(t, c.start("startup").raw+c.prompt().raw)
	assert.Len(t, repo.Status().Agents, 1)

	create := func(path string) answer {
		return c.hook(fields{"tool_input": fields{"path": repo.Path(path), "file_text": "x"}}, "PreToolUse.Write", "", "")
	}
	assert.Contains(t, c.denial(create("src/a.go")), "hard-claimed by auth")
	assert.Empty(t, create("b.go").raw)
	assert.True(t, holds(repo, "copilot-1", "b.go"))
	repo.Baton("send", "copilot-1", "--request", "are you there?")
	assert.Empty(t, c.afterTool().raw+c.endTurn().raw)
	assert.Equal(t, 1, repo.Agent("copilot-1").Unread)
}

func TestANewCodexThreadIsTheSameAgent(t *testing.T) {
	repo := newProject(t, "")
	c := started(t, repo, codex.Kind, "--no-daemon")
	require.Empty(t, c.write("a.go").raw)
	c.conversation = uuid.NewString()
	assert.Contains(t, c.start("startup").told(), "codex-1")
	assert.Empty(t, c.write("b.go").raw)
	assert.Len(t, repo.Status().Agents, 1)
}

func TestPassingTreesAreNotHome(t *testing.T) {
	repo := newProject(t, "")
	c := inOwnTree(t, repo, "auth")
	home := c.repo.Dir
	repo.Git("worktree", "add", "-q", ".claude/worktrees/passing")
	passing := repo.In(".claude/worktrees/passing")

	assert.Empty(t, c.with(fields{"cwd": passing.Dir, "agent_id": "a1"}).write(passing.Path("sub.txt")).raw)
	assert.Equal(t, home, repo.Agent("auth").Worktree, "after a subagent's edit")
	assert.Empty(t, c.write(passing.Path("stray.txt")).raw)
	assert.Equal(t, home, repo.Agent("auth").Worktree, "after an edit by path")
	assert.Empty(t, c.with(fields{"cwd": passing.Dir}).write(passing.Path("visit.txt")).raw)
	repo.Git("worktree", "remove", "--force", passing.Dir)

	require.Zero(t, c.run("baton handover -", shortNote).Code)
	assert.Equal(t, home, repo.Agent("auth").Worktree)
	assert.Contains(t, repo.Baton("brief", "auth"), "auth.txt")
}

func TestTheMainThreadReturnsFromAWorktreeThatItEntered(t *testing.T) {
	repo := newProject(t, "")
	c := started(t, repo, claude.Kind)
	require.Empty(t, c.write("main.txt").raw)
	repo.Write("main.txt", "work")
	repo.Git("worktree", "add", "-q", ".claude/worktrees/passing")
	passing := repo.Path(".claude/worktrees/passing")
	assert.Empty(t, c.with(fields{"cwd": passing}).write(passing+"/visit.txt").raw)
	repo.Git("worktree", "remove", "--force", passing)
	c.afterTool()

	require.Zero(t, c.run("baton handover -", shortNote).Code)
	assert.Equal(t, repo.Root, repo.Agent("claude-1").Worktree)
	assert.Contains(t, repo.Baton("brief", "claude-1"), "main.txt")
}

func TestASecondProcessInAConversationTakesNothingFromTheFirst(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		parent := started(t, repo, kind)
		parent.baton("join auth")
		parent.baton("claim src/ --hard")
		repo.Baton("send", "auth", "for the parent")

		child := newClient(t, repo, kind)
		child.conversation = parent.conversation
		assert.NotContains(t, child.start("resume").raw+child.prompt().raw+child.afterTool().raw+child.endTurn().raw, "for the parent")
		assert.NotEmpty(t, child.denial(child.shell("baton inbox")))
		child.quit()

		assert.True(t, repo.Agent("auth").State.Working())
		assert.True(t, holds(repo, "auth", "src/"))
		assert.Contains(t, parent.afterTool().told(), "for the parent")
	})
}

func TestASubagentSpeaksForNobody(t *testing.T) {
	repo := newProject(t, "")
	c := started(t, repo, claude.Kind)
	subagent := c.with(fields{"agent_id": "a1"})
	tool := func(by *client, name string, input fields) string {
		return by.denial(by.hook(fields{"tool_name": "mcp__baton__" + name, "tool_input": input}, "PreToolUse.Bash", "", ""))
	}
	for name, input := range map[string]fields{"send": {"reply_to": "m1", "body": "yes"}, "brief": {"withdraw": "c1"}, "inbox": {}, "handover": {"action": "leave"}} {
		assert.Contains(t, tool(subagent, name, input), "subagent", name)
		assert.Empty(t, tool(c, name, input), name)
	}
	for _, command := range []string{"baton send operator yes --reply-to m1", "cd src && baton withdraw c1 --why x", "baton inbox", "baton leave"} {
		assert.Contains(t, subagent.denial(subagent.shell(command)), "subagent", command)
		assert.Empty(t, c.shell(command).raw, command)
	}
	assert.Empty(t, tool(subagent, "send", fields{"to": "operator", "body": "hello"})+subagent.shell("baton status; baton inbox --help").raw)
}

func TestALinkIsRemovedWhereItStands(t *testing.T) {
	repo := newProject(t, "")
	repo.Write("node_modules/left-pad/index.js", "")
	require.Empty(t, started(t, repo, codex.Kind).write("a.go").raw)
	c := inOwnTree(t, repo, "auth")
	require.NoError(t, os.Symlink(repo.Path("node_modules"), c.repo.Path("node_modules")))
	for _, command := range []string{"rm node_modules", "rm -rf node_modules", "unlink node_modules", "mv node_modules old", "ln -sfn /tmp node_modules"} {
		assert.Empty(t, c.shell(command).raw, command)
	}
	for _, command := range []string{"rm -rf node_modules/", "rm node_modules/left-pad/index.js"} {
		assert.Contains(t, c.denial(c.shell(command)), "codex-1", command)
	}
}

func TestAPersonsPromptReopensAnAgentThatLeft(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		c := started(t, repo, kind)
		c.baton("join auth")
		c.baton("leave")
		assert.NotEmpty(t, c.denial(c.write("a.go")), "the model cannot reopen it")
		c.endTurn()
		assert.NotContains(t, c.prompt().raw, "retired")
		assert.Empty(t, c.denial(c.write("a.go")))
		assert.True(t, holds(repo, "auth", "a.go"))

		require.Zero(t, c.run("baton handover -", shortNote).Code)
		c.prompt()
		assert.NotEmpty(t, c.denial(c.write("a.go")), "one that handed over stays fenced")
	})
}

func TestCopilotsHookNeverFails(t *testing.T) {
	result := newProject(t, "").Input("not an event").Run("hook", "copilot")
	assert.Zero(t, result.Code, "that would deny the tool")
	assert.Contains(t, result.Stdout, "is not an event of copilot")
}
