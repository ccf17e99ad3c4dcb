package clients_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

func parse(t *testing.T, name string) (clients.Client, adapter.Event) {
	client := clients.Find(proto.ClientKind(filepath.Dir(name)))
	payload, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	require.NoError(t, err)
	event, err := client.Parse(payload)
	require.NoError(t, err, name)
	return client, event
}

func TestEachWayOfEditingIsRead(t *testing.T) {
	for name, replaces := range map[string]bool{
		"copilot/PreToolUse.Write.pascal": false, "copilot/PreToolUse.Edit.pascal": true, "copilot/PreToolUse.apply_patch.pascal": false,
		"opencode/tool.execute.before.write": false, "opencode/tool.execute.before.edit": true, "opencode/tool.execute.before.apply_patch": false,
		"pi/tool_call.write": false, "pi/tool_call.edit": true,
	} {
		client, event := parse(t, name)
		event.Dir = "/home/dev/shop"
		assert.Equal(t, adapter.BeforeTool, client.Interpret(event).Moment, name)
		changes := client.Read(t.Context(), event).Changes
		require.Len(t, changes, 1, name)
		assert.Regexp(t, `^/home/dev/shop/src/\w+\.go$`, changes[0].Path, name)
		if replaces {
			assert.Equal(t, []proto.Replacement{{Old: "x", New: "y"}}, changes[0].Replace, name)
		}
	}
}

func TestOnlyALastingRefusalIsALimit(t *testing.T) {
	for name, limited := range map[string]bool{"opencode/session.error": true, "opencode/session.status.retry": false, "pi/agent_before_settle.error": false} {
		_, event := parse(t, name)
		assert.Equal(t, limited, event.Noted.Limited, name)
	}
}
