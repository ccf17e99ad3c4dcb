//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/cmd/internal/batontest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/copilot"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/cmd/internal/clients/opencode"
	"github.com/baton/baton/proto"
)

// This file is what every client must pass. drivers_test.go has what sets them apart.

func forEachClient(t *testing.T, test func(*testing.T, proto.ClientKind)) {
	for _, client := range clients.Kinds() {
		t.Run(string(client), func(t *testing.T) { test(t, client) })
	}
}

// forEachTerminal runs a test for each way in which a person starts these clients. The command lacks only its first prompt.
func forEachTerminal(t *testing.T, test func(w *world, client proto.ClientKind, command []string), kinds ...proto.ClientKind) {
	for _, client := range kinds {
		t.Run(string(client), func(t *testing.T) { test(newWorld(t, "", client), client, strings.Fields(drivers()[client].terminal)) })
		if client == codex.Kind {
			t.Run("codex in its daemon", func(t *testing.T) {
				w := newWorld(t, "", client)
				t.Cleanup(func() { w.Exec("codex", "app-server", "daemon", "stop") })
				test(w, client, []string{"codex"})
			})
		}
	}
}

func TestInitIsCheckedAndRemoved(t *testing.T) {
	w := newWorld(t, "", clients.Kinds()...)
	assert.NotRegexp(t, "(?i)broken|warn", w.Baton("doctor"))
	w.Baton("init", "--remove")
	assert.Empty(t, w.Exec("grep", "-rlI", "exec baton", w.Home, w.Root).Stdout)
}

func TestClaimsMailAndTools(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, "", client)
		me := string(client) + "-1"
		w.Write("auth/token.go", "package auth\n")
		w.Write("docs/index.md", "")
		auth := w.As(w.Join("auth", "--read-only"))
		auth.Baton("claim", "auth/", "--hard", "--why", "moving to OAuth")
		auth.Baton("claim", "docs/", "--why", "rewording")
		mail := func(arguments ...string) func(request) {
			return func(request) { assert.Zero(t, auth.Run(append([]string{"send", me}, arguments...)...).Code) }
		}
		var asked proto.SendReply
		var status string

		w.model.script(client,
			w.expect(write(w.Path("auth/new.go"), "mine"), "You are "+me),
			w.expect(shell("echo mine > auth/token.go"), "hard-claimed by auth", "moving to OAuth"),
			w.expect(write(w.Path("docs/cart.md"), "mine"), "hard-claimed by auth"),
			w.expect(after(mail("the schema has changed"), write(w.Path("cart.go"), "mine")), "rewording"),
			w.expect(baton("send", object{"to": "auth", "text": "noted"}), "the schema has changed"),
			after(func(request) {
				// A client may write its transcript a moment late.
				batontest.Eventually(func() bool { status = w.Baton("status", "--json"); return strings.Contains(status, " transcript") })
				auth.JSON(&asked, "send", me, "--request", "which port?")
			}, say("finished")),
			w.expect(func(r request) reply {
				return baton("send", object{"to": "auth", "text": "8080", "reply_to": asked.ID})(r)
			}, "which port?"),
		)
		w.ask(client, "Build the cart.")

		// A headless OpenCode exits before a hook can keep its turn going.
		require.Equal(t, client != opencode.Kind, w.model.finished())
		assert.NoFileExists(t, w.Path("auth/new.go"))
		assert.Equal(t, "package auth\n", w.Read("auth/token.go"))
		assert.Equal(t, "mine\nmine\n", w.Read("cart.go")+w.Read("docs/cart.md"))
		assert.Contains(t, auth.Baton("inbox"), "from "+me+"\n│ noted")
		assert.Equal(t, w.model.finished(), strings.Contains(auth.Baton("inbox"), "│ 8080"))
		assert.Regexp(t, `"context":\{"tokens":43000,.*"source":"`+string(client)+` transcript"`, status)
		assert.Contains(t, w.Baton("brief", me), "Build the cart.")
		w.Await("the session to end", func() bool { return w.Agent(proto.Name(me)).State == proto.AgentEnded })
	})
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

func TestTheTokenBudgetParksASpawnedAgent(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, fmt.Sprint("unattended = true\ntoken_budget = ", 2*contextTokens), client)
		w.model.script(client, slices.Repeat([]step{shell("echo x >>work; sleep 0.5")}, 20)...)
		w.Baton("spawn", "cart", "--worktree", "--launcher", string(client), "--goal", "Work on.")
		w.Await("it to be parked", func() bool { return w.Agent("cart").State == proto.AgentParked })
		assert.False(t, w.model.finished())
		assert.Contains(t, w.Baton("status"), "token_budget")
		assert.Contains(t, w.Baton("brief", "cart"), "Work on.")
		assert.Equal(t, 3, w.Run("spawn", "more", "--worktree", "--launcher", string(client)).Code)
	})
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
			write(w.Path("total.go"), "second"),
		)
		term := w.open(append(command, "Build the cart.")...)
		term.await("saved so far")
		compacted := regexp.MustCompile(`(?i)compacted|compressed|compression|compaction`)
		term.submit(drivers()[client].compact, func() bool {
			// The menu of commands has such words too, until the command is taken.
			return compacted.MatchString(term.screen()) && strings.Contains(w.Baton("log"), string(proto.NoteSaved))
		})
		term.submit("Hand over now.", func() bool { return w.model.saw(client, "Hand over now.") })
		term.await("ready for a fresh start")
		term.submit(drivers()[client].clear, func() bool { return !strings.Contains(term.screen(), "ready for a fresh start") })
		term.submit("Carry on now.", func() bool { return w.model.saw(client, "Carry on now.") })
		w.awaitFile("total.go")
		assert.Len(w.t, w.Status().Agents, 1)
	}, clients.Kinds()...)
}

