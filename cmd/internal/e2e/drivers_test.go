//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/copilot"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/cmd/internal/clients/opencode"
	"github.com/baton/baton/cmd/internal/clients/pi"
	"github.com/baton/baton/proto"
)

// driver is how a person, and a model, use one client. An empty field is something that it lacks.
type driver struct {
	// The commands lack only their prompt. Headless and terminal may do anything, and asking asks first.
	headless, terminal, asking string
	// approval is on the screen while it asks.
	approval, compact, clear string
	// These are the names of its tools, and what it puts before Baton's.
	write, path, content, shell, prefix string
	question                            func(text string) reply
}

func drivers() map[proto.ClientKind]driver {
	choices := func(tool string, more object) func(string) reply {
		return func(text string) reply {
			asked := object{"question": text, "header": "Port", "options": []object{{"label": "8080", "description": "usual"}, {"label": "9090", "description": "spare"}}}
			maps.Copy(asked, more)
			return reply{tool: tool, arguments: object{"questions": []object{asked}}, direct: true}
		}
	}
	return map[proto.ClientKind]driver{
		claude.Kind: {
			headless: "claude --allowedTools=Bash --permission-mode acceptEdits -p", terminal: "claude --allowedTools=Bash --permission-mode acceptEdits", asking: "claude",
			approval: "Do you want to proceed", compact: "/compact", clear: "/clear",
			write: "Write", path: "file_path", content: "content", shell: "Bash", prefix: "mcp__baton__", question: choices("AskUserQuestion", object{"multiSelect": false}),
		},
		codex.Kind: {
			headless: "codex exec -s workspace-write", terminal: "codex --no-daemon", asking: "codex --no-daemon --enable default_mode_request_user_input",
			approval: "Would you like to run", compact: "/compact", clear: "/clear",
			prefix: "mcp__baton__", question: choices("request_user_input", object{"id": "port"}),
		},
		gemini.Kind: {
			headless: "gemini --yolo -p", terminal: "gemini --yolo -i", asking: "gemini -i",
			approval: "Allow once", compact: "/compress", clear: "/clear",
			write: "write_file", path: "file_path", content: "content", shell: "run_shell_command", prefix: "mcp_baton_", question: choices("ask_user", object{"type": "choice"}),
		},
		copilot.Kind: {
			headless: "copilot --allow-all-tools -p", terminal: "copilot --allow-all-tools -i", asking: "copilot -i",
			approval: "Do you want to run", compact: "/compact", clear: "/clear",
			write: "create", path: "path", content: "file_text", shell: "bash", prefix: "baton-",
			question: func(text string) reply {
				port := object{"type": "string", "enum": []string{"8080", "9090"}}
				return reply{tool: "ask_user", arguments: object{"message": text, "requestedSchema": object{"properties": object{"port": port}}}}
			},
		},
		opencode.Kind: {
			headless: "opencode run", terminal: "opencode --prompt", asking: "opencode --prompt",
			approval: "Permission required", compact: "/compact", clear: "/new",
			write: "write", path: "filePath", content: "content", shell: "bash", prefix: "baton_", question: choices("question", nil),
		},
		pi.Kind: {
			headless: "pi -p", terminal: "pi", asking: "pi", compact: "/compact", clear: "/new",
			write: "write", path: "path", content: "content", shell: "bash", prefix: "mcp__baton__",
		},
	}
}

// write creates a file. Some clients need an absolute path.
func write(path, line string) step {
	return func(r request) reply {
		if r.client == codex.Kind {
			return reply{tool: "apply_patch", arguments: "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\n"}
		}
		d := drivers()[r.client]
		return reply{tool: d.write, arguments: object{d.path: path, d.content: line + "\n"}}
	}
}

func shell(command string) step {
	return func(r request) reply {
		if r.client == codex.Kind {
			return reply{tool: "exec_command", arguments: object{"cmd": command, "yield_time_ms": 30_000}}
		}
		return reply{tool: drivers()[r.client].shell, arguments: object{"command": command, "description": "scripted"}}
	}
}

// guarded is a script whose name begins with ask-, which each client that can asks leave to run.
func guarded(script string) step {
	return func(r request) reply {
		next := shell("sh " + script)(r)
		if r.client == codex.Kind {
			maps.Copy(next.arguments.(object), object{"sandbox_permissions": "require_escalated", "justification": "scripted"})
		}
		return next
	}
}

// baton calls a tool of Baton's MCP server.
func baton(tool string, arguments object) step {
	return func(r request) reply { return reply{tool: drivers()[r.client].prefix + tool, arguments: arguments} }
}

// limit is each vendor's refusal at a usage limit that ends after a time.
func limit(wait time.Duration) step {
	return func(r request) reply {
		at, seconds := time.Now().Add(wait).Unix()+1, fmt.Sprint(int(wait.Seconds()))
		refusal := reply{status: http.StatusTooManyRequests}
		switch r.client {
		case claude.Kind:
			const unified = "anthropic-ratelimit-unified-"
			refusal.arguments = object{"type": "rate_limit_error", "message": "scripted"}
			refusal.headers = map[string]string{"retry-after": "7200", unified + "status": "rejected", unified + "reset": fmt.Sprint(at), unified + "representative-claim": "five_hour"}
		case codex.Kind:
			refusal.arguments = object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": at}
			refusal.headers = map[string]string{"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": fmt.Sprint(at)}
		case gemini.Kind:
			const rpc = "type.googleapis.com/google.rpc."
			refusal.arguments = object{"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "scripted", "details": []object{
				{"@type": rpc + "ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"}, {"@type": rpc + "RetryInfo", "retryDelay": seconds + "s"},
			}}
		case copilot.Kind:
			refusal.status, refusal.arguments = http.StatusPaymentRequired, object{"code": "quota_exceeded", "message": "scripted"}
		default:
			refusal.arguments = object{"type": "insufficient_quota", "code": "insufficient_quota", "message": "scripted"}
			refusal.headers = map[string]string{"retry-after": seconds}
		}
		return refusal
	}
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
	case copilot.Kind:
		home.Write(".copilot/config.json", encode(object{"trustedFolders": []string{w.Root}}))
		w.Env = append(w.Env, "COPILOT_PROVIDER_BASE_URL="+w.model.url+"/copilot/v1", "COPILOT_PROVIDER_API_KEY="+madeUpKey,
			"COPILOT_MODEL=scripted", "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false")
	case opencode.Kind:
		home.Write(".config/opencode/opencode.json", encode(object{
			"autoupdate": false, "share": "disabled", "model": "scripted/scripted", "enabled_providers": []string{"scripted"},
			"permission": object{"bash": object{"sh ask-*": "ask"}},
			"provider": object{"scripted": object{
				"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": w.model.url + "/opencode/v1", "apiKey": madeUpKey},
				"models": object{"scripted": object{"limit": object{"context": 200_000, "output": 8_000}}},
			}},
		}))
		w.Env = append(w.Env, "npm_config_offline=true", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1")
	case pi.Kind:
		home.Write(".pi/agent/models.json", encode(object{"providers": object{"scripted": object{
			"baseUrl": w.model.url + "/pi/v1", "api": "openai-completions", "apiKey": madeUpKey, "models": []object{{"id": "scripted", "contextWindow": 200_000}},
		}}}))
		home.Write(".pi/agent/settings.json", encode(object{
			"defaultProvider": "scripted", "defaultModel": "scripted", "enableAnalytics": false, "compaction": object{"keepRecentTokens": 1},
		}))
		w.Env = append(w.Env, "PI_OFFLINE=1")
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
