package acceptance_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

const racers = 16

// race runs one baton process for each racer, all at once.
func race(run func(i int) batontest.Result) []batontest.Result {
	results := make([]batontest.Result, racers)
	var running sync.WaitGroup
	for i := range racers {
		running.Go(func() { results[i] = run(i) })
	}
	running.Wait()
	return results
}

// winner requires that one racer succeeded and all others were refused.
func winner(t *testing.T, results []batontest.Result) int {
	var won []int
	for i, result := range results {
		if result.Code == 0 {
			won = append(won, i)
		} else {
			require.Equal(t, 3, result.Code, result.Stderr)
		}
	}
	require.Len(t, won, 1)
	return won[0]
}

func racer(i int) string { return fmt.Sprintf("racer%02d", i) }

func requireLosersHearOf(t *testing.T, results []batontest.Result, won int) {
	for i, result := range results {
		if i != won {
			require.Contains(t, result.Stderr, racer(won))
		}
	}
}

func TestFirstCommandsStartOneBroker(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	for _, result := range race(func(int) batontest.Result { return repo.Run("status", "--json") }) {
		var status proto.Status
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &status), result.Stderr)
		require.Equal(t, repo.Status().Broker.PID, status.Broker.PID)
	}
}

func TestOneProcessWinsAHardClaim(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	var agents []*batontest.Repo
	for i := range racers {
		agents = append(agents, repo.As(repo.Join(racer(i), "--read-only")))
	}
	for range 3 {
		results := race(func(i int) batontest.Result { return agents[i].Run("claim", "a.go", "--hard") })
		won := winner(t, results)
		requireLosersHearOf(t, results, won)
		agents[won].Baton("release", "a.go")
	}
}

func TestOneProcessWinsAWorktree(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	results := race(func(i int) batontest.Result { return repo.Run("join", racer(i)) })
	requireLosersHearOf(t, results, winner(t, results))
	require.Len(t, repo.Status().Agents, 1)
}

func TestOneProcessWinsAParkedHandover(t *testing.T) {
	t.Parallel()
	repo := batontest.NewRepo(t)
	repo.Configure("[launcher.waits]\ncommand = [\"sleep\", \"120\"]\n")
	repo.As(repo.Join("auth")).Input("Next step: test the refund.\n").Baton("handover", "-", "--later")
	winner(t, race(func(i int) batontest.Result {
		if i%2 == 0 {
			return repo.Run("spawn", "auth", "--launcher", "waits")
		}
		return repo.Run("join", "auth")
	}))
	status := repo.Status()
	require.Equal(t, 2, status.Agents[0].Generation)
	require.Equal(t, proto.HandoverOffered, status.Handovers[0].State)
}
