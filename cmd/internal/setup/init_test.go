package setup_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/cmd/internal/setup"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

// withClients puts programs of these names on the PATH. They do nothing.
func withClients(r *batontest.Repo, names ...string) *batontest.Repo {
	for _, name := range names {
		r.Write(filepath.Join(r.Home, "bin", name), "#!/bin/sh\n")
	}
	path := strings.TrimSpace(r.Exec("sh", "-c", `echo "$PATH"`).Stdout)
	return r.With("PATH=" + filepath.Join(r.Home, "bin") + ":" + path)
}

// files maps every file and link in the repository and the home to its content.
func files(t *testing.T, r *batontest.Repo) map[string]string {
	found := map[string]string{}
	for _, root := range []string{r.Root, r.Home} {
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if target, notLink := os.Readlink(path); notLink == nil {
				found[path] = target
			} else if err == nil && !entry.IsDir() && entry.Name() != "index" {
				found[path] = r.Read(path)
			}
			return err
		}))
	}
	return found
}

type handler struct {
	Command     string
	Timeout     int
	AsyncRewake bool
}

func handlers(t *testing.T, content, event string) []handler {
	var settings struct {
		Hooks map[string][]struct{ Hooks []handler }
	}
	require.NoError(t, json.Unmarshal([]byte(content), &settings))
	var all []handler
	for _, group := range settings.Hooks[event] {
		all = append(all, group.Hooks...)
	}
	return all
}

func TestInitTwiceThenRemoveLeavesEverythingAsItWas(t *testing.T) {
	t.Parallel()
	r := withClients(batontest.NewRepo(t), "claude", "codex", "gemini")
	home := r.In(r.Home)
	theirs := "{\n  \"z\": 1,\n  \"hooks\": {\n    \"SessionStart\": [{\"hooks\": [{\"command\": \"theirs\"}]}]\n  }\n}\n"
	home.Write(".gemini/settings.json", theirs)
	home.Write(".claude.json", `{"projects":{"/other":{"hasTrustDialogAccepted":true}}}`)
	home.Write(".codex/config.toml", "model = 'm' # mine\n")
	r.Write("src/a.go", "package a\n")
	r.Commit("a")
	before := files(t, r)

	require.Contains(t, r.Baton("init", "--dry-run", "--skill", "--unattended"), "written")
	require.Equal(t, before, files(t, r))

	out := r.In("src").Baton("init", "--skill", "--unattended")
	require.Contains(t, out, "codex, gemini are in your user-level settings")
	require.Contains(t, out, "may run any shell command")
	require.Empty(t, r.Git("status", "--porcelain"))
	require.Contains(t, home.Read(".claude/skills/baton/SKILL.md"), "name: baton")
	require.Equal(t, 1, strings.Count(home.Read(".claude.json"), "hasTrustDialogAccepted"))
	require.NotContains(t, home.Read(".codex/config.toml"), "trust")
	for kind, content := range map[proto.ClientKind]string{
		claude.Kind: r.Read(".claude/settings.local.json"),
		codex.Kind:  home.Read(".codex/hooks.json"),
		gemini.Kind: home.Read(".gemini/settings.json"),
	} {
		require.Equal(t, map[proto.ClientKind]int{claude.Kind: 11, codex.Kind: 9, gemini.Kind: 8}[kind], strings.Count(content, "exec baton hook "+string(kind)))
	}
	start := handlers(t, home.Read(".gemini/settings.json"), "SessionStart")
	require.Equal(t, "theirs", start[0].Command)
	require.EqualValues(t, install.SlowHook.Milliseconds(), start[1].Timeout)
	for _, stop := range handlers(t, r.Read(".claude/settings.local.json"), "Stop") {
		require.Equal(t, stop.AsyncRewake, strings.Contains(stop.Command, "--wake"))
	}

	installed := files(t, r)
	require.NotContains(t, r.Baton("init", "--skill", "--unattended"), "written")
	require.Contains(t, r.Baton("init", "--remove", "--dry-run"), "removed")
	require.Equal(t, installed, files(t, r))

	r.Baton("init", "--remove")
	require.Equal(t, before, files(t, r))
}

