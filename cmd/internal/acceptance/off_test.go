package acceptance_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
)

// withClaude is a repository after baton init, with a claude that only says how it was called.
func withClaude(t *testing.T) *batontest.Repo {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Write(filepath.Join(repo.Home, "bin", "claude"), "#!/bin/sh\necho \"started with: $*\"\n")
	repo = repo.With("PATH=" + repo.Home + "/bin:" + strings.TrimSpace(repo.Exec("printenv", "PATH").Stdout))
	repo.Baton("init", "--client", "claude")
	return repo
}

func awaitNotice(repo *batontest.Repo, text string) {
	repo.Await("a notice of "+text, func() bool { return strings.Contains(repo.Baton("inbox"), text) })
}

func TestHooksThatGitCleanDeletesComeBack(t *testing.T) {
	repo := withClaude(t)
	const settings = ".claude/settings.local.json"
	written := repo.Read(settings)
	repo.Join("auth")
	repo.Git("clean", "-fdx")
	repo.Await("the hooks", func() bool { return repo.Read(settings) == written })
	awaitNotice(repo, settings)

	repo.Baton("init", "--remove")
	repo.Baton("hook", "--repair")
	assert.NoFileExists(t, repo.Path(settings))
}

func TestTheGuardOutlivesAnotherHooksFolder(t *testing.T) {
	repo := withClaude(t)
	writer(repo, "auth").Baton("claim", "src/", "--hard")
	api := writer(repo, "api")
	husky := filepath.Dir(repo.Write(filepath.Join(repo.Home, "husky", "pre-commit"), "#!/bin/sh\necho husky ran >&2\n"))
	repo.Git("config", "core.hooksPath", husky)
	awaitNotice(repo, "core.hooksPath")

	api.Write("src/a.go", "")
	api.Git("add", "src")
	assert.Contains(t, api.Exec("git", "commit", "-m", "Trespass").Stderr, "hard-claimed by auth")
	assert.Contains(t, repo.Exec("git", "commit", "--allow-empty", "-m", "By a person").Stderr, "husky ran")

	repo.Git("config", "extensions.worktreeConfig", "true")
	api.Git("config", "--worktree", "core.hooksPath", husky)
	awaitNotice(repo, api.Dir)
	doctor := repo.Run("doctor")
	assert.NotZero(t, doctor.Code)
	assert.Contains(t, doctor.Stdout, api.Dir)
}

func TestRunRefusesAClientThatWouldSkipTheHooks(t *testing.T) {
	repo := withClaude(t)
	for _, flags := range []string{"--bare", "--safe-mode", "--restricted", "--bg", "--setting-sources user,project", "--setting-sources=user"} {
		result := repo.Run(append([]string{"run", "x", "--", "claude"}, strings.Fields(flags)...)...)
		assert.NotZero(t, result.Code, flags)
		assert.Empty(t, result.Stdout, flags)
		assert.Contains(t, result.Stderr, "without Baton's hooks", flags)
	}
	for _, wrapped := range []string{"env A=1 claude --bare", "nice env CLAUDE_CODE_SIMPLE=1 claude"} {
		assert.Contains(t, repo.Run(append([]string{"run", "x", "--"}, strings.Fields(wrapped)...)...).Stderr, "without Baton's hooks", wrapped)
	}
	assert.Contains(t, repo.Baton("run", "x", "--", "claude", "--setting-sources", "local", "--", "--bare"), "started with")
	repo.Baton("init", "--remove")
	assert.Contains(t, repo.Run("run", "y", "--", "claude").Stderr, "baton init")
}

func TestAFinishedNameStartsAfresh(t *testing.T) {
	repo := withClaude(t)
	work := `echo 'Goal: the old goal. Next step: finish.' | baton checkpoint - && echo a >a.txt && git add a.txt && git commit -qm Work`
	repo.Baton("run", "auth", "--worktree", "--", "sh", "-c", work)
	repo.Git("merge", "-q", "agent/auth")
	repo.Baton("worktree", "prune")
	assert.Contains(t, repo.Baton("run", "auth", "--worktree", "--", "claude"), "started with: \n")
	assert.NotContains(t, repo.Run("brief", "auth").Stdout, "the old goal")
}

