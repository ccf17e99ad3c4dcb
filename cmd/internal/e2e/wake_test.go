//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/proto"
)

func TestMailWakesAnIdleClient(t *testing.T) {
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
	}, claude.Kind, codex.Kind)
}
