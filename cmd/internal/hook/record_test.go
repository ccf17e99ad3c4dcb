package hook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

func (c *client) say(text string) answer { return c.with(fields{"prompt": text}).prompt() }

func (c *client) lastWords() answer {
	return c.hook(nil, "Stop.last-message", "Stop.last-message", "AfterAgent.last-message")
}

// transcribe adds captured lines to the client's transcript.
func (c *client) transcribe(names ...string) {
	file, err := os.OpenFile(filepath.Join(c.repo.Home, "transcript"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(c.t, err)
	defer file.Close()
	for _, name := range names {
		captured, err := os.ReadFile(filepath.Join("testdata", string(c.kind), "transcript."+name+".json"))
		require.NoError(c.t, err)
		var line bytes.Buffer
		require.NoError(c.t, json.Compact(&line, captured))
		_, err = file.WriteString(line.String() + "\n")
		require.NoError(c.t, err)
	}
}

func recordOf(repo *batontest.Repo, name string) (record proto.Record) {
	var brief proto.BriefReply
	repo.JSON(&brief, "brief", name)
	return brief.Record
}

func wordsOf(repo *batontest.Repo, name string) (words []string) {
	for _, message := range recordOf(repo, name).Messages {
		words = append(words, strings.TrimSpace(message.Question+" "+message.Text))
	}
	return words
}

// stored is every byte of the data folder and of a backup.
func stored(t *testing.T, repo *batontest.Repo) string {
	backup := filepath.Join(t.TempDir(), "backup")
	repo.Baton("backup", backup)
	all := repo.Read(backup)
	require.NoError(t, filepath.WalkDir(repo.Path(".git/baton"), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			all += repo.Read(path)
		}
		return nil
	}))
	return all
}

func awaitEnd(repo *batontest.Repo, name proto.Name) {
	repo.Await(string(name)+" to end", func() bool { return !repo.Agent(name).State.Working() })
}

func TestTheRecordOutlivesTheClientAndTheBroker(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo, name := newProject(t, ""), string(kind)+"-1"
		c := started(t, repo, kind)
		c.say("Add tax.")
		c.say(note.WakePrompt)
		c.hook(nil, "PostToolUse.AskUserQuestion", "PostToolUse.request_user_input", "AfterTool.ask_user")
		c.hook(nil, "PostToolUse.TodoWrite", "PostToolUse.update_plan", "AfterTool.write_todos")
		if kind == codex.Kind {
			c.transcribe("exit3")
		}
		c.hook(nil, "PostToolUseFailure.Bash.exit3", "PostToolUse.Bash.exit3", "AfterTool.run_shell_command.exit3")
		for i := range 8 {
			c.with(fields{"tool_input": fields{"command": fmt.Sprint("ls ", i)}}).afterTool()
		}
		repo.Baton("send", name, "Keep the API.")
		c.lastWords()
		assert.Regexp(t, `(?s)Add tax\..*Redis.*Keep the API\..*\[begun\] Add tax`, c.with(fields{"prompt": "Go on."}).compact())
		repo.KillBroker()
		c.kill()

		awaitEnd(repo, proto.Name(name))
		assert.Equal(t, []string{"Add tax.", "Which store? Redis", "Keep the API."}, slices.DeleteFunc(wordsOf(repo, name), func(w string) bool { return w == "Go on." }))
		assert.Regexp(t, `(?s)lost its process.*ls 7.*exit 3"\S exited 3.*\n +out\n.*Last words\..*transcript`, repo.Baton("brief", name))
		info, err := os.Stat(repo.Path(".git/baton/records/" + name + ".messages"))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())

		next := newClient(t, repo, kind)
		assert.Contains(t, next.start("startup").told(), "baton join "+name)
		assert.NotContains(t, next.baton("brief "+name)+next.baton("log --json")+next.baton("report --json"), "Add tax", "it is another agent")
		next.baton("join " + name)
		assert.Contains(t, next.baton("brief"), "Add tax.")
	})
}

func TestClaudesPlansTasksAndOwnPrompts(t *testing.T) {
	repo := newProject(t, "")
	c := started(t, repo, claude.Kind)
	for _, event := range []string{"PostToolUse.ExitPlanMode", "PostToolUse.TaskCreate", "PostToolUse.TaskUpdate", "PostToolUse.Bash.background", "UserPromptSubmit.rewake", "UserPromptSubmit.scheduled"} {
		c.hook(nil, event, "", "")
	}
	c.transcribe("prompt.scheduled")
	c.endTurn()
	assert.Equal(t, []string{"# Plan\nAdd tax."}, wordsOf(repo, "claude-1"))
	record := recordOf(repo, "claude-1")
	assert.Equal(t, []proto.Todo{{ID: "1", Text: "Add tax", State: proto.TodoDone}}, record.Todos)
	assert.Equal(t, []proto.Command{{Line: "sleep 6"}}, record.Commands)
}