func TestOnlyANewWorktreeRunsTheRepositorysHooks(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	ran := filepath.Join(repo.Home, "ran")
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		script := repo.Write(filepath.Join(repo.Home, hook), fmt.Sprintf("#!/bin/sh\necho %s >>%s\n", hook, ran))
		require.NoError(t, os.Symlink(script, repo.Path(".git/hooks/"+hook)))
		// Git 2.54 and later also take hooks from the settings.
		repo.Git("config", "hook.own-"+hook+".command", "echo configured "+hook+" >>"+ran+"; true")
		repo.Git("config", "hook.own-"+hook+".event", hook)
	}
	auth := writer(repo, "auth")
	lines := strings.Split(repo.Read(ran), "\n")
	assert.Len(t, slices.DeleteFunc(lines, func(line string) bool { return line != "post-checkout" }), 1)

	require.NoError(t, os.Remove(ran))
	auth.Write("a.txt", "work")
	repo.Baton("radar")
	auth.Input("Next step: go on.").Baton("handover", "-")
	assert.Contains(t, repo.Baton("saved", "list"), "auth")
	assert.Empty(t, repo.Read(ran))
}

func TestADeletedSocketComesBack(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	pid := repo.Status().Broker.PID
	var address struct{ Socket string }
	require.NoError(t, json.Unmarshal([]byte(repo.Read(".git/baton/address.json")), &address))
	for _, file := range []string{address.Socket, repo.Path(".git/baton/address.json")} {
		require.NoError(t, os.Remove(file))
		assert.Equal(t, pid, repo.Status().Broker.PID, file)
	}
}

func TestARepositoryIsOneUnderEverySpelling(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	other := t.TempDir()
	mounted := func(command string) batontest.Result {
		return repo.Exec("unshare", "-rm", "sh", "-c", fmt.Sprintf("mount --bind %s %s && cd %[2]s && %s", repo.Root, other, command))
	}
	if _, err := exec.LookPath("unshare"); err != nil || mounted("true").Code != 0 {
		t.Skip("this machine allows no bind mount")
	}
	repo.Write(".git/baton/enabled", "")
	edit := func(name, dir string) string {
		return "baton hook claude <" + repo.Write(filepath.Join(repo.Home, name), fmt.Sprintf(
			`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Write","tool_input":{"file_path":"%[1]s/src/a.go"}}`, dir))
	}
	claim := `(eval "$(baton join auth --read-only)" && baton claim src/ --hard)`
	said := mounted(strings.Join([]string{claim, edit("there", other), "cd " + repo.Root, edit("here", repo.Root), "baton shutdown"}, "; "))
	assert.Equal(t, 2, strings.Count(said.Stdout, "hard-claimed by auth"), said)
}

func TestASandboxWithItsOwnPidsKeepsTheLastKnownRules(t *testing.T) {
	repo := withClaude(t)
	sandboxed := func(in *batontest.Repo, command string) batontest.Result {
		return in.Exec("unshare", "-rpf", "--mount-proc", "sh", "-c", command)
	}
	if _, err := exec.LookPath("unshare"); err != nil || sandboxed(repo, "true").Code != 0 {
		t.Skip("this machine allows no pid namespace")
	}
	pid := strconv.Itoa(os.Getpid())
	repo.As(repo.Join("auth", "--read-only", "--pid", pid)).Baton("claim", "src/", "--hard")
	api := repo.As(repo.Join("api", "--pid", pid))
	broker := repo.Status().Broker.PID
	require.NoError(t, syscall.Kill(broker, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(broker, syscall.SIGCONT) }()

	api.Write("free.go", "")
	assert.Zero(t, sandboxed(api, "git add free.go && git commit -qm Free").Code)
	api.Write("src/a.go", "")
	assert.Contains(t, sandboxed(api, "git add src && git commit -qm Held").Stderr, "hard-claimed by auth")
}

func TestHooksFromAnEarlierReleaseNeedNoNewInit(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Write(filepath.Join(repo.Home, "bin", "gemini"), "#!/bin/sh\necho started\n")
	repo = repo.With("GEMINI_CLI_TRUST_WORKSPACE=true", "PATH="+repo.Home+"/bin:"+strings.TrimSpace(repo.Exec("printenv", "PATH").Stdout))
	repo.Baton("init", "--client", "gemini")
	settings := filepath.Join(repo.Home, ".gemini", "settings.json")
	current := repo.Read(settings)
	require.Contains(t, current, "|mcp_baton_send")
	repo.Write(settings, strings.Replace(current, "|mcp_baton_send", "", 1))

	assert.Contains(t, repo.Baton("doctor"), "out of date")
	assert.Contains(t, repo.Baton("run", "a", "--", "gemini"), "started")
	assert.Contains(t, repo.Read(settings), "|mcp_baton_send")
	assert.NotContains(t, repo.Baton("inbox"), "set-up")
}
