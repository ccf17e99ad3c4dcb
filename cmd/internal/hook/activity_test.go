package hook_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/proto"
)

func awaitActivity(repo *batontest.Repo, name proto.Name, want proto.Activity) {
	repo.Await(fmt.Sprint(name, " to be ", want), func() bool { return repo.Agent(name).Activity == want })
}

// inATerminal is a client that can put a question to its user.
func inATerminal(t *testing.T, repo *batontest.Repo, kind proto.ClientKind) *client {
	return started(t, repo.With(inTerminal), kind, "--interactive")
}

func (c *client) askApproval() {
	call := fields{"tool_input": fields{"command": "make deploy"}, "details": fields{"type": "exec", "command": "make deploy"}}
	c.hook(call, "PermissionRequest.Bash", "PermissionRequest.Bash", "Notification.ToolPermission")
}

func TestActivityAndNeedsFollowTheClient(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo, name := newProject(t, `notify = ["sh", "-c", "echo $BATON_NEED >>$HOME/notified"]`), proto.Name(kind+"-1")
		awaitNotified := func(want string) {
			repo.Await("notify to have run for "+want, func() bool { return strings.Join(strings.Fields(repo.In(repo.Home).Read("notified")), " ") == want })
		}
		c := inATerminal(t, repo, kind)
		c.say("Add tax.")
		c.write("tax.go")
		repo.Write("tax.go", "x\n")
		awaitActivity(repo, name, proto.ActivityWorking)
		assert.Empty(t, repo.Status().Needs)

		c.askApproval()
		assert.Regexp(t, `^NEEDS YOU.*\n`+string(name)+` +approval .*may it run make deploy`, repo.Baton("status"))
		awaitNotified("approval")
		c.afterTool()
		assert.Len(t, repo.Status().Needs, 1, "that was another call")
		c.with(fields{"tool_input": fields{"command": "make deploy"}}).afterTool()
		assert.Empty(t, repo.Status().Needs)

		c.hook(nil, "PermissionRequest.AskUserQuestion", "PreToolUse.request_user_input", "BeforeTool.ask_user")
		awaitActivity(repo, name, proto.ActivityQuestion)
		awaitNotified("approval question")
		c.hook(nil, "PostToolUse.AskUserQuestion", "PostToolUse.request_user_input", "AfterTool.ask_user")
		c.lastWords()
		idle := repo.Agent(name)
		assert.Equal(t, proto.ActivityIdle, idle.Activity)
		assert.Equal(t, "Add tax.", idle.Subject)
		assert.NotEmpty(t, idle.LastMessage)
		assert.Contains(t, repo.Baton("status"), "1 soft claim that edits took")
		assert.NotContains(t, repo.As(repo.Join("other", "--read-only")).Baton("status", "--json"), "Add tax.")

		c.prompt()
		c.kill()
		awaitNotified("approval question died")
		assert.Regexp(t, "DIED: "+string(name), repo.Baton("report"))
	})
}

func TestAnEscapeIsSeenInTheTranscript(t *testing.T) {
	t.Parallel()
	for kind, line := range map[proto.ClientKind]string{claude.Kind: "interrupted", codex.Kind: "turn_aborted"} {
		t.Run(string(kind), func(t *testing.T) {
			repo := newProject(t, "")
			c := inATerminal(t, repo, kind)
			c.prompt()
			c.askApproval()
			c.transcribe(line)
			awaitActivity(repo, proto.Name(kind+"-1"), proto.ActivityIdle)
			assert.Empty(t, repo.Status().Needs)
		})
	}
}

func TestSilenceInMidTurnIsAStall(t *testing.T) {
	repo := newProject(t, "stall_after = '200ms'")
	c := started(t, repo, claude.Kind)
	c.prompt()
	repo.Await("the stall", func() bool {
		return slices.ContainsFunc(repo.Status().Needs, func(need proto.Need) bool { return need.Kind == proto.NeedStalled })
	})
	c.endTurn()
	assert.Empty(t, repo.Status().Needs)
}

func TestACleanTreeIsYieldedOnceTheTurnIsOver(t *testing.T) {
	repo := newProject(t, "")
	first, second := started(t, repo, claude.Kind), started(t, repo, codex.Kind)
	first.prompt()
	first.write("a.go")
	repo.Write("a.go", "x\n")
	repo.Commit("A")
	second.prompt()
	require.Contains(t, second.denial(second.write("b.go")), "claude-1")
	first.endTurn()
	assert.Empty(t, second.denial(second.write("b.go")))
}
