package hook_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

const standInArgument = "stand-in"

type fields = map[string]any

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == standInArgument {
		standIn()
		return
	}
	batontest.Main(m, cli.Main)
}

// order is a shell command for a stand-in to run.
type order struct {
	Command, Input string
	Background     bool
}

// standIn is a client's process: it runs hooks and shell commands as its children.
func standIn() {
	orders, results := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for next := (order{}); orders.Decode(&next) == nil; {
		if next.Background {
			_ = exec.Command("sh", "-c", next.Command).Start()
			continue
		}
		var stdout, stderr bytes.Buffer
		cmd := exec.Command("sh", "-c", next.Command)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(next.Input), &stdout, &stderr
		_ = cmd.Run()
		_ = results.Encode(batontest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()})
	}
}

// newProject is a repository that uses Baton.
func newProject(t *testing.T, settings string) *batontest.Repo {
	t.Parallel()
	repo := batontest.NewRepo(t).With("BATON_HOOK_TIMEOUT=1m")
	repo.Configure(settings)
	repo.Write(".git/baton/enabled", "")
	return repo
}

func forEachClient(t *testing.T, test func(*testing.T, proto.ClientKind)) {
	t.Parallel()
	for _, kind := range []proto.ClientKind{claude.Kind, codex.Kind, gemini.Kind} {
		t.Run(string(kind), func(t *testing.T) { test(t, kind) })
	}
}

// client replays a real client's payloads from a process of its own.
type client struct {
	t            *testing.T
	repo         *batontest.Repo
	kind         proto.ClientKind
	conversation string
	// extra is added to every payload.
	extra fields
	// env is shell assignments for its hooks.
	env     string
	kill    func()
	orders  *json.Encoder
	results *json.Decoder
}

// newClient starts a stand-in. By default it looks like a client that is never woken.
func newClient(t *testing.T, repo *batontest.Repo, kind proto.ClientKind, arguments ...string) *client {
	self, err := os.Executable()
	require.NoError(t, err)
	if arguments == nil {
		arguments = []string{"exec", "-p"}
	}
	cmd := repo.Command(self, slices.Concat([]string{standInArgument}, arguments)...)
	cmd.Args[0] = string(kind)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kill := sync.OnceFunc(func() {
		in.Close()
		_ = cmd.Wait()
	})
	t.Cleanup(kill)
	return &client{t: t, kill: kill, repo: repo, kind: kind, conversation: uuid.NewString(), orders: json.NewEncoder(in), results: json.NewDecoder(out)}
}

func started(t *testing.T, repo *batontest.Repo, kind proto.ClientKind, arguments ...string) *client {
	c := newClient(t, repo, kind, arguments...)
	require.Contains(t, c.start("startup").Specific.AdditionalContext, "You are ")
	return c
}

func (c *client) with(extra fields) *client {
	view := *c
	view.extra = extra
	return &view
}

func (c *client) run(command, input string) (result batontest.Result) {
	c.t.Helper()
	require.NoError(c.t, c.orders.Encode(order{Command: command, Input: input}))
	require.NoError(c.t, c.results.Decode(&result))
	return result
}

// baton runs a command in the client's shell, where it must succeed.
func (c *client) baton(arguments string) string {
	c.t.Helper()
	result := c.run("baton "+arguments, "")
	require.Zero(c.t, result.Code, result.Stderr)
	return result.Stdout
}

// answer is a hook's reply.
type answer struct {
	Decision, Reason, SystemMessage string
	Specific                        struct {
		HookEventName, AdditionalContext, PermissionDecision, PermissionDecisionReason string
	} `json:"hookSpecificOutput"`
	raw string
}

func (a answer) told() string { return a.Specific.AdditionalContext }

// payload reads a captured payload, and moves it to this repository and conversation.
func (c *client) payload(name string, changed fields) string {
	c.t.Helper()
	captured, err := os.ReadFile(filepath.Join("testdata", string(c.kind), name+".json"))
	require.NoError(c.t, err)
	var payload fields
	require.NoError(c.t, json.Unmarshal(captured, &payload))
	payload["cwd"], payload["session_id"], payload["transcript_path"] = c.repo.Dir, c.conversation, filepath.Join(c.repo.Home, "transcript")
	maps.Copy(payload, changed)
	maps.Copy(payload, c.extra)
	encoded, err := json.Marshal(payload)
	require.NoError(c.t, err)
	return string(encoded)
}

