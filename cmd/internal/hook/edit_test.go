package hook_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

func TestClaimsGovernEdits(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		repo.Write("src/auth/token.go", "package auth\n")
		repo.Write("cart.go", "package cart\n\nfunc Add() { one() }\n\nfunc Sum() { two() }\n")
		auth := repo.As(repo.Join("auth", "--read-only"))
		auth.Baton("claim", "src/auth/", "cart.go::Add", "--hard", "--why", "moving to OAuth")
		auth.Baton("claim", "docs/")
		c := started(t, repo, kind)

		assert.Contains(t, c.denial(c.write("src/auth/new.go")), "moving to OAuth")
		assert.Contains(t, c.denial(c.shell("cd src && sed -i 1d auth/token.go")), "hard-claimed by auth")
		assert.Contains(t, c.denial(c.shell("rm -r src")), "auth")
		assert.Contains(t, c.denial(c.shell("touch n{1..1500} src/auth/x")), "auth", "more files than one request takes")
		assert.Contains(t, c.denial(c.with(fields{"cwd": repo.Home}).write(repo.Path("src/auth/new.go"))), "auth", "from outside")
		assert.Empty(t, c.shell("cat src/auth/token.go > "+repo.Home+"/copy").raw)

		assert.Contains(t, c.denial(c.replace("cart.go", "func Add() { one() }", "func Add() {}")), "cart.go::Add")
		assert.Empty(t, c.replace("cart.go", "func Sum() { two() }", "func Sum() {}").raw)

		before, after := c.write("docs/a.md"), c.afterTool()
		assert.Empty(t, c.denial(before))
		if kind == gemini.Kind {
			before, after = after, before
		}
		assert.Contains(t, before.told(), "auth")
		assert.Empty(t, after.raw+c.write("docs/a.md").raw+c.afterTool().raw, "a warning comes once")
		assert.True(t, holds(repo, string(kind)+"-1", "docs/a.md"))
	})
}

func holds(repo *batontest.Repo, agent, zone string) bool {
	for _, claim := range repo.Status().Claims {
		if string(claim.Agent) == agent && string(claim.Zone) == zone {
			return true
		}
	}
	return false
}

func TestAHugeEditIsStillJudged(t *testing.T) {
	repo := newProject(t, "")
	repo.As(repo.Join("auth", "--read-only")).Baton("claim", "big", "--hard")
	c := started(t, repo, claude.Kind)
	input := fields{"file_path": "big", "content": strings.Repeat("x", proto.MaxRequestBytes)}
	assert.Contains(t, c.denial(c.with(fields{"tool_input": input}).write("")), "auth")
}

func TestOneWriter(t *testing.T) {
	repo := newProject(t, "")
	repo.Write("sub/keep", "")
	first, second := started(t, repo, claude.Kind), started(t, repo.In("sub"), codex.Kind)
	assert.Empty(t, second.shell("git status; cat keep").raw)
	assert.Empty(t, first.write("a.go").raw)

	refusal := second.denial(second.write("b.go"))
	assert.Contains(t, refusal, "claude-1")
	assert.Contains(t, refusal, "baton worktree new")
	assert.NotEmpty(t, second.denial(second.shell("git stash")))

	second.baton("worktree new")
	own := repo.Agent("codex-1").Worktree
	moved := second.with(fields{"cwd": own})
	assert.Empty(t, moved.write("b.go").raw+moved.shell("git add -A").raw)
	assert.Contains(t, second.denial(moved.write(repo.Path("b.go"))), "claude-1", "by absolute path from its own tree")
	assert.Contains(t, first.denial(first.shell("git -C "+own+" reset --hard")), "codex-1")
}

func TestAnAllowedEditStartsNoGit(t *testing.T) {
	repo := newProject(t, "")
	counted, calls := countGit(repo)
	repo.Baton("status")
	c := started(t, counted, claude.Kind)
	assert.Empty(t, c.write("a.go").raw+c.shell("rm b.go").raw+c.afterTool().raw)
	assert.Empty(t, calls())
	c.run("git version", "")
	assert.NotEmpty(t, calls())
}

func TestSilentBroker(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "").With("BATON_HOOK_TIMEOUT=50ms")
		dir, err := os.MkdirTemp("/tmp", "mute")
		require.NoError(t, err)
		defer os.RemoveAll(dir)
		mute, err := net.Listen("unix", dir+"/socket")
		require.NoError(t, err)
		defer mute.Close()
		repo.Write(".git/baton/address.json", `{"socket":"`+dir+`/socket"}`)
		repo.Write(".git/baton/hook.token", "hook.x")
		c := newClient(t, repo, kind)

		allowed := c.write("a.go")
		assert.Empty(t, c.denial(allowed))
		assert.Contains(t, allowed.SystemMessage, "baton doctor")
		assert.Empty(t, c.afterTool().raw+c.endTurn().raw)
		repo.Configure("hook_fail_closed = true")
		assert.Contains(t, c.denial(c.write("a.go")), "hook_fail_closed")
		assert.Empty(t, c.shell("ls").raw)
	})
}

func TestWithoutBatonNothingHappens(t *testing.T) {
	repo := newProject(t, "")
	off := newClient(t, repo.With("BATON_OFF=1"), gemini.Kind)
	assert.Empty(t, off.start("startup").raw+off.write("a.go").raw)
	outside := newClient(t, repo.In(repo.Home), codex.Kind)
	assert.Empty(t, outside.start("startup").raw+outside.write("a.go").raw)
	assert.NoFileExists(t, repo.Path(".git/baton/address.json"))

	require.NoError(t, os.RemoveAll(repo.Path(".git/baton")))
	c := newClient(t, repo, claude.Kind, "interactive")
	assert.Empty(t, c.start("startup").raw+c.write("a.go").raw+c.endTurn().raw)
	assert.Zero(t, c.run("baton hook claude --wake", c.payload("Stop", nil)))
	assert.NoDirExists(t, repo.Path(".git/baton"))
}

func TestBadInputNeverDenies(t *testing.T) {
	repo := newProject(t, "")
	for _, arguments := range [][]string{{"hook"}, {"hook", "cursor"}, {"hook", "claude", "--new"}, {"hook", "claude"}, {"hook", "claude", "--wake"}} {
		result := repo.Input(`{"hook_event_name":`).Run(arguments...)
		assert.Equal(t, 1, result.Code, arguments)
		assert.Empty(t, result.Stdout)
		assert.NotEmpty(t, result.Stderr)
	}
	c := newClient(t, repo, claude.Kind)
	assert.Zero(t, c.run("baton hook claude", "\ufeff"+c.payload("CwdChanged", nil)+"\r\n"))
	unread := c.with(fields{"tool_input": "text"}).write("")
	assert.Empty(t, c.denial(unread))
	assert.Contains(t, unread.SystemMessage, "could not check")
}
