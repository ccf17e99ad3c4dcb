package install

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func entriesFor(home string) []hookEntry {
	subscriptions := []Subscription{{Event: "SessionStart"}, {Event: "AfterTool", Matcher: "a|b"}, {Event: "Stop", Timeout: QuickHook}, {Event: "Stop", Wake: true}}
	return Environment{Env: []string{"HOME=" + home}}.HookEntries("client", subscriptions, time.Second)
}

func hooksEdit(entries []hookEntry) Rewrite {
	return editJSON(func(root *JSONNode) error { return setHooks(root, entries, false) })
}

func apply(t *testing.T, edit Rewrite, content string) string {
	t.Helper()
	edited, err := edit([]byte(content))
	require.NoError(t, err)
	return string(edited)
}

// savedForms gives a text as people really save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{"plain": text, "CRLF": crlf, "BOM": byteOrderMark + text, "both": byteOrderMark + crlf}
}

func TestHooksGoInOnceAndComeOutWithoutATrace(t *testing.T) {
	entries := entriesFor("/home/a b's")
	for name, clean := range map[string]string{
		"unknown keys": "{\n    \"zebra\": 1.50,\n    \"apple\": \"\\u00e9<\"\n}\n",
		"tabs":         "{\n\t\"a\": [1, 2]\n}",
		"one line":     `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"theirs"}]}]},"z":null}` + "\n",
		"comments":     "// mine\n{\n  /* first */\n  \"a\": 1 // last\n}\n",
		"only comment": "{ // nothing yet\n}\n",
		"other tools":  "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"command\": \"theirs\"}]} // keep\n    ],\n    \"Odd\": 3\n  }\n}\n",
	} {
		for form, original := range savedForms(clean) {
			t.Run(name+"/"+form, func(t *testing.T) {
				installed := apply(t, hooksEdit(entries), original)
				require.Equal(t, len(entries), strings.Count(installed, fallback))
				require.Equal(t, strings.HasPrefix(original, byteOrderMark), strings.HasPrefix(installed, byteOrderMark))
				if strings.Contains(original, "\r\n") {
					require.Equal(t, strings.Count(installed, "\n"), strings.Count(installed, "\r\n"))
				}
				require.Equal(t, installed, apply(t, hooksEdit(entries), installed))
				require.Equal(t, original, apply(t, hooksEdit(nil), installed))
			})
		}
	}
}

func TestOnlyOutdatedHooksMove(t *testing.T) {
	entries := entriesFor("/home/a")
	installed := apply(t, hooksEdit(entries), "")
	// The user puts a handler of their own into one of Baton's groups.
	edited := strings.Replace(installed, `"hooks": [`, `"hooks": [{"command": "theirs"} ,`, 1)
	require.Equal(t, edited, apply(t, hooksEdit(entries), edited))

	updated := apply(t, hooksEdit(entriesFor("/home/b")), edited)
	require.NotContains(t, updated, "/home/a")
	require.Equal(t, len(entries), strings.Count(updated, fallback))
	require.JSONEq(t, `{"hooks":{"SessionStart":[{"hooks":[{"command":"theirs"}]}]}}`, apply(t, hooksEdit(nil), updated))
}

func TestInvalidJSONIsDeclined(t *testing.T) {
	entries := entriesFor("/home/a")
	for content, cause := range map[string]string{
		`{"a": `:                     "not valid JSON",
		"{\n\"a\": [1,]}":            "line 2: a comma",
		`[]`:                         "not a JSON object",
		`{"hooks": []}`:              "hooks is not an object",
		`{"hooks":{"AfterTool": 1}}`: "hooks.AfterTool is not a list",
		"\xff\xfe{\x00}\x00":         "not valid JSON",
	} {
		_, err := hooksEdit(entries)([]byte(content))
		require.ErrorContains(t, err, cause, content)
		require.NotEmpty(t, proto.AsError(err).Hint)
	}
}
