//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/proto"
)

func TestMailWakesAnIdleClient(t *testing.T) {
	for name, c := range map[string]struct {
		client  proto.ClientKind
		command []string
	}{
		"claude":              {proto.Claude, interactive(proto.Claude, "Wait for mail.")},
		"codex":               {proto.Codex, interactive(proto.Codex, "Wait for mail.")},
		"codex in its daemon": {proto.Codex, []string{"codex", "Wait for mail."}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", c.client)
			if c.client == proto.Codex {
				t.Cleanup(func() { w.Exec("codex", "app-server", "daemon", "stop") })
			}
			w.model.script(c.client,
				baton("join", object{"name": "sleeper"}),
				say("nothing to do yet"),
				w.expect(say("woken once"), "good morning"),
				w.expect(say("woken twice"), "good evening"),
			)
			term := w.open(c.command...)
			term.await("nothing to do yet")
			term.typeText("half a li")

			w.Baton("send", "sleeper", "good morning")
			term.await("woken once")
			w.Baton("send", "sleeper", "good evening")
			term.await("woken twice")
			assert.Contains(t, term.screen(), "half a li")
			assert.False(t, w.model.saw(c.client, "half a li"))
			assert.Len(t, w.model.heard(c.client), 4, "waiting costs no request")
		})
	}
}