func TestAPromptThatReachesNoBrokerIsKept(t *testing.T) {
	repo := newProject(t, "")
	c := started(t, repo, claude.Kind)
	pid := repo.Status().Broker.PID
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	c.env = "BATON_HOOK_TIMEOUT=200ms "
	c.say("Never touch db/.")
	c.kill()
	repo.KillBroker()
	awaitEnd(repo, "claude-1")
	assert.Equal(t, []string{"Never touch db/."}, wordsOf(repo, "claude-1"))
}

func TestSecretsAreNeverStoredAndWordsCanBeErased(t *testing.T) {
	const secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	repo := newProject(t, "")
	repo.Run("run", "auth", "--goal", "Paint it mauve, with "+secret, "--", "false")
	c := started(t, repo, claude.Kind)
	c.baton("join auth")
	c.say("Use the token " + secret + " for the quokka")
	c.say("And the wombat too")
	c.with(fields{"tool_input": fields{"command": "curl " + secret}, "error": "Exit code 1\n" + secret}).hook(nil, "PostToolUseFailure.Bash.exit3", "", "")
	c.with(fields{"last_assistant_message": "I used " + secret}).endTurn()
	c.baton("brief")
	assert.NotContains(t, stored(t, repo), secret)

	assert.Contains(t, repo.Baton("withdraw", string(recordOf(repo, "auth").Messages[2].ID)), "wombat")
	assert.Regexp(t, "(?s)mauve.*quokka", stored(t, repo))
	assert.NotContains(t, stored(t, repo), "wombat")
	assert.Contains(t, c.afterTool().told(), "no longer binds you")

	c.kill()
	repo.Baton("forget", "auth")
	assert.NotRegexp(t, "mauve|quokka", stored(t, repo))
}

func TestTheRecordEndsWithTheWork(t *testing.T) {
	for name, end := range map[string]func(*client){
		"clear": func(c *client) { assert.NotContains(c.t, c.with(fields{"prompt": "New work"}).clear(), "quokka") },
		"drop":  func(c *client) { c.baton("handover - --later <<EOF\nNext: go on\nEOF"); c.repo.Baton("drop", "auth") },
		"leave": func(c *client) { c.baton("leave") },
		"merge": func(c *client) {
			c.write("a.txt")
			c.repo.Write("a.txt", "a")
			c.repo.Commit("Add a")
			c.kill()
			awaitEnd(c.repo, "auth")
			assert.Contains(c.t, c.repo.Baton("brief", "auth"), "quokka")
			c.repo.In(c.repo.Root).Git("merge", "work")
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newProject(t, "")
			repo.Git("worktree", "add", "-q", "-b", "work", "../work")
			c := started(t, repo.In("../work"), claude.Kind)
			c.baton("join auth")
			c.say("Feed the quokka")
			end(c)
			repo.Await("the record to end", func() bool { repo.Status(); return !strings.Contains(stored(t, repo), "quokka") })
		})
	}
}

func TestARuleFromGeneration1ReachesGeneration100(t *testing.T) {
	const rule = "The file db/schema.sql stays as it is."
	repo := newProject(t, "")
	kinds := []proto.ClientKind{claude.Kind, codex.Kind, gemini.Kind}
	for generation := 1; generation < 100; generation++ {
		c := newClient(t, repo, kinds[generation%3])
		c.env = "BATON_SESSION=" + string(repo.Join("auth")) + " "
		if told := c.start("startup").told(); generation == 1 {
			c.say("What does this do?")
			c.say("Add tax.")
			c.say(rule)
		} else {
			require.Contains(t, told, rule, "generation %d", generation)
			c.say(fmt.Sprintf("Go on with part %d. %s", generation, strings.Repeat("Here is the log. ", generation)))
		}
		if generation%10 == 0 {
			require.Contains(t, c.compact(), rule)
		}
		repo.Baton("stop", "auth")
		c.kill()
	}
	assert.Regexp(t, "(?s)generation 100.*"+rule+".*part 99", repo.Baton("brief", "auth"))
}

func TestALimitIsReadFromTheTranscript(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "[launcher."+string(kind)+"]\ncommand = ['true']")
		c := started(t, repo, kind, "--interactive")
		c.transcribe(map[proto.ClientKind][]string{claude.Kind: {"limit.plan"}, codex.Kind: {"limit.token_count", "limit.task_complete"}, gemini.Kind: {"limit"}}[kind]...)
		repo.Await("the limit", func() bool { return len(repo.Status().Limits) == 1 })
		refused := repo.Run("spawn", "api", "--launcher", string(kind))
		assert.Equal(t, 3, refused.Code)
		assert.Contains(t, refused.Stderr, "usage limit")
	})
}
