//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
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

// limit is each vendor's refusal at a usage limit that ends after a time.
func limit(wait time.Duration) step {
	return func(r request) reply {
		at, seconds := time.Now().Add(wait).Unix()+1, fmt.Sprint(int(wait.Seconds()))
		refusal := reply{status: http.StatusTooManyRequests}
		switch r.client {
		case claude.Kind:
			const unified = "anthropic-ratelimit-unified-"
			refusal.arguments = object{"type": "rate_limit_error", "message": "scripted"}
			refusal.headers = map[string]string{"retry-after": "7200", unified + "status": "rejected", unified + "reset": fmt.Sprint(at), unified + "representative-claim": "five_hour"}
		case codex.Kind:
			refusal.arguments = object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": at}
			refusal.headers = map[string]string{"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": fmt.Sprint(at)}
		case gemini.Kind:
			const rpc = "type.googleapis.com/google.rpc."
			refusal.arguments = object{"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "scripted", "details": []object{
				{"@type": rpc + "ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"}, {"@type": rpc + "RetryInfo", "retryDelay": seconds + "s"},
			}}
		}
		return refusal
	}
}

func (w *world) history(agent proto.Name) (ends []proto.EndReason) {
	var history proto.HistoryReply
	w.JSON(&history, "brief", string(agent), "--history")
	for _, generation := range history.Generations {
		ends = append(ends, generation.End)
	}
	return ends
}

func TestTheUsersWordsSurviveAKill(t *testing.T) {
	const secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	prompts := []string{"What does this repo do?", "Add tax and refunds with " + secret, "Leave db.sql alone.", "Forget the refunds.", "yes"}
	for client, command := range map[proto.ClientKind][]string{
		claude.Kind: {"claude", "--allowedTools=Bash"}, codex.Kind: {"codex", "--no-daemon"}, gemini.Kind: {"gemini", "--yolo", "-i"},
	} {
		t.Run(string(client), func(t *testing.T) {
			w := newWorld(t, "", client)
			w.model.script(client, say("answer 0"), say("answer 1"), say("answer 2"), say("answer 3"), shell("sh -c 'expr 4000 + 242; exit 3'"), say("answer 4"))
			term := w.open(append(command, prompts[0])...)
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
}

func TestARelayThroughThreeClients(t *testing.T) {
	w := newWorld(t, "unattended = true\nfallback = ['codex', 'gemini']\nstarts_per_hour = 0", allClients...)
	tree := w.Path(".agent/worktrees/cart")
	w.model.script(claude.Kind, baton("claim", object{"zones": []string{"cart/"}, "mode": "hard"}), write(tree+"/cart/a", "claude"), limit(2*time.Hour))
	w.model.script(codex.Kind, w.expect(accept(), "Build the cart in cents.", "usage limit", "hard claim on `cart/`"), baton("brief", object{}), write("cart/b", "codex"), limit(2*time.Hour))
	w.model.script(gemini.Kind, w.expect(accept(), "Build the cart in cents.", "which resets at"), shell("echo gemini >cart/c && git add -A && git commit -m Cart"), baton("handover", object{"action": "leave"}))
	w.Baton("spawn", "cart", "--launcher", "claude", "--worktree", "--goal", "Build the cart in cents.")
	w.awaitScripts()
	w.awaitLeaving("cart")
	assert.Equal(t, "cart/a\ncart/b\ncart/c", w.Git("diff", "--name-only", "main", "agent/cart"))
	assert.Equal(t, []proto.EndReason{proto.EndUsedUp, proto.EndUsedUp, proto.EndLeft}, w.history("cart"))

	w.Git("merge", "agent/cart")
	w.Baton("forget", "cart")
	assert.Empty(t, w.Exec("grep", "-rl", "in cents", ".git/baton").Stdout)
}

func TestACrewWaitsForALimitToReset(t *testing.T) {
	forEachClient(t, func(t *testing.T, client proto.ClientKind) {
		w := newWorld(t, "unattended = true\nstart_retries = 0\nbackoff = '100ms'", client)
		plan := w.Write(filepath.Join(w.Home, "shop.toml"), "[[task]]\nid = 'price'\ngoal = 'Set the price'\ndone_when = 'test -f price'\n")
		w.model.script(client, shell("touch price"), limit(5*time.Second), accept(), shell("git add -A && git commit -m Price"), baton("handover", object{"action": "leave"}))
		result := w.Run("crew", plan, "--launcher", string(client), "--attempts", "1")
		require.Zero(t, result.Code, result.Stdout+result.Stderr)
		assert.Contains(t, result.Stdout+result.Stderr, map[bool]string{true: "is tried again", false: "usage limit until"}[client == claude.Kind])
		assert.Equal(t, []proto.EndReason{proto.EndUsedUp, proto.EndLeft}, w.history("shop-price"))
	})
}

func TestARelayAndASwitchInOneTerminalWidenNothing(t *testing.T) {
	w := newWorld(t, "unattended = true\nfallback = ['codex']", allClients...)
	w.model.script(claude.Kind, limit(2*time.Hour))
	w.model.script(codex.Kind, w.expect(accept(), "Build the cart."), shell("touch unasked"), say("codex has the cart"))
	w.model.script(gemini.Kind, w.expect(accept(), "Build the cart.", "Use cents.", "switched"), shell("touch unasked"))
	term := w.open("baton", "run", "cart", "--", "claude", "Build the cart.")
	term.await("codex has the cart")
	term.submit("Use cents.", func() bool { return w.model.saw(codex.Kind, "Use cents.") })
	assert.Contains(t, w.Baton("switch", "cart", "gemini"), "same terminal")
	term.await("Allow once")
	assert.NoFileExists(t, w.Path("unasked"))

	w.Baton("resume")
	w.model.script(claude.Kind, w.expect(say("claude again"), "Use cents."))
	w.Baton("switch", "cart", "claude")
	term.await("claude again")
}

func TestAHeadlessLimitIsSeenWithoutALog(t *testing.T) {
	w := newWorld(t, "fallback = ['claude']", allClients...)
	w.model.script(codex.Kind, limit(time.Hour))
	w.model.script(gemini.Kind, limit(time.Hour))
	w.model.script(claude.Kind, w.expect(accept(), "Started by hand."), baton("handover", object{"action": "leave"}))
	w.Exec("codex", headless(codex.Kind, "Started by hand.")...)
	w.awaitLeaving("codex-1")

	w.model.script(claude.Kind, w.expect(say("finished"), "Under baton run."))
	assert.Contains(t, w.Baton("run", "cart", "--", "gemini", "-p", "Under baton run."), "finished")
}

func TestGeminisOwnCompressionBringsTheWordsBack(t *testing.T) {
	w := newWorld(t, "", gemini.Kind)
	file := filepath.Join(w.Home, ".gemini/settings.json")
	w.Write(file, strings.Replace(w.Read(file), `"name":`, `"compressionThreshold": 0.01, "name":`, 1))
	w.model.script(gemini.Kind, say("counted"), shell("true"), say("still in cents"))
	term := w.open("gemini", "--yolo", "-i", "Count in cents.")
	term.await("counted")
	term.submit("Go on.", func() bool { return w.model.saw(gemini.Kind, "Go on.") })
	term.await("still in cents")
	assert.True(t, slices.ContainsFunc(w.model.heard(gemini.Kind), func(r request) bool {
		return regexp.MustCompile(`(?s)The user's words.*Count in cents`).MatchString(r.text)
	}))
}
