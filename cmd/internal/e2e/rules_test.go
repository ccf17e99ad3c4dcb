//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
)

// expect asserts that the model has just been sent each text, and then takes the step.
func (w *world) expect(next step, texts ...string) step {
	return after(func(r request) {
		for _, text := range texts {
			assert.Contains(w.t, r.fresh, text)
		}
	}, next)
}

// awaitScripts waits until the model has taken every step.
func (w *world) awaitScripts() {
	w.t.Helper()
	w.Await("the scripts to be played out", w.model.finished)
}

func TestASecondClientMovesToItsOwnWorktree(t *testing.T) {
	w := newWorld(t, "", claude.Kind, codex.Kind)
	own := filepath.Join(w.Root, ".agent", "worktrees", "codex-1")
	w.model.script(codex.Kind,
		shell("cat README.md"),
		w.expect(write("second.go", "second"), "# Scratch"),
		w.expect(baton("worktree", object{}), "claude-1", "baton worktree new"),
		w.expect(write(own+"/second.go", "second"), own),
		after(func(r request) { assert.Contains(t, r.text, "Do the second job.") }, say("finished")),
	)
	w.model.script(claude.Kind,
		write(w.Path("first.go"), "first"),
		after(func(request) {
			assert.Zero(t, w.Exec("codex", "exec", "-s", "workspace-write", "Do the second job.").Code)
		}, shell("cat README.md")),
		w.expect(say("finished"), "# Scratch"),
	)
	w.ask(claude.Kind, "Do the first job.")

	require.True(t, w.model.finished())
	assert.Equal(t, "first\n", w.Read("first.go"))
	assert.NoFileExists(t, w.Path("second.go"))
	assert.Equal(t, "second\n", w.Read(own+"/second.go"))
}

func TestASubagentLeavesItsParentsMail(t *testing.T) {
	w := newWorld(t, "", claude.Kind)
	w.model.scriptOn(claude.Kind, "Delegate.",
		baton("join", object{"name": "lead"}),
		use("Agent", object{"description": "Help", "prompt": "Be a helper.", "run_in_background": false}),
		w.expect(say("finished"), "for the parent"),
	)
	w.model.scriptOn(claude.Kind, "Be a helper.",
		after(func(request) { w.Run("send", "lead", "for the parent") }, write(w.Path("sub.go"), "sub")),
		baton("send", object{"to": "operator", "reply_to": "m1", "body": "yes"}),
		w.expect(baton("brief", object{"withdraw": "c1"}), "a subagent cannot"),
		w.expect(baton("inbox", object{}), "a subagent cannot"),
		w.expect(after(func(r request) { assert.NotContains(t, r.text, "for the parent") }, say("helped")), "a subagent cannot"),
	)
	w.ask(claude.Kind, "Delegate.")
	require.True(t, w.model.finished())
	assert.Equal(t, "sub\n", w.Read("sub.go"))
}

func TestTheCommitGuardStopsWhatNoHookSaw(t *testing.T) {
	w := newWorld(t, "", claude.Kind)
	w.Write("auth/token.go", "package auth\n")
	w.Write("hide.sh", "echo mine >> auth/token.go\n")
	w.Commit("Add auth")
	w.As(w.Join("auth", "--read-only")).Baton("claim", "auth/", "--hard")
	w.model.script(claude.Kind, shell("sh hide.sh && git commit -am Sneak"), w.expect(say("finished"), "hard-claimed by auth"))
	w.ask(claude.Kind, "Go.")
	require.True(t, w.model.finished())
	assert.Equal(t, "Add auth", w.Git("log", "-1", "--format=%s"))
}

// Gemini CLI alone blocks a tool when its hook cannot be found.
func TestNothingIsBlockedOnceTheBinaryIsGone(t *testing.T) {
	w := newWorld(t, "hook_fail_closed = true", gemini.Kind)
	require.NoError(t, os.Remove(filepath.Join(w.Home, ".local", "share", "baton", "bin", "baton")))
	w.Repo = w.With("PATH=" + pinnedClients(t) + ":/usr/bin:/bin")
	w.model.script(gemini.Kind, write("cart.go", "mine"))
	w.ask(gemini.Kind, "Build the cart.")
	assert.Equal(t, "mine\n", w.Read("cart.go"))
	assert.False(t, w.model.saw(gemini.Kind, "You are gemini-1"))
}