func TestAnInvalidFileIsUntouchedAndTheRestGoesAhead(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Write(".claude/settings.local.json", `{"hooks": `)
	result := r.Run("init", "--client", "Claude,gemini", "--json")
	require.Equal(t, 1, result.Code)
	var reply struct {
		setup.Report
		Error proto.Error
	}
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &reply))
	require.Contains(t, reply.Error.Message, "settings.local.json was left as it is: it is not valid JSON")
	require.NotContains(t, result.Stdout, "tools are approved")
	require.Equal(t, `{"hooks": `, r.Read(".claude/settings.local.json"))
	require.Contains(t, r.In(r.Home).Read(".gemini/settings.json"), "hook gemini")
	require.Equal(t, 2, r.Run("init", "--client", "cursor").Code)
}

func TestALinkedSettingsFileStaysALinkWithItsMode(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	home := r.In(r.Home)
	target := home.Write("dotfiles/gemini.json", "{}\n")
	require.NoError(t, os.Chmod(target, 0o640))
	require.NoError(t, os.Mkdir(home.Path(".gemini"), 0o700))
	require.NoError(t, os.Symlink(target, home.Path(".gemini/settings.json")))
	r.Baton("init", "--client", "gemini")
	require.Contains(t, r.Read(target), "hook gemini")
	r.Baton("init", "--remove")
	require.Equal(t, "{}\n", home.Read(".gemini/settings.json"))
	info, err := os.Stat(target)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o640), info.Mode().Perm())
}

func TestWithoutAClientInitStillGuardsAndSaysWhatNext(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	require.Contains(t, r.With("PATH="+onlyGit(t)).Exec(batonPath(t), "init").Stdout, "baton init --client claude")
	require.Contains(t, r.Read(".git/hooks/pre-commit"), "hook git")
	require.NoDirExists(t, filepath.Join(r.Home, ".local"))
}

func batonPath(t *testing.T) string {
	path, err := exec.LookPath("baton")
	require.NoError(t, err)
	return path
}

func onlyGit(t *testing.T) string {
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	folder := t.TempDir()
	require.NoError(t, os.Symlink(git, filepath.Join(folder, "git")))
	return folder
}

func TestUserLevelEntriesStayWhileAnotherProjectUsesThem(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	other := batontest.NewRepo(t).With("HOME=" + r.Home)
	hooks := filepath.Join(r.Home, ".codex", "hooks.json")
	r.Baton("init", "--client", "codex,gemini")
	other.Baton("init", "--client", "codex")

	require.Contains(t, r.Baton("init", "--remove"), "still used by "+other.Root)
	require.FileExists(t, hooks)
	require.NoFileExists(t, filepath.Join(r.Home, ".gemini", "settings.json"))
	require.NoFileExists(t, r.Path(".git/baton/enabled"))

	other.Baton("init", "--remove", "--client", "codex")
	require.NoFileExists(t, hooks)
	require.FileExists(t, other.Path(".git/hooks/pre-commit"))
	other.Baton("init", "--remove")
	require.NoDirExists(t, filepath.Join(r.Home, ".local", "share", "baton"))
}

