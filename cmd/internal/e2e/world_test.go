//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

const madeUpKey = "made-up-key-for-a-scripted-model"

// copilot is not set up by Baton, but runs the hooks of Claude Code.
const copilot proto.ClientKind = "copilot"

var allClients = []proto.ClientKind{claude.Kind, codex.Kind, gemini.Kind}

func TestMain(m *testing.M) {
	// Codex's sandbox may always write in /tmp, which would hide what a launcher allows.
	if filepath.Base(os.Args[0]) != "baton" {
		_ = os.Setenv("GOTMPDIR", "/var/tmp")
	}
	batontest.Main(m, cli.Main)
}

// world is a repository after baton init, whose user has answered the clients'
// trust questions, with a scripted model behind every client. Tests that use
// one do not run in parallel, because the clients are heavy.
type world struct {
	*batontest.Repo
	t     *testing.T
	model *model
}

// newWorld connects the given clients. Its settings become config.toml.
func newWorld(t *testing.T, settings string, clients ...proto.ClientKind) *world {
	t.Helper()
	w := newUntrustedWorld(t, settings, clients...)
	for _, client := range clients {
		if client == codex.Kind {
			w.trustCodexHooks()
		}
	}
	return w
}

// newUntrustedWorld stops short of approving Baton's hooks in Codex.
func newUntrustedWorld(t *testing.T, settings string, clients ...proto.ClientKind) *world {
	t.Helper()
	w := &world{t: t, model: newModel(t), Repo: batontest.NewRepo(t)}
	for i, variable := range w.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			w.Env[i] = "PATH=" + pinnedClients(t) + ":" + path
		}
	}
	w.Env = append(w.Env,
		"LANG=C.UTF-8", "SHELL=/bin/bash", "TERM=xterm-256color", "TMUX_TMPDIR="+w.Home,
		"HTTPS_PROXY="+w.model.url, "HTTP_PROXY="+w.model.url, "NO_PROXY=127.0.0.1,localhost",
		"ANTHROPIC_BASE_URL="+w.model.url, "ANTHROPIC_API_KEY="+madeUpKey,
		"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"SCRIPTED_API_KEY="+madeUpKey,
		"GOOGLE_GEMINI_BASE_URL="+w.model.url, "GEMINI_API_KEY="+madeUpKey,
		// On a loaded machine a hook would otherwise give up, and let an edit through.
		"BATON_HOOK_TIMEOUT=14s")
	// Gemini's shell hides every other source of an identity.
	w.Git("config", "user.name", "Test")
	w.Git("config", "user.email", "test@example.com")
	w.Configure(settings)
	arguments := []string{"init"}
	for _, client := range clients {
		w.seed(client)
		arguments = append(arguments, "--client", string(client))
	}
	w.Baton(arguments...)
	t.Cleanup(w.reportFailure)
	return w
}

func pinnedClients(t *testing.T) string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	dir := cmp.Or(os.Getenv("BATON_E2E_CLIENTS"), filepath.Join(cache, "baton-e2e"))
	require.FileExists(t, filepath.Join(dir, "installed"), "install the clients first:  .ci/clients")
	return filepath.Join(dir, "bin")
}

// seed points a client at the model and answers its first-run questions.
func (w *world) seed(client proto.ClientKind) {
	home := w.In(w.Home)
	switch client {
	case claude.Kind:
		home.Write(".claude.json", encode(object{
			"hasCompletedOnboarding": true, "theme": "dark",
			"customApiKeyResponses": object{"approved": []string{madeUpKey[len(madeUpKey)-20:]}},
			"projects":              object{w.Root: object{"hasTrustDialogAccepted": true}},
		}))
		// Its automatic mode needs a real model.
		home.Write(".claude/settings.json", encode(object{"permissions": object{"defaultMode": "default"}}))
	case codex.Kind:
		home.Write(".codex/config.toml", fmt.Sprintf(`model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`, w.model.url, w.Root))
	case gemini.Kind:
		home.Write(".gemini/trustedFolders.json", encode(object{w.Root: "TRUST_FOLDER"}))
		home.Write(".gemini/settings.json", encode(object{
			"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
			"model":     object{"name": "gemini-2.5-pro"},
			"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy":   object{"usageStatisticsEnabled": false},
			"telemetry": object{"enabled": false},
		}))
	}
}

// trustCodexHooks records what a person's approval in Codex's review would.
func (w *world) trustCodexHooks() {
	server := w.Command("codex", "app-server")
	requests, err := server.StdinPipe()
	require.NoError(w.t, err)
	replies, err := server.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, server.Start())
	decoder := json.NewDecoder(replies)
	type listing struct {
		Data []struct {
			Hooks []struct{ Key, CurrentHash string }
		}
	}
	ask := func(id int, method string, parameters object) listing {
		fmt.Fprintln(requests, encode(object{"id": id, "method": method, "params": parameters}))
		for {
			var reply struct {
				ID     int
				Result listing
			}
			require.NoError(w.t, decoder.Decode(&reply))
			if reply.ID == id {
				return reply.Result
			}
		}
	}
	ask(1, "initialize", object{"clientInfo": object{"name": "test", "version": "1"}})
	fmt.Fprintln(requests, encode(object{"method": "initialized"}))
	listed := ask(2, "hooks/list", object{"cwds": []string{w.Root}})
	requests.Close()
	_ = server.Wait()

	file := filepath.Join(w.Home, ".codex", "config.toml")
	settings := w.Read(file)
	require.NotEmpty(w.t, listed.Data)
	for _, hook := range listed.Data[0].Hooks {
		settings += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	w.Write(file, settings)
}

// headless is how a person runs a client for one prompt, with leave to edit and run commands.
func headless(client proto.ClientKind, prompt string) []string {
	switch client {
	case codex.Kind:
		return []string{"exec", "-s", "workspace-write", prompt}
	case gemini.Kind:
		return []string{"-p", prompt, "--approval-mode", "yolo"}
	}
	return []string{"-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"}
}

// ask runs a client by hand, for one prompt, to its end.
func (w *world) ask(client proto.ClientKind, prompt string) {
	w.t.Helper()
	result := w.Exec(string(client), headless(client, prompt)...)
	require.Zero(w.t, result.Code, "%s\n%s", result.Stdout, result.Stderr)
}

func (w *world) awaitFile(path string) {
	w.t.Helper()
	w.Await(path, func() bool { return w.Read(path) != "" })
}

func (w *world) reportFailure() {
	if !w.t.Failed() {
		return
	}
	for _, client := range append(allClients, copilot) {
		for i, r := range w.model.heard(client) {
			w.t.Logf("%s, request %d, ended with:\n%s", client, i+1, r.fresh[max(0, len(r.fresh)-900):])
		}
	}
	logs, _ := filepath.Glob(filepath.Join(w.Root, ".git", "baton", "output", "*.log"))
	for _, log := range logs {
		w.t.Logf("%s:\n%s", filepath.Base(log), w.Read(log))
	}
	w.t.Logf("baton log:\n%s", w.Run("log").Stdout)
}
