package acceptance_test

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const aNote = "## Next step\nGo on\n"

// writer joins an agent in a worktree of its own.
func writer(repo *batontest.Repo, name string) *batontest.Repo {
	repo.Baton("worktree", "new", name)
	tree := repo.In(".agent/worktrees/" + name)
	return tree.As(tree.Join(name))
}

func savedRefs(repo *batontest.Repo) []string {
	return strings.Fields(repo.Git("for-each-ref", "--format=%(refname)", "refs/baton/saved"))
}

func bytesIn(t *testing.T, folder string) (total int64) {
	require.NoError(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	}))
	return total
}

func randomBytes(size int) string {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return string(content)
}

func TestOnlyWhatCanBeMadeAgainIsPruned(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Configure(`worktree_setup = ["sh", "-c", "test -e ../allowed && echo made >generated.db"]`)
	repo.Write(".gitignore", "data/\n*.sqlite\n*.db\nnode_modules\n")
	repo.Commit("Ignore")
	require.Contains(t, repo.Run("worktree", "new", "results").Stderr, "worktree_setup failed")
	repo.Write(".agent/worktrees/allowed", "")
	for name, files := range map[string][]string{"results": {"data/results.csv", "dev.sqlite"}, "changed": {"generated.db"}, "cache": {"node_modules/x/y.js"}} {
		repo.Baton("worktree", "new", name)
		require.Equal(t, "made\n", repo.Read(".agent/worktrees/"+name+"/generated.db"))
		for _, file := range files {
			repo.Write(".agent/worktrees/"+name+"/"+file, "mine")
		}
	}
	assert.Contains(t, repo.Baton("worktree", "prune", "--dry-run"), "data/results.csv, dev.sqlite")
	var reply proto.PruneReply
	repo.JSON(&reply, "worktree", "prune")
	assert.Equal(t, []string{repo.Path(".agent/worktrees/cache")}, reply.Removed)
	assert.Len(t, reply.Kept, 2)
}

func TestASaveStaysUntilItsStateIsCommitted(t *testing.T) {
	t.Parallel()
	for _, change := range []string{"git mv README.md DOC.md", "rm README.md", "chmod +x README.md", "cp README.md COPY.md", `printf 'a\r\n' >dos.txt`} {
		repo := batontest.NewRepo(t)
		repo.Git("config", "core.autocrlf", "input")
		agent := repo.As(repo.Join("auth"))
		repo.Exec("sh", "-c", change)
		agent.Baton("leave")
		repo.Baton("saved", "prune")
		require.Len(t, savedRefs(repo), 1, change)
		repo.Commit("Keep it")
		repo.Await("the save to go by itself after "+change, func() bool { return len(savedRefs(repo)) == 0 })
	}
}

func TestAParkedAgentsDeletedTreeIsRebuilt(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	agent := writer(repo, "auth")
	agent.Write("done.txt", "committed")
	agent.Commit("Half")
	agent.Write("rest.txt", "uncommitted")
	agent.Input(aNote).Baton("handover", "-")
	require.NoError(t, os.RemoveAll(agent.Dir))
	const look = "git branch --show-current; cat done.txt rest.txt"
	assert.Equal(t, "agent/auth\ncommitteduncommitted", repo.Baton("run", "auth", "--", "sh", "-c", look))

	repo.Git("worktree", "remove", "-f", "-f", "auth")
	repo.Git("switch", "-f", "agent/auth")
	result := repo.Run("run", "auth", "--", "sh", "-c", look)
	assert.Equal(t, 3, result.Code)
	assert.Contains(t, result.Stderr, "cannot be rebuilt")
}

func TestAnAgentWithNoHooksIsSavedAtScans(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Configure(`radar_every = "5ms"`)
	agent := writer(repo, "auth")
	for _, content := range []string{"first", "after an idle time"} {
		agent.Write("a.txt", content)
		repo.Await("the save", func() bool {
			refs := savedRefs(repo)
			return len(refs) == 1 && repo.Git("show", refs[0]+":a.txt") == content
		})
		var last proto.Radar
		repo.Await("the radar to go idle", func() bool {
			radar, err := client.Call(t.Context(), repo.Dial(""), proto.OpRadar, proto.RadarRequest{After: last.Revision, Wait: proto.Duration{Duration: 400 * time.Millisecond}})
			require.NoError(t, err)
			idle := radar.At.Equal(last.At)
			last = radar
			return idle
		})
	}
}

