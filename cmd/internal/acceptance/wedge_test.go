package acceptance_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

// randomWords does not compress.
func randomWords(seed uint64, bytes int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for text.Len() < bytes {
		for range 3 + random.IntN(6) {
			text.WriteByte(byte('a' + random.IntN(26)))
		}
		text.WriteByte("         \n"[random.IntN(10)])
	}
	return text.String()
}

func TestAgentsWithLargeCheckpointsDieTogether(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	process := r.Command("sleep", "600")
	require.NoError(t, process.Start())
	for i := range 8 {
		agent := r.As(r.Join(fmt.Sprint("a", i), "--read-only", "--pid", strconv.Itoa(process.Process.Pid)))
		agent.Baton("claim", fmt.Sprintf("zone%d/", i), "--hard")
		agent.Input("## Done\n"+randomWords(uint64(i), 235<<10)).Baton("checkpoint", "-")
	}
	require.NoError(t, process.Process.Kill())
	_ = process.Wait()

	r.Await("each agent to end", func() bool {
		return !slices.ContainsFunc(r.Status().Agents, func(a proto.AgentStatus) bool { return a.State.Working() })
	})
	r.As(r.Join("next")).Baton("claim", "./", "--hard")
	require.Equal(t, 8, strings.Count(r.Baton("log"), "lost its process"))

	// With no snapshot after a kill, the next broker folds the parts again.
	r.KillBroker()
	for i := range 8 {
		var brief proto.BriefReply
		r.JSON(&brief, "brief", fmt.Sprint("a", i))
		require.Equal(t, proto.NoteRecovery, brief.Note.Kind)
		require.True(t, strings.Contains(brief.Note.Text, strings.TrimSpace(randomWords(uint64(i), 235<<10))))
	}
}
