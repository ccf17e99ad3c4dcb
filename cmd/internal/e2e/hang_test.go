//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/copilot"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/cmd/internal/clients/opencode"
	"github.com/baton/baton/proto"
)

// finish runs a command line that must end by itself.
func (w *world) finish(line string) string {
	w.t.Helper()
	output := filepath.Join(w.t.TempDir(), "output")
	command := w.Command("sh", "-c", fmt.Sprintf("{ %s; } >%s 2>&1; echo $? >%[2]s.status", line, output))
	require.NoError(w.t, command.Start())
	go func() { _ = command.Wait() }()
	w.awaitFile(output + ".status")
	require.Equal(w.t, "0\n", w.Read(output+".status"), w.Read(output))
	return w.Read(output)
}

func TestEveryHeadlessClaudeFinishes(t *testing.T) {
	w := newWorld(t, "", claude.Kind)
	for i, line := range []string{
		"claude hi",
		"echo hi | claude",
		"claude -cp hi",
		`echo '{"type":"user","message":{"role":"user","content":"hi"}}' | claude --input-format stream-json --output-format stream-json --verbose`,
	} {
		answer := fmt.Sprint("answer ", i)
		w.model.script(claude.Kind, w.expect(say(answer), "hi"))
		assert.Contains(t, w.finish(line), answer, line)
	}
}

func TestCopilotIsOneAgentUnderClaudesHooks(t *testing.T) {
	for name, connected := range map[string][]proto.ClientKind{"alone": {claude.Kind}, "beside its own": {claude.Kind, copilot.Kind}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", connected...)
			w.seed(copilot.Kind)
			w.Write("src/keep", "")
			w.As(w.Join("auth", "--read-only")).Baton("claim", "src/", "--hard")
			w.model.script(copilot.Kind, write(w.Path("src/a.go"), "x"), w.expect(write(w.Path("b.go"), "x"), "hard-claimed by auth"), say("turn over"))
			assert.Contains(t, w.finish("copilot --prompt Go. --allow-all-tools --trust-folder"), "turn over")
			assert.NoFileExists(t, w.Path("src/a.go"))
			assert.FileExists(t, w.Path("b.go"))
			assert.Contains(t, w.Baton("log"), "copilot-1")
			assert.NotRegexp(t, "claude-1|copilot-2", w.Baton("log"))
			assert.Equal(t, 1, strings.Count(w.Baton("log"), string(proto.ClaimRefused)))
		})
	}
}

func TestASubagentIsJudgedAsItsParent(t *testing.T) {
	for client, delegate := range map[proto.ClientKind]step{
		copilot.Kind:  use("task", object{"name": "help", "description": "Help", "prompt": "Be a helper.", "agent_type": "general-purpose"}),
		opencode.Kind: use("task", object{"description": "Help", "prompt": "Be a helper.", "subagent_type": "general"}),
	} {
		t.Run(string(client), func(t *testing.T) {
			w, name := newWorld(t, "", client), string(client)+"-1"
			w.model.scriptOn(client, "Delegate.", delegate, w.expect(say("finished"), "for the parent"))
			w.model.scriptOn(client, "Be a helper.",
				after(func(request) { w.Run("send", name, "for the parent") }, write(w.Path("sub.go"), "sub")),
				baton("inbox", object{}),
				w.expect(after(func(r request) { assert.NotContains(t, r.text, "for the parent") }, say("helped")), "a subagent cannot"),
			)
			w.ask(client, "Delegate.")
			require.True(t, w.model.finished())
			assert.Contains(t, w.Baton("log"), name+" claims sub.go")
			assert.NotContains(t, w.Baton("brief", name), "Be a helper.")
		})
	}
}

func TestGeminisOwnHabitsWork(t *testing.T) {
	w := newWorld(t, "", gemini.Kind)
	w.Write("src/auth/token.go", "package auth\n")
	w.Write("notes.txt", "first words\n")
	w.Commit("Add auth")
	w.As(w.Join("auth", "--read-only")).Baton("claim", "src/auth/", "--hard")
	replace := func(path, old string) step {
		return use("replace", object{"file_path": path, "old_string": old, "new_string": "changed", "instruction": "Change it."})
	}
	own := w.Path(".agent/worktrees/second/notes.txt")
	w.model.script(gemini.Kind,
		baton("join", object{"name": "second", "wait_for_previous": true}),
		w.expect(replace("token.go", "auth"), "Joined as second"),
		w.expect(replace("@src/auth/token.go", "auth"), "hard-claimed by auth"),
		w.expect(baton("worktree", object{"action": "new"}), "hard-claimed by auth"),
		use("read_file", object{"file_path": own}),
		w.expect(replace(own, "first"), "first words"),
	)
	w.ask(gemini.Kind, "Go.")
	require.True(t, w.model.finished())
	assert.Equal(t, "package auth\n", w.Read("src/auth/token.go"))
	assert.Equal(t, "changed words\n", w.Read(own))
	assert.Empty(t, w.Git("status", "--porcelain"))
}

