package acceptance_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

func shownAgents(repo *batontest.Repo, args ...string) (names []proto.Name) {
	var reply struct{ Agents []struct{ Name proto.Name } }
	repo.JSON(&reply, args...)
	for _, agent := range reply.Agents {
		names = append(names, agent.Name)
	}
	return names
}

func TestOnlyAgentsWithNothingOpenLeaveTheViews(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	open := map[string]func(*batontest.Repo){
		"asked":  func(*batontest.Repo) { repo.Baton("send", "asked", "--request", "Well?") },
		"asking": func(agent *batontest.Repo) { agent.Baton("send", "operator", "--request", "Well?") },
		"blocked": func(agent *batontest.Repo) {
			agent.Baton("task", "add", "Do it")
			agent.Baton("task", "take")
			agent.Baton("task", "block", "--why", "No key")
		},
		"switched": func(agent *batontest.Repo) {
			agent.Exec("sh", "-c", "git switch -c side && git commit --allow-empty -m Side && git switch -")
		},
		"uncommitted": func(agent *batontest.Repo) { agent.Write("a.txt", "a") },
		"unmerged":    func(agent *batontest.Repo) { agent.Write("b.txt", "b"); agent.Commit("B") },
	}
	for name, leaveOpen := range open {
		leaveOpen(writer(repo, name))
		repo.Baton("stop", name)
		assert.Equal(t, 3, repo.Run("forget", name).Code, name)
	}
	repo.Write("the-persons-own.txt", "uncommitted all along")
	for i := range 8 {
		name := fmt.Sprint("done", i)
		agent := repo.As(repo.Join(name))
		agent.Baton("claim", name)
		agent.Write(name, "x")
		agent.Git("add", name)
		agent.Git("commit", "-m", name)
		repo.Baton("stop", name)
	}
	want := []proto.Name{"asked", "asking", "blocked", "done3", "done4", "done5", "done6", "done7", "switched", "uncommitted", "unmerged"}
	repo.Await("the settled to go", func() bool { return slices.Equal(want, shownAgents(repo, "status")) && len(savedRefs(repo)) == 2 })
	assert.Equal(t, want, shownAgents(repo, "report"))
	assert.Len(t, repo.Status().Claims, 5)
	assert.Contains(t, repo.Baton("status"), "3 agents that ended with nothing open")
	assert.Len(t, shownAgents(repo, "status", "--all"), 14)
	assert.Len(t, shownAgents(repo, "report", "--all"), 14)

	late := repo.As(repo.Join("late", "--read-only"))
	late.Baton("claim", "done7", "--hard")
	assert.Zero(t, repo.Agent("done7").Unread, "an ended agent gets no notice")
	assert.Equal(t, 3, late.Run("forget", "done0").Code)
	assert.Equal(t, 3, repo.Run("forget", "done0", "late").Code)

	repo.Git("merge", "--squash", "agent/unmerged")
	repo.Git("commit", "-m", "Squashed")
	repo.Baton("forget", "done0", "UNMERGED")
	assert.NotContains(t, shownAgents(repo, "status", "--all"), proto.Name("unmerged"))
	assert.Equal(t, 2, repo.Run("brief", "done0").Code)
}

func TestSettledAgentsAreForgottenWithTheirHistory(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Configure(`keep_history = "100ms"`)
	open := writer(repo, "open")
	open.Write("a.txt", "a")
	open.Baton("leave")
	repo.As(repo.Join("done")).Baton("leave")
	repo.Await("done to be forgotten", func() bool { return slices.Equal([]proto.Name{"open"}, shownAgents(repo, "status", "--all")) })
}

func TestAReportCountsOnlyAnAgentsOwnChanges(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	agent := writer(repo, "auth")
	repo.Write("theirs.txt", "1\n")
	repo.Write("README.md", "# Scratch\ntheirs\n")
	repo.Commit("Theirs")
	agent.Git("merge", "main")
	assert.Contains(t, repo.Baton("report"), "0 files, +0 -0")
	agent.Write("README.md", "# Scratch\ntheirs\nmine\n")
	agent.Commit("Mine")
	agent.Write("new.txt", "1\n2\n")
	assert.Contains(t, repo.Baton("report"), "2 files, +3 -0")
	agent.Baton("leave")
	agent.Write("later.txt", "a person's\n")
	assert.Contains(t, repo.Baton("report"), "2 files, +3 -0")
}
