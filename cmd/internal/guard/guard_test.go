package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

const cart = "package shop\n\nfunc Add() int {\n\treturn 1\n}\n\nfunc Total() int {\n\treturn 2\n}\n"

// crew is a repository with the guard: auth writes in the main checkout, and ui
// in a worktree of its own.
type crew struct{ person, auth, ui *batontest.Repo }

func newCrew(t *testing.T) crew {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Write("auth/token.txt", "one\n")
	r.Write("auth/key.txt", "one\n")
	r.Write("cart.go", cart)
	r.Commit("start")
	r.Baton("init")
	side := r.In(r.Home + "/side tree")
	r.Git("worktree", "add", "-q", "-b", "ui", side.Dir)
	return crew{r, r.As(r.Join("auth")), side.As(side.Join("ui"))}
}

func commit(r *batontest.Repo, args ...string) batontest.Result {
	return r.Exec("git", append([]string{"commit", "-q", "-m", "try"}, args...)...)
}

func requireRefused(t *testing.T, result batontest.Result, cause string) {
	t.Helper()
	require.Equal(t, 1, result.Code, result.Stderr)
	require.Contains(t, result.Stderr, "the commit is refused")
	require.Contains(t, result.Stderr, cause)
}

func requireAllowed(t *testing.T, result batontest.Result) {
	t.Helper()
	require.Zero(t, result.Code, result.Stderr)
	require.NotContains(t, result.Stderr, "not checked")
}

func TestAHardZoneStopsEveryWayOfCommitting(t *testing.T) {
	c := newCrew(t)
	c.auth.Baton("claim", "auth/", "--hard")
	require.Zero(t, c.ui.Exec("sed", "-i.old", "s/one/two/", "auth/token.txt").Code)
	requireRefused(t, commit(c.ui, "-a"), "auth/token.txt")
	requireRefused(t, commit(c.ui.In("auth"), "token.txt"), "auth/token.txt")
	c.ui.Git("add", "auth/token.txt")
	requireRefused(t, commit(c.ui), "hard-claimed by auth")

	// What is staged but left out of this commit does not count.
	c.ui.Write("README.md", "mine\n")
	requireAllowed(t, commit(c.ui, "README.md"))
	c.ui.Git("reset", "-q", "--hard")

	c.ui.Git("mv", "auth/key.txt", "key.txt")
	requireRefused(t, commit(c.ui), "auth/key.txt")
	c.ui.Git("reset", "-q", "--hard")
	c.ui.Git("mv", "cart.go", "auth/cart.go")
	requireRefused(t, commit(c.ui), "auth/cart.go")

	person := commit(c.person.In(c.ui.Dir))
	requireAllowed(t, person)
	require.Regexp(t, "warning: .*auth", person.Stderr)
}

func TestALargeCommitIsCheckedToItsEnd(t *testing.T) {
	c := newCrew(t)
	c.auth.Baton("claim", "z.txt", "--hard")
	blob := c.ui.Git("rev-parse", "HEAD:README.md")
	var entries strings.Builder
	for i := range proto.MaxZonesPerAsk + 1 {
		fmt.Fprintf(&entries, "100644 %s\tmany/%d\n", blob, i)
	}
	fmt.Fprintf(&entries, "100644 %s\tz.txt\n", blob)
	c.ui.Input(entries.String()).Git("update-index", "--index-info")
	requireRefused(t, commit(c.ui), "z.txt")
}

func TestOnlyTheLiveWriterCommits(t *testing.T) {
	c := newCrew(t)
	requireRefused(t, commit(c.ui.In(c.auth.Dir), "--allow-empty"), "auth")
	c.ui.Write("new.txt", "new\n")
	c.ui.Git("add", "new.txt")
	c.ui.Input("## Next step\nCommit new.txt.\n").Baton("handover", "-", "--later")
	requireRefused(t, commit(c.ui), "handed over")
	requireAllowed(t, commit(c.ui.With("BATON_OFF=1")))
}

func TestTwoAgentsCommitTheirOwnFunctionsOfOneFile(t *testing.T) {
	c := newCrew(t)
	c.auth.Baton("claim", "cart.go::Add", "--hard")
	c.ui.Baton("claim", "cart.go::Total", "--hard")
	c.auth.Write("cart.go", strings.Replace(cart, "1", "10", 1))
	requireAllowed(t, commit(c.auth, "-a"))

	// The index counts, not the file on disk.
	own, both := strings.Replace(cart, "2", "20", 1), strings.NewReplacer("1", "11", "2", "20").Replace(cart)
	c.ui.Write("cart.go", both)
	c.ui.Git("add", "cart.go")
	c.ui.Write("cart.go", own)
	requireRefused(t, commit(c.ui), "baton claim cart.go::Add --hard --wait")
	c.ui.Git("add", "cart.go")
	c.ui.Write("cart.go", both)
	requireAllowed(t, commit(c.ui))

	c.ui.Git("rm", "-qf", "cart.go")
	requireRefused(t, commit(c.ui), "The file's other symbols can be claimed by name")
}

func TestOnlyTheAgentsOwnPartOfAMergeCounts(t *testing.T) {
	for _, operation := range []string{"merge main", "merge --squash main", "cherry-pick main", "rebase main"} {
		t.Run(operation, func(t *testing.T) {
			c := newCrew(t)
			before := c.person.With("BATON_OFF=1")
			before.In(c.ui.Dir).Write("auth/token.txt", "ui's\n")
			before.In(c.ui.Dir).Write("auth/early.txt", "ui's\n")
			before.In(c.ui.Dir).Commit("before the claim")
			c.auth.Baton("claim", "auth/", "--hard")
			c.auth.Write("auth/token.txt", "auth's\n")
			c.auth.Write("auth/key.txt", "auth's\n")
			c.auth.Commit("change both")

			require.Contains(t, c.ui.Exec("git", strings.Fields(operation)...).Stdout, "CONFLICT")
			c.ui.Write("auth/token.txt", "resolved\n")
			c.ui.Write("auth/key.txt", "slipped in\n")
			requireRefused(t, commit(c.ui, "-a"), "auth/key.txt")

			c.ui.Write("auth/key.txt", "auth's\n")
			requireAllowed(t, commit(c.ui, "-a"))
			require.Regexp(t, `(?i)resol.*auth/token.txt|auth/token.txt.*resol`, c.auth.Baton("inbox"))
		})
	}
}

func TestTheFirstCommitOfARepository(t *testing.T) {
	c := newCrew(t)
	c.auth.Baton("claim", "auth/", "--hard")
	c.ui.Git("checkout", "-q", "--orphan", "fresh")
	c.ui.Write("auth/new.txt", "new\n")
	c.ui.Git("add", "auth")
	requireRefused(t, commit(c.ui), "auth/new.txt")
	c.ui.Git("rm", "-rqf", "auth")
	requireAllowed(t, commit(c.ui))
}

func TestWithoutABrokerTheCommitGoesThroughWithAWarning(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Baton("init")
	r.Configure("a broker cannot start with this")
	result := commit(r, "--allow-empty")
	require.Zero(t, result.Code)
	require.Contains(t, result.Stderr, "this commit was not checked")
}
