//go:build e2e

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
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

func TestHandoverInOneTerminal(t *testing.T) {
	w := newWorld(t, "", claude.Kind)
	w.model.scriptOn(claude.Kind, "You are cart, generation 1", baton("handover", object{"action": "handover", "text": cartNote}))
	w.model.scriptOn(claude.Kind, "You are cart, generation 2",
		w.expect(accept(), nextStep),
		write(w.Path("cart/total.go"), "second"),
		say("the total is written"),
	)
	term := w.open("baton", "run", "cart", "--", "claude", "--permission-mode", "acceptEdits", "Build the cart.")
	term.await("the total is written")
	assert.Equal(t, "second\n", w.Read("cart/total.go"), "the successor has the same flags")
	assert.Equal(t, 2, w.Agent("cart").Generation)

	term.submit("/exit", func() bool { return strings.Contains(term.screen(), "exit status") })
	term.await("exit status 0")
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

func TestCompactThenHandOverAndClear(t *testing.T) {
	forEachTerminal(t, func(w *world, client proto.ClientKind, command []string) {
		const constraint = "Keep the old endpoint."
		w.model.script(client,
			baton("join", object{"name": "cart"}),
			baton("handover", object{"action": "checkpoint", "constraint": constraint}),
			say("saved so far"),
		)
		w.model.scriptOn(client, "Hand over now.",
			after(func(r request) { assert.Regexp(w.t, "(?s)## Constraints.*"+constraint, r.text) },
				baton("handover", object{"action": "handover", "text": cartNote})),
			say("ready for a fresh start"),
		)
		w.model.scriptOn(client, "Carry on now.",
			w.expect(accept(), nextStep, constraint, "You are cart, generation 2"),
			write(w.Path("cart/total.go"), "second"),
		)
		term := w.open(append(command, "Build the cart.")...)
		term.await("saved so far")
		compact := map[proto.ClientKind]string{claude.Kind: "/compact", codex.Kind: "/compact", gemini.Kind: "/compress"}[client]
		compacted := regexp.MustCompile(`(?i)compacted|compressed|compression`)
		term.submit(compact, func() bool {
			// The menu of commands has such words too, until the command is taken.
			return compacted.MatchString(term.screen()) && strings.Contains(w.Baton("log"), string(proto.NoteSaved))
		})
		term.submit("Hand over now.", func() bool { return w.model.saw(client, "Hand over now.") })
		term.await("ready for a fresh start")
		term.submit("/clear", func() bool { return !strings.Contains(term.screen(), "ready for a fresh start") })
		term.submit("Carry on now.", func() bool { return w.model.saw(client, "Carry on now.") })
		w.awaitFile("cart/total.go")
		assert.Len(w.t, w.Status().Agents, 1)
	}, allClients...)
}

func TestAnUnattendedAgentCommitsInItsWorktree(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, "unattended = true", client)
		w.model.script(client,
			w.expect(write(w.Path(".agent/worktrees/night/check.sh"), "echo passed > result"), "You are night"),
			shell("sh check.sh && git add -A && git commit -m Night"),
			baton("handover", object{"action": "leave"}),
		)
		w.Baton("spawn", "night", "--launcher", string(client), "--worktree", "--goal", "Add a check.")
		w.awaitScripts()
		w.awaitLeaving("night")
		assert.Equal(t, "passed", w.Git("show", "agent/night:result"))
	})
}

func TestASpawnedAgentGetsOnlyBatonsToolsByDefault(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, "", client)
		w.model.script(client, shell("git commit --allow-empty -m Unasked"), baton("handover", object{"action": "leave"}))
		w.Baton("spawn", "day", "--launcher", string(client), "--goal", "Look around.")
		w.awaitLeaving("day")
		assert.Equal(t, "First commit", w.Git("log", "-1", "--format=%s"))
	})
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