func TestClaudeEntriesCoverEveryLayout(t *testing.T) {
	t.Parallel()
	t.Run("from a worktree they go to the main checkout", func(t *testing.T) {
		r := batontest.NewRepo(t)
		r.Git("worktree", "add", "-q", "--detach", "side tree")
		r.In("side tree").Baton("init", "--client", "claude")
		require.Contains(t, r.Read(".claude/settings.local.json"), "hook claude")
		require.Contains(t, r.In(r.Home).Read(".claude.json"), `"`+r.Root+`"`)
	})
	t.Run("a tracked file is left alone", func(t *testing.T) {
		r := batontest.NewRepo(t)
		r.Write(".claude/settings.local.json", "{}\n")
		r.Commit("track it")
		require.Contains(t, r.Baton("init", "--client", "claude"), "user-level")
		require.Empty(t, r.Git("status", "--porcelain"))
		require.Contains(t, r.In(r.Home).Read(".claude/settings.json"), "hook claude")
	})
	t.Run("so is a link to one", func(t *testing.T) {
		r := batontest.NewRepo(t)
		r.Write(".claude/settings.json", "{}\n")
		r.Commit("track it")
		require.NoError(t, os.Symlink("settings.json", r.Path(".claude/settings.local.json")))
		r.Baton("init", "--client", "claude")
		require.Equal(t, "{}\n", r.Read(".claude/settings.json"))
		require.Contains(t, r.In(r.Home).Read(".claude/settings.json"), "hook claude")
	})
	t.Run("a bare repository", func(t *testing.T) {
		r := batontest.NewRepo(t)
		r.Git("clone", "-q", "--bare", ".", "bare.git")
		r.In("bare.git").Git("worktree", "add", "-q", "../one")
		r.In("one").Baton("init", "--client", "claude")
		require.Contains(t, r.In(r.Home).Read(".claude/settings.json"), "hook claude")
		require.FileExists(t, r.Path("bare.git/hooks/pre-commit"))
	})
}

func TestTheHookCommandOutlivesTheBinary(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r = r.With("XDG_DATA_HOME=" + filepath.Join(r.Home, "it's $here"))
	install := func(executable string) string {
		_, err := setup.Install(t.Context(), setup.Options{
			Dir: r.Root, Env: r.Env, Executable: executable, Clients: []proto.ClientKind{codex.Kind},
		})
		require.NoError(t, err)
		return handlers(t, r.In(r.Home).Read(".codex/hooks.json"), "Stop")[0].Command
	}
	script := func(name string) string {
		return r.In(r.Home).Write(name+"/baton", "#!/bin/sh\necho "+name+" $* $$\nexit 2\n")
	}
	run := func(command, path string) batontest.Result {
		return r.With("PATH="+path).Exec("/bin/sh", "-c", `echo $$; `+command)
	}

	command := install(script("first"))
	result := run(command, "/none")
	pid, _, _ := strings.Cut(result.Stdout, "\n")
	require.Equal(t, batontest.Result{Stdout: pid + "\nfirst hook codex " + pid + "\n", Code: 2}, result)

	require.NoError(t, os.Remove(script("first")))
	require.Contains(t, run(command, filepath.Dir(script("moved"))).Stdout, "moved hook codex")
	result = run(command, "/none")
	require.Zero(t, result.Code)
	require.Empty(t, result.Stderr)
	r.With("PATH="+onlyGit(t)).Git("commit", "--allow-empty", "-m", "with the binary gone")

	for _, temporary := range []string{"go-build123/b001/exe", "cache/ab/" + strings.Repeat("ab", 32) + "-d"} {
		require.Equal(t, command, install(script(temporary)))
		require.NoError(t, os.Remove(script(temporary)))
		require.Contains(t, run(command, "/none").Stdout, temporary+" hook codex")
	}
}

func TestUnattendedKeepsTheOtherSettings(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Configure("# mine\r\nunattended = false\r\n[launcher.a]\r\ncommand = ['a']\r\n")
	r.Baton("init", "--unattended")
	require.Equal(t, "unattended = true\r\n# mine\r\n[launcher.a]\r\ncommand = ['a']\r\n", r.Read(".git/baton/config.toml"))
	settings, err := config.Load(r.Path(".git/baton"))
	require.NoError(t, err)
	require.True(t, settings.Unattended)
}

func TestRemoveStopsTheBrokerAndListsWhatStays(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Baton("init")
	agent := r.As(r.Join("auth"))
	r.Write("draft.txt", "unsaved")
	agent.Input("## Next step\nFinish draft.txt.\n").Baton("handover", "-", "--later")
	r.Baton("worktree", "new", "side")
	var report setup.Report
	r.JSON(&report, "init", "--remove")
	require.Equal(t, []string{r.Path(".agent/worktrees/side")}, report.Worktrees)
	require.Len(t, report.SavedRefs, 1)
	require.Equal(t, "unsaved", r.Git("show", report.SavedRefs[0]+":draft.txt"))
	require.NoFileExists(t, r.Path(".git/baton/address.json"))
}
