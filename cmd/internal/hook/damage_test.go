package hook_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
)

// inOwnTree starts a client that has been given a worktree, and has uncommitted work in it.
func inOwnTree(t *testing.T, repo *batontest.Repo, name string) *client {
	c := started(t, repo, claude.Kind)
	c.baton("join " + name)
	c.baton("worktree new")
	view := *c
	view.repo = repo.In(".agent/worktrees/" + name)
	require.Empty(t, view.write(name+".txt").raw)
	view.repo.Write(name+".txt", "work of "+name)
	return &view
}

// savedRefs lists the refs of baton saved list that contain a text.
func savedRefs(repo *batontest.Repo, containing string) (refs []string) {
	var list struct{ Saved []struct{ Ref string } }
	repo.JSON(&list, "saved", "list")
	for _, saved := range list.Saved {
		if strings.Contains(saved.Ref, containing) {
			refs = append(refs, saved.Ref)
		}
	}
	return refs
}

func awaitSave(repo *batontest.Repo, containing string) string {
	repo.Await("a save like "+containing, func() bool { return len(savedRefs(repo, containing)) == 1 })
	return savedRefs(repo, containing)[0]
}

func TestNobodyDestroysAnothersWorktree(t *testing.T) {
	repo := newProject(t, "")
	inOwnTree(t, repo, "auth")
	repo.Baton("worktree", "new", "spare")
	c := started(t, repo, claude.Kind)
	for _, command := range []string{
		"git clean -ffdx", "git clean -d -x --force --force .", "rm -rf .agent", "rm -r .agent/worktrees/*", "cd .agent && rm -rf .", "mv .agent /tmp/x",
		"git worktree remove --force auth", "git worktree unlock .agent/worktrees/auth", "rm .agent/worktrees/auth/.git", "rm -rf .git/worktrees",
		"find . -name auth.txt -delete", "rm -rf " + repo.Root, "rm -rf .git/baton", "git update-ref -d refs/heads/agent/auth", "git update-ref -d refs/baton/saved/auth/1",
	} {
		denial := c.denial(c.shell(command))
		assert.NotEmpty(t, denial, command)
		assert.NotContains(t, denial, "--force", command)
	}
	for _, command := range []string{"git clean -fdx", "git clean -ffd", "rm -rf build", "rm -f .git/index.lock", "git worktree remove spare", "find . -name '*.orig' -delete"} {
		assert.Empty(t, c.denial(c.shell(command)), command)
	}
	assert.Contains(t, repo.Exec("git", "worktree", "remove", "--force", "auth").Stderr, "locked")
	assert.NotContains(t, repo.Run("worktree", "remove", "auth").Stderr, "--force")

	repo.Baton("stop", "auth")
	assert.NotContains(t, repo.Git("worktree", "list", "--porcelain"), "locked")
	assert.Contains(t, c.denial(c.shell("rm -rf .agent")), "not committed", "the work of an agent that has ended")
}

func TestAWorktreeThatAScriptDeletesComesBack(t *testing.T) {
	for name, script := range map[string]string{
		"its folder":           "rm -rf .agent",
		"its link":             "rm .agent/worktrees/auth/.git",
		"all that git knew":    "git worktree remove -f -f auth && git branch -D agent/auth",
		"and is written again": "rm -rf .agent && mkdir -p .agent/worktrees/auth/src",
	} {
		t.Run(name, func(t *testing.T) {
			repo := newProject(t, "")
			c := inOwnTree(t, repo, "auth")
			c.repo.Commit("Begin")
			large := strings.Repeat("large ", 100_000)
			c.repo.Write("auth.txt", "the last turn")
			c.repo.Write("large.txt", large)
			c.endTurn()
			ref := awaitSave(repo, "auth/auto-")
			require.Zero(t, repo.Exec("sh", "-c", script).Code)

			repo.Await("the operator to be told", func() bool { return strings.Contains(repo.Baton("inbox"), "baton saved restore "+ref) })
			assert.Contains(t, c.afterTool().told(), "is gone")
			assert.NotEmpty(t, c.denial(c.write("new.txt")), "its path now leads into the main checkout")
			repo.Await("the need", func() bool { return len(repo.Status().Needs) == 1 })
			require.Zero(t, repo.Exec("sh", "-c", repo.Status().Needs[0].Command).Code)
			assert.Empty(t, repo.Status().Needs)
			assert.Equal(t, "## agent/auth\n M auth.txt\n?? large.txt", c.repo.Git("status", "-sb"))
			assert.Equal(t, "the last turn"+large, c.repo.Read("auth.txt")+c.repo.Read("large.txt"))
			assert.Empty(t, c.write("new.txt").raw)
			assert.Contains(t, repo.Git("worktree", "list", "--porcelain"), "locked")
		})
	}
}

