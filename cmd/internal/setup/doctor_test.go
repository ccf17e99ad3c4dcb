package setup_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/proto"
)

// broken runs the doctor and gives the fix for each broken link.
func broken(t *testing.T, r *batontest.Repo) map[string]string {
	result := r.Run("doctor", "--json")
	var diagnosis setup.Diagnosis
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &diagnosis))
	require.NotEmpty(t, diagnosis.Checks, result.Stdout)
	fixes := map[string]string{}
	for _, check := range diagnosis.Checks {
		if check.Health == setup.Broken {
			fixes[check.Name] = check.Fix
		}
	}
	require.Equal(t, min(len(fixes), 1), result.Code)
	return fixes
}

func TestDoctorFindsEachBrokenLinkAndItsFixWorks(t *testing.T) {
	t.Parallel()
	r := withClients(batontest.NewRepo(t), "claude")
	require.Equal(t, map[string]string{"set-up": "Set them up:  baton init"}, broken(t, r))
	r.Baton("init")
	require.Empty(t, broken(t, r))
	for link, file := range map[string]string{
		"git guard":         r.Path(".git/hooks/pre-commit"),
		"claude hooks":      r.Path(".claude/settings.local.json"),
		"claude MCP server": filepath.Join(r.Home, ".claude.json"),
	} {
		require.NoError(t, os.Remove(file))
		fixes := broken(t, r)
		require.Len(t, fixes, 1)
		_, command, _ := strings.Cut(fixes[link], "baton ")
		r.Baton(strings.Fields(command)...)
	}
	require.Empty(t, broken(t, r))

	r.Configure("leese = '1m'\n")
	require.Contains(t, broken(t, r), "settings")
	r.Configure("notify = ['no-such-program']\n")
	require.Equal(t, map[string]string{"notify": "Install it, or give its full path."}, broken(t, r))
	r.Configure("notify = ['cat']\n")
	require.Empty(t, broken(t, r))

	r.In(r.Home).Write("bin/git", "#!/bin/sh\necho git version 2.30.1\n")
	require.Equal(t, map[string]string{"git": "Install git 2.38 or later."}, broken(t, r))
}

func TestRepairSaysWhatWasLost(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Baton("init")
	auth := r.As(r.Join("auth"))
	require.Contains(t, r.Baton("doctor", "--repair"), "not damaged")
	auth.Baton("send", "operator", "a message to be damaged")
	r.Baton("shutdown")
	damaged := 0
	for file, content := range files(t, r) {
		if filepath.Ext(file) == ".blk" && strings.Contains(content, "to be damaged") {
			r.Write(file, strings.Replace(content, "to be damaged", "to be dxmaged", 1))
			damaged++
		}
	}
	require.NotZero(t, damaged)
	require.Contains(t, broken(t, r)["journal"], "baton doctor --repair")

	out := r.Baton("doctor", "--repair")
	require.Regexp(t, `Repaired the journal: \d+ records? intact`, out)
	require.Regexp(t, `[1-9]\d* lost|lacks 1 record`, out)
	require.Empty(t, broken(t, r))
	require.Equal(t, proto.CodeRetired.ExitCode(), auth.Run("claim", "a.go").Code)
}

func TestPreflight(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	home := r.In(r.Home)
	r.Git("worktree", "add", "-q", "nested")
	check := func(kind proto.ClientKind, env ...string) error {
		return setup.Preflight(kind, r.Path("nested"), r.With(env...).Env, nil)
	}
	require.ErrorContains(t, check(claude.Kind, "PATH=/none"), "claude is not on the PATH")
	r = withClients(r, "claude", "codex", "gemini")
	require.ErrorContains(t, check(claude.Kind), "not set up")
	r.Baton("init", "--client", "claude")
	require.ErrorContains(t, check(gemini.Kind), "gemini hooks: missing")
	r.Baton("init")

	require.NoError(t, check(claude.Kind))
	require.ErrorContains(t, check(claude.Kind, "BATON_OFF=1"), "BATON_OFF")
	clean := r.Read(".claude/settings.local.json")
	r.Write(".claude/settings.local.json", "// mine\n"+clean)
	require.ErrorContains(t, check(claude.Kind), "has comments")
	require.Contains(t, r.Baton("init"), "Save the file without comments")
	r.Write(".claude/settings.local.json", "\ufeff"+clean)
	require.NoError(t, check(claude.Kind))
	home.Write(".claude/settings.json", `{"disableAllHooks": true}`)
	require.ErrorContains(t, check(claude.Kind), "disableAllHooks")

	require.ErrorContains(t, check(gemini.Kind), "does not trust")
	require.NoError(t, check(gemini.Kind, "GEMINI_CLI_TRUST_WORKSPACE=true"))
	home.Write(".gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, r.Root))
	require.NoError(t, check(gemini.Kind))
	home.Write(".gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER", %q: "DO_NOT_TRUST"}`, r.Root, r.Path("nested")))
	require.ErrorContains(t, check(gemini.Kind), "does not trust")

	require.ErrorContains(t, check(codex.Kind), "did not say")
	codexLists := func(status string, count int) {
		entry := fmt.Sprintf(`{"command":%q,"enabled":true,"trustStatus":%q},`, handlers(t, home.Read(".codex/hooks.json"), "Stop")[0].Command, status)
		home.Write("bin/codex", "#!/bin/sh\nread -r line\necho '{\"id\":1,\"result\":{}}'\nread -r line; read -r line\n"+
			`echo '{"id":2,"result":{"data":[{"hooks":[`+strings.Repeat(entry, count)+`{"command":"theirs"}]}]}}'`+"\n")
	}
	all := strings.Count(home.Read(".codex/hooks.json"), `"command":`)
	codexLists("trusted", 0)
	require.ErrorContains(t, check(codex.Kind), "loads 0 of")
	codexLists("modified", all)
	require.Contains(t, r.Run("preflight", "codex", "--json").Stdout, "would skip")
	codexLists("trusted", all)
	require.NoError(t, check(codex.Kind))
}
