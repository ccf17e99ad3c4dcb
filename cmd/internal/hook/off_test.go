package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

// withHardZone has a live holder of src/auth/, and a client beside it.
func withHardZone(t *testing.T, repo *batontest.Repo, kind proto.ClientKind) (holder, c *client) {
	repo.Write("src/auth/token.go", "package auth\n")
	repo.Commit("add auth")
	holder = inOwnTree(t, repo, "auth")
	holder.baton("claim src/auth/ --hard")
	return holder, started(t, repo, kind)
}

// freeze stops the broker's process until the test ends.
func freeze(t *testing.T, repo *batontest.Repo) {
	pid := repo.Status().Broker.PID
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
}

// impatient makes the client's hooks give up on the broker soon.
func (c *client) impatient() *client {
	view := *c
	view.env = "BATON_HOOK_TIMEOUT=100ms "
	return &view
}

func TestTheLastKnownRulesOutliveTheBroker(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		holder, c := withHardZone(t, repo, kind)
		retired := inOwnTree(t, repo, "old")
		require.Zero(t, retired.run("baton handover -", shortNote).Code)
		freeze(t, repo)
		c, holder, retired = c.impatient(), holder.impatient(), retired.impatient()

		assert.Contains(t, c.denial(c.write("src/auth/token.go")), "hard-claimed by auth")
		assert.Contains(t, c.denial(c.write(holder.repo.Path("other.go"))), "auth")
		assert.Contains(t, retired.denial(retired.write("a.go")), "retired")
		for _, allowed := range []answer{c.write("free.go"), holder.write("src/auth/token.go")} {
			assert.NotContains(t, allowed.raw, "deny")
			assert.Contains(t, allowed.SystemMessage, "last known")
		}

		repo.Write("src/auth/token.go", "package changed\n")
		repo.Git("add", "src")
		assert.Contains(t, c.run(c.env+"baton hook git", "").Stderr, "hard-claimed by auth")
		assert.Zero(t, repo.With("BATON_HOOK_TIMEOUT=100ms").Run("hook", "git").Code, "a person")

		holder.kill()
		assert.Empty(t, c.denial(c.write("src/auth/token.go")), "its holder's process is gone")
		repo.Configure("hook_fail_closed = true")
		assert.Contains(t, c.denial(c.write("free.go")), "hook_fail_closed")
	})
}

func TestATypoInTheSettingsTurnsNothingOff(t *testing.T) {
	repo := newProject(t, "hook_fail_closed = true")
	_, c := withHardZone(t, repo, claude.Kind)
	repo.KillBroker()
	repo.Configure("hook_fail_closed = true\nleese = 5")

	assert.Contains(t, c.denial(c.write("src/auth/token.go")), "hard-claimed by auth")
	assert.Empty(t, c.write("free.go").raw, "a broker has started, and confirms it")
	status := c.run("baton status", "")
	assert.Zero(t, status.Code)
	assert.Contains(t, status.Stderr, "leese")
	assert.Contains(t, repo.Run("status").Stderr, "leese")
	assert.Contains(t, repo.Run("doctor").Stdout, "leese")

	repo.Await("a notice to the operator", func() bool { return strings.Contains(c.baton("log"), "→ operator") })

	freeze(t, repo)
	repo.Configure("hook_fail_closed = tru")
	assert.Contains(t, c.denial(c.impatient().write("free.go")), "hook_fail_closed")
}

// countGit makes the git of the returned view log its calls.
func countGit(repo *batontest.Repo) (view *batontest.Repo, calls func() string) {
	git := strings.TrimSpace(repo.Exec("sh", "-c", "command -v git").Stdout)
	log := filepath.Join(repo.Home, "calls")
	repo.Write(filepath.Join(repo.Home, "bin", "git"), "#!/bin/sh\necho \"$@\" >>"+log+"\nexec "+git+" \"$@\"\n")
	return repo.With("PATH=" + repo.Home + "/bin:" + strings.TrimSpace(repo.Exec("printenv", "PATH").Stdout)), func() string { return repo.Read(log) }
}

