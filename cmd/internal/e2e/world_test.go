//go:build e2e

package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/proto"
)

const madeUpKey = "made-up-key-for-a-scripted-model"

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

// ask runs a client by hand, for one prompt, to its end.
func (w *world) ask(client proto.ClientKind, prompt string) {
	w.t.Helper()
	command := append(strings.Fields(drivers()[client].headless), prompt)
	result := w.Exec(command[0], command[1:]...)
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
	for _, client := range clients.Kinds() {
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