func TestACopyIsAProjectOfItsOwn(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	writer(repo, "auth").Baton("send", "operator", "hello")
	repo.Baton("worktree", "new", "finished")
	require.Zero(t, repo.Exec("cp", "-r", repo.Root, repo.Root+"2").Code)
	t.Cleanup(func() { assert.NoError(t, batontest.Sweep(repo.Home, repo.Root+"2")) })
	before := repo.Status()

	duplicate := repo.In(repo.Root + "2")
	assert.Contains(t, duplicate.In(".agent/worktrees/auth").Baton("inbox", "--ack"), "hello")
	duplicate.Baton("worktree", "prune")
	duplicate.Baton("shutdown", "--stop-agents")
	assert.NoDirExists(t, duplicate.Path(".agent/worktrees/finished"))
	assert.DirExists(t, repo.Path(".agent/worktrees/finished"))
	assert.Equal(t, before, repo.Status())
}

func TestWritersAndSavesFollowAMove(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ move, root, tree string }{
		"of the repository": {"cd .. && mv repo moved && cd moved && git worktree repair .agent/worktrees/auth", "../moved", ".agent/worktrees/auth"},
		"with no repair":    {"cd .. && mv repo moved", "../moved", ".agent/worktrees/auth"},
		"of the worktree":   {"mv .agent/worktrees/auth ../tree && git worktree repair ../tree", ".", "../tree"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := batontest.NewRepo(t)
			agent := writer(repo, "auth")
			agent.Write("a.txt", "work")
			require.Zero(t, repo.Exec("sh", "-c", c.move).Code)
			moved := repo.In(c.root)
			t.Cleanup(func() { assert.NoError(t, batontest.Sweep(repo.Home, moved.Dir)) })
			assert.Contains(t, moved.In(c.tree).Run("join", "stranger").Stderr, "auth is the writer")
			var reply proto.HandoverReply
			agent.In(moved.Path(c.tree)).Input(aNote).JSON(&reply, "handover", "-")
			require.NotNil(t, reply.Saved)
			assert.Equal(t, "work", moved.Git("show", reply.Saved.Ref+":a.txt"))
		})
	}
}

func TestAFilteredFileIsSavedAsGitWouldStoreIt(t *testing.T) {
	t.Parallel()
	const cipher = "tr a-z n-za-m"
	for name, filter := range map[string][2]string{"a cipher": {cipher, cipher}, "one that drops lines": {"grep -v plain", "cat"}, "one that fails": {"false", "cat"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := batontest.NewRepo(t)
			repo.Write(".gitattributes", "*.key filter=crypt\n")
			repo.Commit("Attributes")
			repo.Git("config", "filter.crypt.clean", filter[0])
			repo.Git("config", "filter.crypt.smudge", filter[1])
			agent := repo.As(repo.Join("auth"))
			const content = "public\nplaintext\n"
			file := repo.Write("prod.key", content)
			var reply proto.HandoverReply
			agent.Input(aNote).JSON(&reply, "handover", "-")
			assert.NotContains(t, repo.Git("cat-file", "--batch-all-objects", "--batch"), "plaintext")
			require.NoError(t, os.Remove(file))
			repo.Baton("saved", "restore", reply.Saved.Ref)
			assert.Equal(t, content, repo.Read(file))
		})
	}
}

func TestASaveKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	agent := repo.As(repo.Join("auth"))
	repo.Write("README.md", "the real edit")
	repo.Write("src/new.go", "package src")
	for i := range 50 {
		require.NoError(t, os.Truncate(repo.Write(fmt.Sprintf("build/%d.o", i), randomBytes(100)), 40<<20))
	}
	var reply proto.HandoverReply
	agent.Input(aNote).JSON(&reply, "handover", "-")
	require.NotNil(t, reply.Saved)
	assert.Equal(t, "the real editpackage src", repo.Git("show", reply.Saved.Ref+":README.md")+repo.Git("show", reply.Saved.Ref+":src/new.go"))
	assert.Equal(t, []proto.Skipped{{Path: "build/", Reason: "49 of its files, over the 64 MiB and 10,000 new files that one save may take"}}, reply.Saved.Skipped)
	assert.Less(t, bytesIn(t, repo.Path(".git/objects")), int64(1<<20))
}

func TestScansLeaveNoObjectsAndNeedNone(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	ann, bob := writer(repo, "ann"), writer(repo, "bob")
	ann.Write("README.md", "ann")
	bob.Write("README.md", "bob")
	for range 3 {
		ann.Write("changing.bin", randomBytes(2<<20))
		assert.Contains(t, repo.Baton("radar"), "conflict")
	}
	assert.Less(t, bytesIn(t, repo.Path(".git/objects")), int64(100<<10))
	repo.Exec("git", "gc", "-q", "--prune=now")
	ann.Write("README.md", "ann again")
	var radar proto.Radar
	repo.JSON(&radar, "radar")
	require.Len(t, radar.Pairs, 1)
	assert.Equal(t, []string{"README.md"}, radar.Pairs[0].Conflicts)
}

func TestASessionsEndIsFollowedByAScan(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	ann, bob := writer(repo, "ann"), writer(repo, "bob")
	var radar proto.Radar
	repo.JSON(&radar, "radar")
	for _, agent := range []*batontest.Repo{ann, bob} {
		agent.Write("README.md", agent.Dir)
		agent.Commit("Mine")
		agent.Baton("leave")
	}
	page := repo.Dial("")
	repo.Await("the conflict", func() bool {
		radar, _ = client.Call(t.Context(), page, proto.OpRadar, proto.RadarRequest{After: radar.Revision, Wait: proto.Duration{Duration: time.Second}})
		return len(radar.Pairs) == 1 && len(radar.Pairs[0].Conflicts) == 1
	})
}

func TestACommitOnTheBaseInAHardZoneIsReported(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	writer(repo, "auth").Baton("claim", "src/", "--hard")
	repo.Join("script")
	repo.Write("src/a.go", "")
	repo.Commit("Straight onto main")
	var radar proto.Radar
	repo.JSON(&radar, "radar")
	require.Len(t, radar.Trespasses, 1)
	assert.Equal(t, "src/a.go", radar.Trespasses[0].Path)
}

func TestTheSameWorkInTwoTreesIsSavedForEach(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	for _, name := range []string{"a", "b"} {
		repo.Run("run", name, "--worktree", "--", "sh", "-c", "echo same >w.txt; exit 3")
	}
	// Once this save has gone, the automatic clean-up has run.
	repo.Baton("run", "c", "--worktree", "--", "sh", "-c", "echo other >c.txt; baton checkpoint --next on; git add c.txt; git commit -qm c")
	repo.Await("the committed save to go", func() bool { return !strings.Contains(repo.Baton("saved", "list"), "c/") })
	require.NoError(t, os.RemoveAll(repo.Path(".agent/worktrees/a")))
	assert.Equal(t, "agent/a\nsame\n", repo.Baton("run", "a", "--", "sh", "-c", "git branch --show-current; cat w.txt"))
}

func TestATreeThatGoesWithItsAgentIsReported(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Run("run", "v", "--worktree", "--", "sh", "-c", `echo p >p.txt; baton checkpoint --next on; cd /; rm -rf "$OLDPWD"; kill -9 $$`)
	awaitNotice(repo, "baton saved restore refs/baton/saved/v/")
}

func TestTheReportNamesABranchThatWasHandedOver(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	x, y := writer(repo, "x"), writer(repo, "y")
	x.Write("x.txt", "work")
	x.Commit("Work")
	x.Input("Next step: land it.").Baton("handover", "-", "--to", "y")
	y.Baton("accept", "I land it")
	y.Baton("leave")
	assert.Contains(t, repo.Baton("report"), "Also held: agent/x")
}
