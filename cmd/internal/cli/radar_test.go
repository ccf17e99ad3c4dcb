package cli_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const noScans = `radar_every = "0s"`

// rewrite changes a file as sed -i does, without a word to Baton.
func (m teammate) rewrite(path, old, replacement string) {
	require.Contains(m.t, m.Read(path), old)
	m.Write(path, strings.Replace(m.Read(path), old, replacement, 1))
}

// noticesWith counts the messages in an inbox that hold the text.
func noticesWith(reader *batontest.Repo, text string) (count int) {
	var inbox proto.InboxReply
	reader.JSON(&inbox, "inbox")
	for _, mail := range inbox.Messages {
		if strings.Contains(mail.Body, text) {
			count++
		}
	}
	return count
}

func TestRadarShowsEachTreeAndTellsEachPairOnce(t *testing.T) {
	r, ann, bob := cartTeam(t, noScans)
	ann.rewrite("cart.go", "add()", "put()")
	ann.Commit("Put")
	bob.rewrite("cart.go", "empty()", "clear()")
	r.Git("commit", "--allow-empty", "-m", "Move main on")

	var radar proto.Radar
	r.JSON(&radar, "radar")
	require.Len(t, radar.Worktrees, 3)
	tree := radar.Worktrees[1]
	assert.Equal(t, []any{proto.Name("ann"), "agent/ann", 1, 1}, []any{tree.Writer, tree.Branch, tree.Ahead, tree.Behind})
	assert.Equal(t, []proto.ChangedFile{{Path: "cart.go", Symbols: []string{"Cart.Add"}}}, tree.Files)
	assert.Equal(t, []proto.ChangedFile{{Path: "cart.go", Uncommitted: true, Symbols: []string{"Empty"}}}, radar.Worktrees[2].Files)
	assert.Contains(t, r.Baton("radar"), "Overlap: ann and bob have both changed cart.go, and would merge cleanly.")

	bob.rewrite("cart.go", "add()", "insert()")
	for range 2 {
		assert.Contains(t, r.Baton("radar"), "Conflict: ann and bob would conflict in cart.go.")
	}
	for _, agent := range []teammate{ann, bob} {
		assert.Equal(t, 1, noticesWith(agent.Repo, "would merge cleanly"))
		assert.Equal(t, 1, noticesWith(agent.Repo, "would conflict in cart.go"))
	}
}

func TestAnUnannouncedChangeInAHardZoneIsReportedByItself(t *testing.T) {
	r, ann, bob := cartTeam(t, `radar_every = "250ms"`)
	ann.Baton("claim", "cart.go", "--hard")
	require.Equal(t, 3, bob.Run("check", "cart.go").Code)
	bob.rewrite("cart.go", "add()", "put()")

	assert.Contains(t, r.Baton("inbox", "--wait", "1m"), "bob changed cart.go")
	assert.Contains(t, r.Baton("radar"), "Hard zone: bob has changed cart.go, inside ann's claim on cart.go.")
	assert.Equal(t, 1, noticesWith(r, "inside ann's hard claim"))
	assert.Equal(t, 1, noticesWith(ann.Repo, "inside your hard claim"))
	assert.Equal(t, 1, noticesWith(bob.Repo, "You changed cart.go"))
}

func TestRadarReportsOnlyTrueTrespasses(t *testing.T) {
	r, ann, bob := cartTeam(t, noScans, ".gitignore", "*.log\n", "lib/old.txt", "", "lib/gone.txt", "", "lib/go.sum", "")
	trespasses := func() (paths []string) {
		var radar proto.Radar
		r.JSON(&radar, "radar")
		for _, trespass := range radar.Trespasses {
			paths = append(paths, trespass.Path)
		}
		return paths
	}
	bob.Write("lib/old.txt", "from before the claim")
	bob.rewrite("cart.go", "add()", "before()")
	require.Empty(t, trespasses())
	ann.Baton("claim", "lib/", "cart.go::Cart.Add", "--hard")
	ann.Baton("claim", "README.md")

	ann.Write("lib/anns.txt", "the holder's own")
	ann.Commit("Add to lib")
	bob.Git("merge", "agent/ann")
	bob.Write("lib/go.sum", "shared")
	bob.Write("lib/debug.log", "ignored")
	bob.Write("README.md", "under a soft claim")
	bob.rewrite("cart.go", "total()", "sum()")
	assert.Empty(t, trespasses())
	bob.Commit("Commit all that")
	assert.Empty(t, trespasses())
	assert.Zero(t, r.Status().OperatorUnread)

	bob.rewrite("cart.go", "before()", "after()")
	bob.Write("lib/new.txt", "committed at once")
	bob.Commit("Trespass")
	bob.Git("rm", "-q", "lib/gone.txt")
	assert.Equal(t, []string{"cart.go", "lib/gone.txt", "lib/new.txt"}, trespasses())
}

func TestABriefNamesSymbolsAndOverlaps(t *testing.T) {
	r, ann, bob := cartTeam(t, noScans)
	ann.rewrite("cart.go", "add()", "put()")
	bob.rewrite("cart.go", "add()", "insert()")
	ann.Input("## Next step\nTest Add in cart.go.\n").Baton("handover", "-", "--later")

	var brief proto.BriefReply
	r.JSON(&brief, "brief", "ann")
	assert.Equal(t, []proto.Zone{"cart.go::Cart.Add"}, brief.Note.Evidence.Symbols)
	assert.Equal(t, []proto.Overlap{{Worktree: bob.Dir, Agent: "bob", Files: []string{"cart.go"}, Conflicts: []string{"cart.go"}}},
		brief.Note.Evidence.Overlaps)
}

func TestAnIdleCrewCostsNoScans(t *testing.T) {
	t.Parallel()
	const every = 10 * time.Millisecond
	r := batontest.NewRepo(t)
	r.Configure(`radar_every = "` + every.String() + `"`)
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	calls := filepath.Join(r.Home, "calls")
	counter := r.Write(filepath.Join(r.Home, "bin", "git"), "#!/bin/sh\necho \"$*\" >>\"$HOME/calls\"\nexec "+display.ShellWord(git)+" \"$@\"\n")
	r = r.With(strings.Replace(r.Env[0], "PATH=", "PATH="+filepath.Dir(counter)+":", 1))
	ann := r.As(r.Join("ann"))
	scans := func() int { return strings.Count(r.Read(calls), " status ") }

	for range 2 {
		count := scans()
		r.Await("a scan for an agent at work", func() bool {
			ann.Baton("inbox")
			return scans() > count
		})
		since := time.Now()
		r.Await("the scans to end", func() bool {
			if now := scans(); now != count {
				count, since = now, time.Now()
			}
			return time.Since(since) > 100*every
		})
	}
}