func TestSizeDoesNotDefeatAVerdict(t *testing.T) {
	repo, calls := countGit(newProject(t, `radar_every = "0s"`))
	for i := range 1000 {
		repo.Write(fmt.Sprintf("src/auth/f%d.go", i), "package auth\n")
	}
	_, c := withHardZone(t, repo, claude.Kind)
	before := strings.Count(calls(), "\n")
	assert.Contains(t, c.denial(c.shell("sed -i s/a/b/ src/auth/*.go")), "hard-claimed by auth")
	assert.Less(t, strings.Count(calls(), "\n")-before, 20)

	long := strings.Repeat("a line of a generated file\n", 100_000)
	assert.Contains(t, c.denial(c.shell("cat > src/auth/big.go <<'EOF'\n"+long+"EOF")), "hard-claimed by auth")
}

func TestGeminisOwnReadingOfAPathIsJudged(t *testing.T) {
	repo := newProject(t, "")
	_, c := withHardZone(t, repo, gemini.Kind)
	for _, path := range []string{"token.go", "auth/token.go", "@src/auth/token.go"} {
		input := fields{"file_path": path, "old_string": "auth", "new_string": "x"}
		assert.Contains(t, c.denial(c.with(fields{"tool_input": input}).replace("", "", "")), "hard-claimed by auth", path)
	}
	assert.Empty(t, c.with(fields{"tool_input": fields{"file_path": "token.go", "content": "x"}}).write("").raw, "write_file makes a new file")
}

func TestWhatCannotBeJudgedIsNotPassedInSilence(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		c := started(t, repo, kind)
		odd := c.with(fields{"tool_input": fields{"target": "a.go"}})
		for _, answer := range []answer{odd.write(""), odd.shell(""), c.shell("echo 'unclosed > a.go")} {
			assert.Contains(t, answer.SystemMessage, "could not check")
		}
		repo.Configure("hook_fail_closed = true")
		assert.Contains(t, c.denial(odd.write("")), "hook_fail_closed")
	})
}

func TestAnUnlistedProgramIsCaughtAfterItsCommand(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		repo.Write("generate", "#!/bin/sh\necho '// generated' >>\"$1\"\n")
		_, c := withHardZone(t, repo, kind)
		run := func(command string) string {
			require.Empty(t, c.shell(command).raw)
			require.Zero(t, c.run(command, "").Code)
			return c.afterTool().told()
		}
		assert.Empty(t, run("./generate free.go"))
		assert.Regexp(t, `(?s)src/auth/token.go.*auth`, run("./generate src/auth/token.go"))
		assert.Empty(t, run("ls"), "it is said once")
		assert.Contains(t, run("./generate src/auth/new.go"), "src/auth/new.go")
	})
}

func TestACommitThatSkipsTheGuardIsJudgedByTheShellHook(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "")
		_, c := withHardZone(t, repo, kind)
		repo.Write("src/auth/token.go", "package changed\n")
		repo.Write("free.go", "")
		for _, command := range []string{"git commit -anm x", "git add -A && git commit --no-verify -m x", "git commit -m x src", "git -c core.hooksPath=/dev/null commit -am x"} {
			assert.Contains(t, c.denial(c.shell(command)), "hard-claimed by auth", command)
		}
		assert.Empty(t, c.denial(c.shell("git add free.go && git commit -nm x")))
		repo.Git("add", "-A")
		assert.Contains(t, c.denial(c.shell("git commit -nm x")), "hard-claimed by auth")
		assert.Empty(t, c.denial(c.shell("git commit -nm x free.go")))
	})
}

func TestADamagedWorktreeIsNotEdited(t *testing.T) {
	for name, damage := range map[string]func(tree *batontest.Repo){
		"link removed": func(tree *batontest.Repo) { _ = os.Remove(tree.Path(".git")) },
		"link emptied": func(tree *batontest.Repo) { tree.Write(".git", "") },
		"git init":     func(tree *batontest.Repo) { _ = os.Remove(tree.Path(".git")); tree.Git("init", "-q") },
		"core.worktree": func(tree *batontest.Repo) {
			tree.Git("config", "extensions.worktreeConfig", "true")
			tree.Git("config", "--worktree", "core.worktree", tree.Root)
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newProject(t, "")
			c := inOwnTree(t, repo, "auth")
			damage(c.repo)
			for _, answer := range []answer{c.write("a.go"), c.shell("git reset --hard")} {
				assert.Regexp(t, `\.git|core\.worktree`, c.denial(answer))
			}
			doctor := repo.Run("doctor")
			assert.NotZero(t, doctor.Code)
			assert.Contains(t, doctor.Stdout, c.repo.Dir)
		})
	}
}