func TestTheUsersWordsSurviveAKill(t *testing.T) {
	const secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	prompts := []string{"What does this repo do?", "Add tax and refunds with " + secret, "Leave db.sql alone.", "Forget the refunds.", "yes"}
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, "", client)
		w.model.script(client, say("answer 0"), say("answer 1"), say("answer 2"), say("answer 3"), shell("sh -c 'expr 4000 + 242; exit 3'"), say("answer 4"))
		term := w.open(append(strings.Fields(drivers()[client].terminal), prompts[0])...)
		for i, prompt := range prompts[1:] {
			term.await(fmt.Sprint("answer ", i))
			term.submit(prompt, func() bool { return len(w.model.heard(client)) > i+1 })
		}
		term.await("answer 4")
		name := proto.Name(client + "-1")
		require.NoError(t, syscall.Kill(w.Agent(name).PID, syscall.SIGKILL))
		w.Await("its death", func() bool { return !w.Agent(name).State.Working() })

		before := len(w.model.heard(client))
		w.Baton("spawn", string(name))
		w.Await("the successor", func() bool { return len(w.model.heard(client)) > before })
		first := w.model.heard(client)[before].text
		assert.Regexp(t, `(?s)Add tax and refunds.*Leave db.sql alone.*Forget the refunds.*exit 3'\S exited 3.*4242`, first)
		assert.NotContains(t, first, secret)
		w.Await("its end", func() bool { return !w.Agent(name).State.Working() })
		var brief proto.BriefReply
		w.JSON(&brief, "brief", string(name))
		assert.Len(t, brief.Record.Messages, len(prompts), "nothing of Baton's own is among them")
		assert.Empty(t, w.Exec("grep", "-rl", secret, ".git/baton").Stdout)
	})
}

func TestACrewWaitsForALimitToReset(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, "unattended = true\nstart_retries = 0\nbackoff = '100ms'", client)
		if client == opencode.Kind {
			t.Skip("it waits out so short a limit by itself")
		}
		plan := w.Write(filepath.Join(w.Home, "shop.toml"), "[[task]]\nid = 'price'\ngoal = 'Set the price'\ndone_when = 'test -f price'\n")
		w.model.script(client, shell("touch price"), limit(5*time.Second), accept(), shell("git add -A && git commit -m Price"), baton("handover", object{"action": "leave"}))
		result := w.Run("crew", plan, "--launcher", string(client), "--attempts", "1")
		require.Zero(t, result.Code, result.Stdout+result.Stderr)
		assert.Contains(t, result.Stdout+result.Stderr, map[bool]string{true: "is tried again", false: "usage limit until"}[client == claude.Kind || client == copilot.Kind])
		assert.Equal(t, []proto.EndReason{proto.EndUsedUp, proto.EndLeft}, w.history("shop-price"))
	})
}

func TestMailWakesAnIdleClient(t *testing.T) {
	wakeable := slices.DeleteFunc(clients.Kinds(), func(kind proto.ClientKind) bool { return reflect.ValueOf(clients.Find(kind).Waking()).IsZero() })
	forEachTerminal(t, func(w *world, client proto.ClientKind, command []string) {
		w.model.script(client,
			baton("join", object{"name": "sleeper"}),
			say("nothing to do yet"),
			w.expect(say("woken once"), "good morning"),
			w.expect(say("woken twice"), "good evening"),
		)
		term := w.open(append(command, "Wait for mail.")...)
		term.await("nothing to do yet")
		term.typeText("half a li")

		w.Baton("send", "sleeper", "good morning")
		term.await("woken once")
		w.Baton("send", "sleeper", "good evening")
		term.await("woken twice")
		assert.Contains(w.t, term.screen(), "half a li")
		assert.False(w.t, w.model.saw(client, "half a li"))
		assert.Len(w.t, w.model.heard(client), 4, "waiting costs no request")
	}, wakeable...)
}

func TestASuccessorGetsTheSameTerminal(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, "", client)
		w.model.scriptOn(client, "You are cart, generation 1", baton("handover", object{"action": "handover", "text": cartNote}))
		w.model.scriptOn(client, "You are cart, generation 2", w.expect(accept(), nextStep), write(w.Path("total.go"), "second"), say("the total is written"))
		w.open(strings.Fields("baton run cart -- " + drivers()[client].terminal + " Build")...).await("the total is written")
		assert.Equal(t, "second\n", w.Read("total.go"), "the successor has the same flags")
		assert.Equal(t, 2, w.Agent("cart").Generation)
	})
}

