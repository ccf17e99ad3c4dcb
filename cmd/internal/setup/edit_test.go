package setup

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func siteAt(home string) site { return site{env: []string{"HOME=" + home}} }

func hooksEdit(entries []hookEntry) rewrite {
	return editJSON(func(root *node) error { return setHooks(root, entries) })
}

func apply(t *testing.T, edit rewrite, content string) string {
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
	entries := siteAt("/home/a b's").hookEntries(proto.Claude, time.Second)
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
	entries := siteAt("/home/a").hookEntries(proto.Codex, time.Second)
	installed := apply(t, hooksEdit(entries), "")
	// The user puts a handler of their own into one of Baton's groups.
	edited := strings.Replace(installed, `"hooks": [`, `"hooks": [{"command": "theirs"} ,`, 1)
	require.Equal(t, edited, apply(t, hooksEdit(entries), edited))

	updated := apply(t, hooksEdit(siteAt("/home/b").hookEntries(proto.Codex, time.Second)), edited)
	require.NotContains(t, updated, "/home/a")
	require.Equal(t, len(entries), strings.Count(updated, fallback))
	require.JSONEq(t, `{"hooks":{"SessionStart":[{"hooks":[{"command":"theirs"}]}]}}`, apply(t, hooksEdit(nil), updated))
}

func TestInvalidJSONIsDeclined(t *testing.T) {
	entries := siteAt("/home/a").hookEntries(proto.Gemini, time.Millisecond)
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

func TestCodexServerGoesInOnceAndComesOutWithoutATrace(t *testing.T) {
	s := siteAt(`/home/a "b's"`)
	clean := "# mine\nnote = '''\n[mcp_servers.baton]\n'''\n\n[mcp_servers.batons]\ncommand = 'x' # kept\n"
	for form, original := range savedForms(clean) {
		installed := apply(t, s.putCodexServer, original)
		entry, _, err := codexServer([]byte(installed))
		require.NoError(t, err, form)
		require.Equal(t, s.serverEntry(), entry, form)
		require.Equal(t, installed, apply(t, s.putCodexServer, installed), form)
		require.Equal(t, original, apply(t, takeCodexServer, installed), form)
	}
}

func TestCodexServerComesOutFromAmongLaterEdits(t *testing.T) {
	installed := apply(t, siteAt("/home/a").putCodexServer, "model = 'm'\n")
	edited := installed + "more = [\n  1,\n]\n\n# trust\n[hooks.state.x]\ntrusted_hash = 'h'\n\n[mcp_servers.\"baton\".tools.send]\na = 1"
	require.Equal(t, "model = 'm'\n\n# trust\n[hooks.state.x]\ntrusted_hash = 'h'\n", apply(t, takeCodexServer, edited))
}

func TestCodexConfigThatIsNotOursToChange(t *testing.T) {
	for content, cause := range map[string]string{
		"model = \n":                            "not valid TOML: line 1",
		"mcp_servers = { a = {command='x'} }\n": "inline table",
		"[mcp_servers.baton]\ncommand = 'x'\n":  "init did not write",
	} {
		_, err := siteAt("/home/a").putCodexServer([]byte(content))
		require.ErrorContains(t, err, cause)
	}
	theirs := "[mcp_servers.baton]\ncommand = 'x'\n"
	require.Equal(t, theirs, apply(t, takeCodexServer, theirs))
}
