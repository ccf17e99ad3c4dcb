package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
)

const codexTrustStep = "Start codex here, trust the folder, and approve Baton's hooks in the review that it shows (or type /hooks)."

func (s site) codex() adapter {
	home := s.folder("CODEX_HOME", ".codex")
	hooks := filepath.Join(home, "hooks.json")
	entries := s.hookEntries(proto.Codex, time.Second)
	return adapter{
		kind: proto.Codex, home: home, hooksFile: hooks,
		steps: []step{
			hooksStep(proto.Codex, hooks, entries).sharedIf(true),
			fileStep("codex MCP server", filepath.Join(home, "config.toml"), 0o600,
				s.putCodexServer, takeCodexServer).sharedIf(true),
		},
		unguardedBy: codexUnguardedBy, trustsAll: "--dangerously-bypass-hook-trust",
		userLevel: "Codex does not read untracked project settings from another worktree",
		trustStep: codexTrustStep + " Until then it skips them without a word.",
		obstacle:  func(ctx context.Context) error { return s.codexObstacle(ctx, len(entries)) },
	}
}

func codexServer(content []byte) (entry serverEntry, present bool, err error) {
	var settings struct {
		Servers map[string]serverEntry `toml:"mcp_servers"`
	}
	err = decodeTOML(content, &settings)
	entry, present = settings.Servers[serverName]
	return entry, present, err
}

// putCodexServer does not mark the server as required: Codex would then refuse
// to start, in any project, once the binary is gone.
func (s site) putCodexServer(content []byte) ([]byte, error) {
	wanted := s.serverEntry()
	switch entry, present, err := codexServer(content); {
	case err != nil || entry.startsAs(wanted):
		return content, err
	case present && !entry.isOurs():
		return nil, nameTaken()
	}
	start, err := toml.Marshal(wanted)
	if err != nil {
		return nil, err
	}
	// Codex gives a server none but the variables that are named.
	table := fmt.Sprintf(`[mcp_servers.%s]
%senv_vars = ['BATON_SESSION', 'BATON_OFF', 'XDG_CONFIG_HOME']
default_tools_approval_mode = 'approve'
tool_timeout_sec = %d
`, serverName, start, toolTimeout/time.Second)
	mark, text, lineEnd := splitText(content)
	others := withoutKey(string(text), "mcp_servers."+serverName)
	if others != "" {
		table = "\n" + table
	}
	content = []byte(mark + appendLines(others, table, lineEnd))
	if _, _, err := codexServer(content); err != nil {
		return nil, proto.Errorf(proto.CodeInvalid, "its mcp_servers is an inline table, to which nothing can be added").
			WithHint("Write each server as a table, [mcp_servers.NAME], then run this again.")
	}
	return content, nil
}

func takeCodexServer(content []byte) ([]byte, error) {
	if entry, _, err := codexServer(content); err != nil || !entry.isOurs() {
		return content, err
	}
	mark, text, _ := splitText(content)
	return []byte(mark + withoutKey(string(text), "mcp_servers."+serverName)), nil
}

// codexHook is an entry in the reply to hooks/list.
type codexHook struct {
	Command     string
	Enabled     bool
	TrustStatus string
}

// codexObstacle asks Codex itself, since only it knows how it hashes a hook.
func (s site) codexObstacle(ctx context.Context, installed int) error {
	hooks, err := s.codexHooks(ctx)
	if err != nil {
		return proto.Errorf(proto.CodeFailed, "Codex did not say which hooks it trusts: %v", err).
			WithHint("Check that it starts, and is recent enough to have hooks:  codex --version")
	}
	loaded, running := 0, 0
	for _, hook := range hooks {
		if isOurHook(hook.Command) {
			loaded++
			if hook.Enabled && (hook.TrustStatus == "trusted" || hook.TrustStatus == "managed") {
				running++
			}
		}
	}
	switch {
	case loaded < installed:
		return proto.Errorf(proto.CodeRefused, "Codex loads %d of Baton's %d hooks", loaded, installed).
			WithHint("Start codex and type /hooks to see why. Its hooks may be turned off.")
	case running < loaded:
		return proto.Errorf(proto.CodeRefused, "Codex would skip %d of Baton's %d hooks, which are not trusted or are turned off", loaded-running, loaded).
			WithHint(codexTrustStep)
	}
	return nil
}

func (s site) codexHooks(ctx context.Context) ([]codexHook, error) {
	program, err := launch.LookPath(string(proto.Codex), s.dir, s.env)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	server := exec.CommandContext(ctx, program, "app-server")
	var complaints strings.Builder
	server.Dir, server.Env, server.Stderr, server.WaitDelay = s.dir, launch.CleanEnv(s.env), &complaints, time.Second
	requests, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	// The program may be a wrapper, whose child ends only with its input.
	context.AfterFunc(ctx, func() { requests.Close(); replies.Close() })
	hooks, err := listCodexHooks(json.NewEncoder(requests), json.NewDecoder(replies), s.dir)
	requests.Close()
	_ = server.Wait()
	if err != nil && complaints.Len() > 0 {
		err = fmt.Errorf("%w: %s", err, proto.OneLine(complaints.String(), 300))
	}
	return hooks, err
}

func listCodexHooks(requests *json.Encoder, replies *json.Decoder, dir string) ([]codexHook, error) {
	type request struct {
		ID     int             `json:"id,omitempty"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params,omitempty"`
	}
	const greeting, question = 1, 2
	folders, err := json.Marshal(map[string][]string{"cwds": {dir}})
	if err != nil {
		return nil, err
	}
	// A failed write shows as the end of the replies.
	_ = requests.Encode(request{greeting, "initialize", json.RawMessage(`{"clientInfo":{"name":"baton","version":"1"}}`)})
	for {
		var reply struct {
			ID     int
			Error  *struct{ Message string }
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		switch err := replies.Decode(&reply); {
		case err != nil:
			return nil, fmt.Errorf("reading its reply: %w", err)
		case reply.Error != nil:
			return nil, fmt.Errorf("it answered %q", reply.Error.Message)
		case reply.ID == greeting:
			_ = requests.Encode(request{Method: "initialized"})
			_ = requests.Encode(request{question, "hooks/list", folders})
		case reply.ID == question:
			var hooks []codexHook
			for _, folder := range reply.Result.Data {
				hooks = append(hooks, folder.Hooks...)
			}
			return hooks, nil
		}
	}
}

func codexUnguardedBy(arguments []string) string {
	for name, value := range options(arguments) {
		setting := strings.ReplaceAll(value, " ", "")
		if name == "--ignore-user-config" || name == "--disable" && strings.HasSuffix(value, "hooks") ||
			(name == "-c" || name == "--config") && strings.HasPrefix(setting, "features.") && strings.HasSuffix(setting, "hooks=false") {
			return name
		}
	}
	return ""
}