// hook sends the payload named for this client: Claude Code's, Codex's or Gemini's.
func (c *client) hook(changed fields, ofClaude, ofCodex, ofGemini string) answer {
	c.t.Helper()
	name := map[proto.ClientKind]string{claude.Kind: ofClaude, codex.Kind: ofCodex, gemini.Kind: ofGemini}[c.kind]
	result := c.run(c.env+"baton hook "+string(c.kind), c.payload(name, changed))
	require.Equal(c.t, batontest.Result{Stdout: result.Stdout}, result)
	a := answer{raw: result.Stdout}
	if a.raw != "" {
		require.NoError(c.t, json.Unmarshal([]byte(a.raw), &a))
	}
	require.NotContains(c.t, []string{a.Decision, a.Specific.PermissionDecision}, "allow")
	require.LessOrEqual(c.t, len(a.told()), proto.MaxInjectedChars)
	return a
}

func (c *client) start(source string) answer {
	name := "SessionStart." + source
	return c.hook(nil, name, name, name)
}

func (c *client) prompt() answer {
	return c.hook(nil, "UserPromptSubmit", "UserPromptSubmit", "BeforeAgent")
}

func (c *client) write(path string) answer {
	input := fields{"file_path": c.repo.Path(path), "content": "x\n"}
	if c.kind == codex.Kind {
		input = fields{"command": "*** Begin Patch\n*** Add File: " + path + "\n+x\n*** End Patch\n"}
	}
	return c.hook(fields{"tool_input": input}, "PreToolUse.Write", "PreToolUse.apply_patch", "BeforeTool.write_file")
}

func (c *client) replace(path, old, new string) answer {
	input := fields{"file_path": c.repo.Path(path), "old_string": old, "new_string": new}
	if c.kind == codex.Kind {
		input = fields{"command": "*** Begin Patch\n*** Update File: " + path + "\n@@\n-" + old + "\n+" + new + "\n*** End Patch\n"}
	}
	return c.hook(fields{"tool_input": input}, "PreToolUse.Edit", "PreToolUse.apply_patch", "BeforeTool.replace")
}

func (c *client) shell(command string) answer {
	return c.hook(fields{"tool_input": fields{"command": command}}, "PreToolUse.Bash", "PreToolUse.Bash", "BeforeTool.run_shell_command")
}

func (c *client) afterTool() answer {
	return c.hook(nil, "PostToolUse.Bash", "PostToolUse.Bash", "AfterTool.run_shell_command")
}

func (c *client) endTurn() answer { return c.hook(nil, "Stop", "Stop", "AfterAgent") }

func (c *client) quit() answer {
	return c.hook(nil, "SessionEnd.other", "SessionEnd.other", "SessionEnd.exit")
}

// clear returns what the fresh context has been told by its first prompt.
func (c *client) clear() string {
	if c.kind != codex.Kind {
		c.hook(nil, "SessionEnd.clear", "", "SessionEnd.clear")
	}
	c.conversation = uuid.NewString()
	return c.toldAround(c.start("clear"))
}

// compact returns what the model has been told by its next prompt.
func (c *client) compact() string {
	c.hook(nil, "PreCompact.manual", "PreCompact.manual", "PreCompress.manual")
	if c.kind == gemini.Kind {
		return c.prompt().told()
	}
	return c.start("compact").told()
}

func (c *client) toldAround(start answer) string {
	if c.kind == gemini.Kind {
		require.Empty(c.t, start.raw, "Gemini drops what is said at a clear")
	}
	return start.told() + c.prompt().told()
}

// denial is the reason in a reply that this client takes for a denial.
func (c *client) denial(a answer) string {
	switch {
	case c.kind == gemini.Kind && a.Decision == "deny":
		return a.Reason
	case c.kind != gemini.Kind && a.Specific.PermissionDecision == "deny" && a.Specific.HookEventName == "PreToolUse":
		return a.Specific.PermissionDecisionReason
	}
	return ""
}

// inTerminal is how Claude Code tells its hooks that it is interactive.
const inTerminal = "CLAUDE_CODE_ENTRYPOINT=cli"