func TestATurnsSaveIsReplacedUnlessItsWorkWasThrownAway(t *testing.T) {
	repo := newProject(t, "")
	c := inOwnTree(t, repo, "auth")
	saveTurn := func(content string) {
		c.repo.Write("auth.txt", content)
		c.endTurn()
		ref := awaitSave(repo, "auto-")
		repo.Await("the save of "+content, func() bool { return repo.Git("show", ref+":auth.txt") == content })
	}
	saveTurn("first")
	saveTurn("second")
	c.repo.Write("auth.txt", "third")
	c.repo.Commit("Third")
	c.endTurn()
	repo.Await("the save to go", func() bool { return len(savedRefs(repo, "")) == 0 })

	saveTurn("fourth")
	c.repo.Git("reset", "--hard", "main")
	c.endTurn()
	repo.Baton("saved", "restore", "--force", awaitSave(repo, "undone-"))
	assert.Equal(t, "fourth", c.repo.Read("auth.txt"))
}

func TestOnlyItsOwnStashIsAnAgents(t *testing.T) {
	repo := newProject(t, "")
	first, second := inOwnTree(t, repo, "first"), inOwnTree(t, repo, "second")
	first.repo.Git("stash", "-u")
	assert.Contains(t, second.denial(second.shell("git stash pop")), "No entry is yours")
	assert.Empty(t, second.shell("git stash -u && git pull && git stash pop").raw)
	second.repo.Git("stash", "-u")
	first.repo.Git("switch", "-c", "elsewhere")
	for _, command := range []string{"git stash pop", "git stash apply", "git stash drop 0", "git stash clear", "git stash; git stash pop"} {
		assert.Contains(t, first.denial(first.shell(command)), "stash@{1}", command)
	}
	assert.Empty(t, first.shell("git stash pop 'stash@{1}'").raw+second.shell("git stash pop").raw)
}

func TestAnAgentStaysInTheTreeThatItWasGiven(t *testing.T) {
	repo := newProject(t, "")
	repo.Git("worktree", "add", "-q", "../older")
	c := inOwnTree(t, repo, "auth")
	repo.Baton("worktree", "new", "other")
	for _, answer := range []answer{
		c.write(repo.Path("a.txt")), c.shell("cd " + repo.Root + " && git reset --hard"), c.write(repo.Path("../older/a.txt")), c.write("../other/a.txt"),
	} {
		assert.Contains(t, c.denial(answer), "auth was given the worktree")
	}
	c.baton("worktree new helper")
	c.repo.Git("worktree", "add", "-q", repo.Path(".claude/worktrees/sub"))
	assert.Empty(t, c.write("../helper/a.txt").raw+c.write(repo.Path(".claude/worktrees/sub/a.txt")).raw)
	assert.Equal(t, c.repo.Dir, repo.Agent("auth").Worktree)
}

func TestNoAnswerIsNoPermission(t *testing.T) {
	repo := newProject(t, "")
	c := inOwnTree(t, repo, "auth")
	c.endTurn()
	ref := awaitSave(repo, "auto-")
	repo.Baton("shutdown")
	assert.Equal(t, 3, c.run("baton saved drop "+ref, "").Code)
	repo.Baton("shutdown")
	repo.Configure("typo = true")
	assert.NotZero(t, c.run("baton saved drop "+ref, "").Code)
	assert.Len(t, savedRefs(repo, ref), 1)
}

func TestAPromptIsStoredWithoutItsSecrets(t *testing.T) {
	repo := newProject(t, "")
	c := started(t, repo, claude.Kind)
	token := "ghp_" + strings.Repeat("aB3", 12)
	c.with(fields{"prompt": "Deploy with " + token + " and postgres://app:hunter@db.internal/shop"}).prompt()
	shown := repo.Baton("brief", "claude-1") + repo.Baton("log", "--json")
	assert.Contains(t, shown, "Deploy with ghp_[secret removed] and postgres://app:[secret removed]@db.internal/shop")
	repo.Baton("backup", "../backup")
	assert.NotRegexp(t, "aB3aB3|hunter", shown+repo.Read("../backup"))
}