func TestANewCodexThreadIsTheSameAgent(t *testing.T) {
	w := newWorld(t, "", codex.Kind)
	w.model.script(codex.Kind, write("a.go", "a"), say("first done"), write("b.go", "b"), say("second done"))
	term := w.open("codex", "--no-daemon", "Write a.")
	term.await("first done")
	asked := func() bool { return strings.Contains(term.screen(), "Use current Git worktree") }
	term.submit("/new", asked)
	term.tmux("send-keys", "Enter")
	w.Await("the new thread", func() bool { return !asked() && !strings.Contains(term.screen(), "first done") })
	term.submit("Write b.", w.model.finished)
	term.await("second done")
	assert.Equal(t, "b\n", w.Read("b.go"))
	assert.Len(t, w.Status().Agents, 1)
}

func TestAHandoverStaysWithTheMainThreadsTree(t *testing.T) {
	writeHere := func(r request) reply {
		tree := regexp.MustCompile(`/\S*/\.claude/worktrees/[\w-]+`).FindString(r.text)
		return write(tree+"/passing.go", "passing")(r)
	}
	for name, visit := range map[string][]step{
		"a subagent's worktree":       {use("Agent", object{"description": "Help", "prompt": "Be a helper.", "isolation": "worktree", "run_in_background": false})},
		"a worktree entered and left": {use("EnterWorktree", object{"name": "aside"}), writeHere, use("ExitWorktree", object{"action": "keep"})},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", claude.Kind)
			w.model.scriptOn(claude.Kind, "Delegate.", slices.Concat(
				[]step{baton("join", object{"name": "lead"}), write(w.Path("main.go"), "main")}, visit,
				[]step{baton("handover", object{"action": "handover", "text": "Next step: test main.go."})})...)
			w.model.scriptOn(claude.Kind, "Be a helper.", shell("pwd"), writeHere, say("helped"))
			w.ask(claude.Kind, "Delegate.")
			passing, _ := filepath.Glob(w.Path(".claude/worktrees/*/passing.go"))
			require.Len(t, passing, 1)
			assert.Equal(t, w.Root, w.Agent("lead").Worktree)
			assert.Contains(t, w.Baton("brief", "lead"), "test main.go")
		})
	}
}

func TestAChildThatResumesItsParentsConversationTakesNothing(t *testing.T) {
	w := newWorld(t, "", claude.Kind)
	w.model.scriptOn(claude.Kind, "Be the child.", after(func(r request) {
		assert.NotContains(t, r.text, "for the parent")
		w.Run("send", "lead", "for the parent")
	}, shell("true")), after(func(r request) { assert.NotContains(t, r.text, "for the parent") }, say("child over")))
	w.model.scriptOn(claude.Kind, "Delegate.",
		baton("join", object{"name": "lead"}),
		baton("claim", object{"zones": []string{"src/"}, "mode": "hard"}),
		shell(`claude -p --resume "$CLAUDE_CODE_SESSION_ID" "Be the $(echo child)." </dev/null`),
		w.expect(after(func(request) { assert.Contains(t, w.Run("status").Stdout, "src/") }, write(w.Path("a.go"), "a")), "child over", "for the parent"),
	)
	w.ask(claude.Kind, "Delegate.")
	require.True(t, w.model.finished())
	assert.Equal(t, "a\n", w.Read("a.go"))
}

func TestCopilotIsJudgedInAFolderThatItDoesNotTrust(t *testing.T) {
	w := newWorld(t, "", copilot.Kind)
	require.NoError(t, os.Remove(filepath.Join(w.Home, ".copilot", "config.json")))
	w.As(w.Join("auth", "--read-only")).Baton("claim", "a.go", "--hard")
	w.model.script(copilot.Kind, write(w.Path("a.go"), "x"), w.expect(say("turn over"), "hard-claimed by auth"))
	w.ask(copilot.Kind, "Go.")
	assert.True(t, w.model.finished())
}
