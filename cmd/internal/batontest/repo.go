package batontest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

// Repo is a scratch repository, seen from one directory with one environment.
// In, With, As and Input give other views of the same repository.
type Repo struct {
	// Dir is where commands run; at first it is Root, the main checkout.
	Dir, Root, Home string
	Env             []string

	t     testing.TB
	stdin string
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// NewRepo makes a repository on branch main with README.md committed. When the
// test ends, its agents, runners and broker are stopped.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	scratch, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	root, home := filepath.Join(scratch, "repo"), filepath.Join(scratch, "home")
	require.NoError(t, errors.Join(os.Mkdir(root, 0o755), os.Mkdir(home, 0o700)))
	r := &Repo{Dir: root, Root: root, Home: home, Env: Env(home), t: t}
	t.Cleanup(func() { assert.NoError(t, Sweep(home, root)) })
	r.Git("init", "-q", "-b", "main")
	r.Write("README.md", "# Scratch\n")
	r.Commit("First commit")
	return r
}

// In is the view from another directory, absolute or relative to Dir.
func (r *Repo) In(dir string) *Repo {
	view := *r
	view.Dir = r.Path(dir)
	return &view
}

// With is the view with more variables, each NAME=VALUE.
func (r *Repo) With(env ...string) *Repo {
	view := *r
	view.Env = slices.Concat(r.Env, env)
	return &view
}

// As is the view of the session with this token.
func (r *Repo) As(token proto.Token) *Repo { return r.With(proto.EnvSession + "=" + string(token)) }

// Input is the view whose commands read text on standard input.
func (r *Repo) Input(text string) *Repo {
	view := *r
	view.stdin = text
	return &view
}

// Path makes a path absolute, from Dir.
func (r *Repo) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Dir, path)
}

// Write writes a file and its folders, and returns its absolute path. Content
// that begins with #! is made executable.
func (r *Repo) Write(path, content string) string {
	r.t.Helper()
	path = r.Path(path)
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
		// A fork in a parallel test would keep the file open, and so not executable.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.WriteFile(path, []byte(content), mode))
	return path
}

// Read returns a file's content, or "" if there is no such file.
func (r *Repo) Read(path string) string {
	content, _ := os.ReadFile(r.Path(path))
	return string(content)
}

// Configure writes the project's config.toml. Call it before the first command.
func (r *Repo) Configure(settings string) {
	r.t.Helper()
	dataDir := filepath.Join(r.Root, ".git", "baton")
	require.NoError(r.t, os.MkdirAll(dataDir, 0o700))
	r.Write(filepath.Join(dataDir, "config.toml"), settings)
}

// Command prepares a program to run in this view. It is killed when the test ends.
func (r *Repo) Command(program string, args ...string) *exec.Cmd {
	r.t.Helper()
	path, err := launch.LookPath(program, r.Dir, r.Env)
	require.NoError(r.t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*Timeout)
	r.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Dir, r.Env, 5*time.Second
	if r.stdin != "" {
		cmd.Stdin = strings.NewReader(r.stdin)
	}
	return cmd
}

// Exec runs any program to its end.
func (r *Repo) Exec(program string, args ...string) Result {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := r.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(r.t, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Run runs baton, which may fail.
func (r *Repo) Run(args ...string) Result {
	r.t.Helper()
	return r.Exec("baton", args...)
}

// Baton runs baton, which must succeed, and returns its standard output.
func (r *Repo) Baton(args ...string) string {
	r.t.Helper()
	return r.must("baton", args)
}

// JSON runs baton with --json, which must succeed, and decodes its output into reply.
func (r *Repo) JSON(reply any, args ...string) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.Baton(append([]string{"--json"}, args...)...)), reply))
}

// Git runs git, which must succeed, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return strings.TrimSpace(r.must("git", args))
}

// Commit commits everything in the worktree.
func (r *Repo) Commit(message string) {
	r.t.Helper()
	r.Git("add", "-A")
	r.Git("commit", "-q", "-m", message)
}

// Join runs baton join and returns the new session's token.
func (r *Repo) Join(name string, flags ...string) proto.Token {
	r.t.Helper()
	var reply proto.JoinReply
	r.JSON(&reply, append([]string{"join", name}, flags...)...)
	return reply.Session
}

// Dial connects as a session, or as the operator if token is empty. It starts
// the broker if need be.
func (r *Repo) Dial(token proto.Token) *client.Client {
	r.t.Helper()
	c, err := client.Dial(r.t.Context(), client.Options{Dir: r.Dir, Token: token, Start: func(context.Context) error {
		if result := r.As("").Run("status"); result.Code != 0 {
			return errors.New(result.Stderr)
		}
		return nil
	}})
	require.NoError(r.t, err)
	r.t.Cleanup(c.Close)
	return c
}

// Status is the state of the project now, as the operator sees it.
func (r *Repo) Status() proto.Status {
	r.t.Helper()
	c := r.Dial("")
	defer c.Close()
	status, err := client.Call(r.t.Context(), c, proto.OpStatus, proto.StatusRequest{All: true})
	require.NoError(r.t, err)
	return status
}

// Agent is one agent's line of the roster, or zero if it has none.
func (r *Repo) Agent(name proto.Name) proto.AgentStatus {
	r.t.Helper()
	for _, agent := range r.Status().Agents {
		if agent.Name == name {
			return agent
		}
	}
	return proto.AgentStatus{}
}

// Await waits for a condition, and fails the test with the log if it never holds.
func (r *Repo) Await(what string, condition func() bool) {
	r.t.Helper()
	if !Eventually(condition) {
		r.t.Fatalf("timed out waiting for %s\n%s\n%s", what, r.As("").Run("log").Stdout, r.In(r.Root).Read(".git/baton/broker.log"))
	}
}

func (r *Repo) must(program string, args []string) string {
	r.t.Helper()
	result := r.Exec(program, args...)
	require.Zero(r.t, result.Code, "%s %q\n%s%s", program, args, result.Stdout, result.Stderr)
	return result.Stdout
}

// KillBroker ends the broker as a crash would, and waits until it is gone.
func (r *Repo) KillBroker() {
	r.t.Helper()
	tree, err := project.Locate(r.Root)
	require.NoError(r.t, err)
	address, err := tree.Address()
	require.NoError(r.t, err)
	require.NoError(r.t, syscall.Kill(address.Process.PID, syscall.SIGKILL))
	require.True(r.t, Eventually(func() bool { return !launch.Alive(address.Process) }))
}
