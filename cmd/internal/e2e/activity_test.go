//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

// question puts a question to the user, with the client's own tool.
func question(text string) step {
	return func(r request) reply {
		asked := object{"question": text, "header": "Port", "options": []object{{"label": "8080", "description": "usual"}, {"label": "9090", "description": "spare"}}}
		switch r.client {
		case gemini.Kind:
			asked["type"] = "choice"
			return reply{tool: "ask_user", arguments: object{"questions": []object{asked}}}
		case codex.Kind:
			asked["id"] = "port"
			return reply{tool: "request_user_input", arguments: object{"questions": []object{asked}}, direct: true}
		}
		asked["multiSelect"] = false
		return reply{tool: "AskUserQuestion", arguments: object{"questions": []object{asked}}}
	}
}

// guarded is a command that each client asks leave to run.
func guarded(command string) step {
	return func(r request) reply {
		next := shell(command)(r)
		if r.client == codex.Kind {
			next.arguments = object{"cmd": command, "yield_time_ms": 30_000, "sandbox_permissions": "require_escalated", "justification": "scripted"}
		}
		return next
	}
}

func TestActivityInATerminal(t *testing.T) {
	for client, way := range map[proto.ClientKind]struct {
		command []string
		prompt  string
	}{
		claude.Kind: {[]string{"claude"}, "Do you want to proceed"},
		codex.Kind:  {[]string{"codex", "--no-daemon", "--enable", "default_mode_request_user_input"}, "Would you like to run"},
		gemini.Kind: {[]string{"gemini", "-i"}, "Allow once"},
	} {
		t.Run(string(client), func(t *testing.T) {
			w, name := newWorld(t, "", client), proto.Name(client+"-1")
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
			w.Write("slow.sh", "echo >started; until test -f go; do sleep 0.1; done\n")
			w.model.script(client, guarded("sh slow.sh"), say("that ran"), guarded("sh other.sh"), question("Which port?"), say("all settled"), limit(time.Hour))
			term := w.open(append(way.command, "Serve the shop.")...)
			next := func(prompt string) { term.submit(prompt, func() bool { return w.model.saw(client, prompt) }) }

			term.await(way.prompt)
			shows(proto.ActivityApproval, proto.NeedApproval)
			assert.Contains(t, w.Status().Needs[0].Text, "sh slow.sh")
			term.press("Enter", func() bool { return w.Read("started") != "" })
			shows(proto.ActivityWorking)
			w.Write("go", "")
			term.await("that ran")
			shows(proto.ActivityIdle)
			assert.Equal(t, "that ran", w.Agent(name).LastMessage)
			assert.Greater(t, w.Agent(name).Tokens, contextTokens)

			next("Run the other.")
			term.await(way.prompt)
			shows(proto.ActivityApproval, proto.NeedApproval)
			term.press("Escape", func() bool { return !strings.Contains(term.screen(), way.prompt) })
			shows(proto.ActivityIdle)

			next("Ask me.")
			term.await("Which port?")
			shows(proto.ActivityQuestion, proto.NeedQuestion)
			assert.Contains(t, w.Status().Needs[0].Text, "Which port?")
			term.press("Enter", func() bool { return strings.Contains(term.screen(), "all settled") })
			shows(proto.ActivityIdle)

			next("One more.")
			if client == gemini.Kind {
				// It gives no sign until its dialog is answered.
				term.await("Stop")
				term.tmux("send-keys", "Escape")
			}
			shows(proto.ActivityLimited, proto.NeedLimited)
			require.NoError(t, syscall.Kill(w.Agent(name).PID, syscall.SIGKILL))
			shows("", proto.NeedLimited)
		})
	}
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
