//go:build e2e

package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

func (w *world) history(agent proto.Name) (ends []proto.EndReason) {
	var history proto.HistoryReply
	w.JSON(&history, "brief", string(agent), "--history")
	for _, generation := range history.Generations {
		ends = append(ends, generation.End)
	}
	return ends
}

func TestARelayAndASwitchInOneTerminalWidenNothing(t *testing.T) {
	w := newWorld(t, "unattended = true\nfallback = ['codex']", claude.Kind, codex.Kind, gemini.Kind)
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
	w := newWorld(t, "fallback = ['claude']", claude.Kind, codex.Kind, gemini.Kind)
	w.model.script(codex.Kind, limit(time.Hour))
	w.model.script(gemini.Kind, limit(time.Hour))
	w.model.script(claude.Kind, w.expect(accept(), "Started by hand."), baton("handover", object{"action": "leave"}))
	w.Exec("codex", "exec", "-s", "workspace-write", "Started by hand.")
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
