//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const (
	nextStep = "Write the total in cart/total.go."
	cartNote = "## Goal\nShip the cart.\n\n## Next step\n" + nextStep + "\n"
)

func accept() step { return baton("brief", object{"accept": "I write the total."}) }

// awaitLeaving waits until a spawned agent has left and its client has exited.
func (w *world) awaitLeaving(agent proto.Name) {
	w.t.Helper()
	operator := w.Dial("")
	w.Await(string(agent)+" to leave", func() bool {
		history, err := client.Call(w.t.Context(), operator, proto.OpHistory, proto.HistoryRequest{Agent: agent})
		return err == nil && slices.ContainsFunc(history.Generations, func(g proto.Generation) bool { return g.End == proto.EndLeft && !g.Running })
	})
}

func TestClaudeHandsOverToCodex(t *testing.T) {
	w := newWorld(t, "unattended = true", claude.Kind, codex.Kind)
	var held []proto.Claim
	w.model.script(claude.Kind,
		baton("join", object{"name": "cart"}),
		baton("claim", object{"zones": []string{"cart/"}, "mode": "hard"}),
		write(w.Path("cart/add.go"), "first"),
		baton("handover", object{"action": "handover", "text": cartNote, "spawn": "codex"}),
		write(w.Path("cart/late.go"), "late"),
		w.expect(say("finished"), "handed over"),
	)
	w.model.script(codex.Kind,
		w.expect(write("cart/early.go", "early"), nextStep, "You are cart, generation 2"),
		w.expect(accept(), "Baton stopped this change", "accept"),
		write("cart/total.go", "second"),
		after(func(request) { held = w.Status().Claims }, baton("handover", object{"action": "leave"})),
	)
	w.ask(claude.Kind, "Build the cart.")
	w.awaitScripts()
	w.awaitLeaving("cart")

	assert.Equal(t, "first\nsecond\n", w.Read("cart/add.go")+w.Read("cart/total.go"))
	assert.NoFileExists(t, w.Path("cart/late.go"))
	assert.NoFileExists(t, w.Path("cart/early.go"))
	assert.True(t, slices.ContainsFunc(held, func(c proto.Claim) bool { return c.Agent == "cart" && c.Zone == "cart/" && c.Mode == proto.Hard }))
}

func TestALauncherOpensATmuxWindow(t *testing.T) {
	w := newWorld(t, "[launcher.claude]\ntmux = true", claude.Kind)
	w.model.script(claude.Kind, w.expect(say("here in my window"), "You are cart", "Build the cart."))
	term := w.open("baton", "spawn", "cart", "--launcher", "claude", "--goal", "Build the cart.")
	term.await("exit status 0")
	term.tmux("select-window", "-t", ":cart")
	term.await("here in my window")
	term.submit("/exit", func() bool { return !w.Agent("cart").State.Working() })
}

func TestCodexsSandboxedShellIsPointedToTheTools(t *testing.T) {
	w := newWorld(t, "", codex.Kind)
	// A login shell has a PATH of its own.
	w.model.script(codex.Kind, shell(w.Path(".git/baton/bin/baton")+" inbox"), w.expect(say("finished"), "baton MCP tools"))
	w.ask(codex.Kind, "Read your mail.")
	assert.True(t, w.model.finished())
}

func TestNothingIsSpentOnACodexThatWouldSkipTheHooks(t *testing.T) {
	w := newUntrustedWorld(t, "", codex.Kind)
	result := w.Run("spawn", "night", "--launcher", "codex", "--goal", "Add a check.")
	assert.Equal(t, 3, result.Code)
	assert.Contains(t, result.Stderr, "trusted")
	assert.Empty(t, w.model.heard(codex.Kind))
}
