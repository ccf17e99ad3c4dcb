package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	visit(newRootCommand(&app{}), func(cmd *cobra.Command) {
		if !cmd.Hidden {
			assert.NotEmpty(t, cmd.Short, cmd.CommandPath())
			assert.Contains(t, cmd.Example, "baton ", cmd.CommandPath())
		}
	})
}

func TestEveryCommandReportsBadUsageAsJSON(t *testing.T) {
	visit(newRootCommand(&app{}), func(cmd *cobra.Command) {
		if cmd.DisableFlagParsing {
			return
		}
		var out, errOut bytes.Buffer
		args := append(strings.Fields(cmd.CommandPath())[1:], "--no-such-flag", "--json")
		assert.Equal(t, 2, (&app{out: &out, errOut: &errOut}).execute(t.Context(), args), args)
		var printed failure
		require.NoError(t, json.Unmarshal(out.Bytes(), &printed), args)
		assert.Equal(t, proto.CodeInvalid, printed.Error.Code)
		assert.Contains(t, printed.Error.Hint, cmd.CommandPath())
		assert.Empty(t, errOut.String())
	})
}

func TestJSONHasNoNullListAndNoRawControl(t *testing.T) {
	var out bytes.Buffer
	a := &app{out: &out, json: true}
	const body = "a\x1b\x7f\u009b\u202eé"
	require.NoError(t, a.print(proto.LettersReply{Messages: []proto.Letter{{Message: proto.Message{Body: body}}}}, ""))
	assert.Contains(t, out.String(), `"deliveries":[]`)
	assert.Equal(t, display.Printable(out.String()), out.String())
	var decoded proto.LettersReply
	require.NoError(t, json.Unmarshal(out.Bytes(), &decoded))
	assert.Equal(t, body, decoded.Messages[0].Body)
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("east", 3600))
	for text, want := range map[string]string{
		"90m":                  "2026-03-10T10:30:00+01:00",
		"2D":                   "2026-03-08T12:00:00+01:00",
		"2026-03-01":           "2026-03-01T00:00:00+01:00",
		"2026-03-01 09:30":     "2026-03-01T09:30:00+01:00",
		"2026-03-01t09:30:05z": "2026-03-01T09:30:05Z",
	} {
		at, err := parseMoment(text, now)
		require.NoError(t, err, text)
		assert.Equal(t, want, at.Format(time.RFC3339), text)
	}
	for _, text := range []string{"", "-5m", "-1d", "soon", "12"} {
		_, err := parseMoment(text, now)
		assert.Error(t, err, text)
	}
}