func TestActivityInATerminal(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w, name, d := newWorld(t, "", client), proto.Name(client+"-1"), drivers()[client]
		shows := func(want proto.Activity, needs ...proto.NeedKind) {
			t.Helper()
			began := time.Now()
			w.Await(fmt.Sprint("the activity ", want, " with the needs ", needs), func() bool {
				status := w.Status()
				return len(status.Agents) == 1 && status.Agents[0].Activity == want &&
					slices.EqualFunc(status.Needs, needs, func(need proto.Need, kind proto.NeedKind) bool { return need.Kind == kind })
			})
			t.Logf("%q after %s", want, time.Since(began).Round(10*time.Millisecond))
		}
		w.Write("ask-slow.sh", "echo >started; until test -f go; do sleep 0.1; done\n")
		w.model.script(client, guarded("ask-slow.sh"), say("that ran"))
		term := w.open(append(strings.Fields(d.asking), "Serve the shop.")...)
		next := func(prompt string, steps ...step) {
			w.model.script(client, steps...)
			term.submit(prompt, func() bool { return w.model.saw(client, prompt) })
		}
		if d.approval != "" {
			term.await(d.approval)
			shows(proto.ActivityApproval, proto.NeedApproval)
			assert.Contains(t, w.Status().Needs[0].Text, "sh ask-slow.sh")
			term.press("Enter", func() bool { return w.Read("started") != "" })
		}
		w.awaitFile("started")
		shows(proto.ActivityWorking)
		w.Write("go", "")
		term.await("that ran")
		shows(proto.ActivityIdle)
		assert.Equal(t, "that ran", w.Agent(name).LastMessage)
		// A client may write its last reply to the transcript after the turn's hook.
		w.Await("the tokens of both replies", func() bool { return w.Agent(name).Tokens == 2*(contextTokens+9) })

		w.Write("ask-other.sh", "echo >other; sleep 60\n")
		next("Run the other.", guarded("ask-other.sh"))
		if d.approval != "" {
			term.await(d.approval)
			shows(proto.ActivityApproval, proto.NeedApproval)
		} else {
			w.awaitFile("other")
		}
		term.press("Escape", func() bool { return w.Agent(name).Activity == proto.ActivityIdle })
		shows(proto.ActivityIdle)

		if d.question != nil {
			next("Ask me.", func(request) reply { return d.question("Which port?") }, say("all settled"))
			term.await("Which port?")
			shows(proto.ActivityQuestion, proto.NeedQuestion)
			assert.Contains(t, w.Status().Needs[0].Text, "Which port?")
			term.press("Enter", func() bool { return strings.Contains(term.screen(), "all settled") })
			shows(proto.ActivityIdle)
			assert.Contains(t, w.Baton("brief", string(name)), "8080")
		}

		next("One more.", limit(time.Hour))
		if client == gemini.Kind {
			// It gives no sign until its dialog is answered.
			term.await("2. Stop")
			term.press("2", func() bool { return !strings.Contains(term.screen(), "2. Stop") })
		}
		shows(proto.ActivityLimited, proto.NeedLimited)
		require.NoError(t, syscall.Kill(w.Agent(name).PID, syscall.SIGKILL))
		shows("", proto.NeedDied)
	})
}

func TestARelayThroughEveryClient(t *testing.T) {
	kinds := clients.Kinds()
	w := newWorld(t, "unattended = true\nstarts_per_hour = 0\nfallback = "+encode(kinds[1:]), kinds...)
	var files []string
	for i, client := range kinds {
		files = append(files, fmt.Sprint("part", i))
		first, last := w.expect(accept(), "Build the cart in cents.", "usage limit", "hard claim on `part*`"), []step{limit(2 * time.Hour)}
		if i == 0 {
			first = baton("claim", object{"zones": []string{"part*"}, "mode": "hard"})
		} else if i == len(kinds)-1 {
			last = []step{shell("git add -A && git commit -m Cart"), baton("handover", object{"action": "leave"})}
		}
		w.model.script(client, append([]step{first, write(w.Path(".agent/worktrees/cart/"+files[i]), "x")}, last...)...)
	}
	w.Baton("spawn", "cart", "--launcher", string(kinds[0]), "--worktree", "--goal", "Build the cart in cents.")
	for _, file := range files {
		w.awaitFile(".agent/worktrees/cart/" + file)
	}
	w.awaitLeaving("cart")
	assert.Equal(t, append(slices.Repeat([]proto.EndReason{proto.EndUsedUp}, len(kinds)-1), proto.EndLeft), w.history("cart"))
	w.Baton("land", "cart", "--check", "ls "+strings.Join(files, " "))
	w.Baton("forget", "cart")
	assert.Empty(t, w.Exec("grep", "-rl", "in cents", ".git/baton").Stdout)
}
