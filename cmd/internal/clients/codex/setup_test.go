package codex

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/setup/install"
)

func at(home string) install.Environment { return install.Environment{Env: []string{"HOME=" + home}} }

func applied(t *testing.T, edit install.Rewrite, content string) string {
	t.Helper()
	edited, err := edit([]byte(content))
	require.NoError(t, err)
	return string(edited)
}

func TestCodexServerGoesInOnceAndComesOutWithoutATrace(t *testing.T) {
	e := at(`/home/a "b's"`)
	clean := "# mine\nnote = '''\n[mcp_servers.baton]\n'''\n\n[mcp_servers.batons]\ncommand = 'x' # kept\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for form, original := range map[string]string{"plain": clean, "CRLF": crlf, "BOM": "\ufeff" + clean, "both": "\ufeff" + crlf} {
		installed := applied(t, putServer(e), original)
		entry, _, err := readServer([]byte(installed))
		require.NoError(t, err, form)
		require.Equal(t, e.ServerEntry(), entry, form)
		require.Equal(t, installed, applied(t, putServer(e), installed), form)
		require.Equal(t, original, applied(t, takeServer, installed), form)
	}
}

func TestCodexServerComesOutFromAmongLaterEdits(t *testing.T) {
	installed := applied(t, putServer(at("/home/a")), "model = 'm'\n")
	edited := installed + "more = [\n  1,\n]\n\n# trust\n[hooks.state.x]\ntrusted_hash = 'h'\n\n[mcp_servers.\"baton\".tools.send]\na = 1"
	require.Equal(t, "model = 'm'\n\n# trust\n[hooks.state.x]\ntrusted_hash = 'h'\n", applied(t, takeServer, edited))
}

func TestCodexConfigThatIsNotOursToChange(t *testing.T) {
	for content, cause := range map[string]string{
		"model = \n":                            "not valid TOML: line 1",
		"mcp_servers = { a = {command='x'} }\n": "inline table",
		"[mcp_servers.baton]\ncommand = 'x'\n":  "init did not write",
	} {
		_, err := putServer(at("/home/a"))([]byte(content))
		require.ErrorContains(t, err, cause)
	}
	theirs := "[mcp_servers.baton]\ncommand = 'x'\n"
	require.Equal(t, theirs, applied(t, takeServer, theirs))
}
