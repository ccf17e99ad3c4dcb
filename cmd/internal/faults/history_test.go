package faults_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/connect"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const clientCount = 16

// history is the record of 16 clients that share out six agents. They use each
// other's sessions and retired ones, so that every rule is raced.
type history struct {
	t        *testing.T
	machines []*batontest.Repo
	began    time.Time
	stop     func()

	mu         sync.Mutex
	operations []porcupine.Operation
	// sessions holds each agent's two latest on each machine.
	sessions [2][agentCount][2]proto.JoinReply
	answered [2]int
	seen     map[string]int
}

func record(t *testing.T, machines ...*batontest.Repo) *history {
	h := &history{t: t, machines: machines, began: time.Now(), seen: map[string]int{}}
	for _, r := range machines {
		r.Git("worktree", "add", "-q", "../second")
	}
	h.resume()
	t.Cleanup(func() { h.stop() })
	return h
}

func (h *history) resume() {
	ctx, cancel := context.WithCancel(h.t.Context())
	var clients sync.WaitGroup
	earlier := len(h.operations)
	for id := range clientCount {
		random := rand.New(rand.NewPCG(*seed, uint64(earlier*clientCount+id)))
		clients.Go(func() {
			for ctx.Err() == nil {
				h.act(ctx, id, random)
			}
		})
	}
	h.stop = func() { cancel(); clients.Wait() }
}

func (h *history) act(ctx context.Context, id int, random *rand.Rand) {
	machine := id % len(h.machines)
	verbs := []verb{join, join, join, join, claim, claim, claim, claim, claim, claim, release, release, release, accept, accept, accept, handOver, leave}
	in := ask{verb: verbs[random.IntN(len(verbs))], agent: random.IntN(agentCount), zone: random.IntN(len(zones)), tree: readOnly}
	h.mu.Lock()
	session := h.sessions[machine][in.agent][random.IntN(8)/7]
	h.mu.Unlock()
	r := h.machines[machine]
	options := client.Options{Dir: r.Root, Token: session.Session, Start: func(context.Context) error {
		tree := treeOf(h.t, r)
		batontest.Eventually(func() bool { return connect.Answers(tree) || h.t.Context().Err() != nil })
		return nil
	}}
	if in.generation = session.Generation; in.verb == join || session.Session == "" {
		in.verb, options.Token = join, ""
		if tree := random.IntN(treesPerMachine + 1); tree < treesPerMachine {
			in.tree, options.Dir = machine*treesPerMachine+tree, r.Path([]string{".", "../second"}[tree])
		}
	}
	c, err := client.Dial(ctx, options)
	if err != nil {
		return
	}
	defer c.Close()
	operation := porcupine.Operation{ClientId: id, Input: in, Call: int64(time.Since(h.began))}
	joined, err := perform(h.t.Context(), c, in)
	operation.Return = int64(time.Since(h.began))

	h.mu.Lock()
	defer h.mu.Unlock()
	out := answer{generation: joined.Generation, mustAccept: joined.MustAccept}
	if refusal, ok := errors.AsType[*proto.Error](err); ok && refusal.Code != unknown.code {
		out.code = refusal.Code
	} else if err != nil {
		out, operation.Return = unknown, math.MaxInt64
	}
	if out != unknown {
		h.answered[machine]++
	}
	if latest := &h.sessions[machine][in.agent]; joined.Generation > latest[0].Generation {
		*latest = [2]proto.JoinReply{joined, latest[0]}
	}
	operation.Output = out
	h.operations = append(h.operations, operation)
	h.seen[string(in.verb)+":"+string(out.code)]++
}

func perform(ctx context.Context, c *client.Client, in ask) (joined proto.JoinReply, err error) {
	zone := zones[in.zone : in.zone+1]
	switch in.verb {
	case join:
		return client.Call(ctx, c, proto.OpJoin, proto.JoinRequest{Agent: proto.Name(fmt.Sprint("agent", in.agent)), ReadOnly: in.tree == readOnly})
	case claim:
		_, err = client.Call(ctx, c, proto.OpClaim, proto.ClaimRequest{Zones: zone, Hard: true})
	case release:
		_, err = client.Call(ctx, c, proto.OpRelease, proto.ReleaseRequest{Zones: zone})
	case handOver:
		_, err = client.Call(ctx, c, proto.OpHandover, proto.HandoverRequest{NoteInput: proto.NoteInput{Text: handoverNote}, When: proto.WhenLater})
	case accept:
		_, err = client.Call(ctx, c, proto.OpAccept, proto.AcceptRequest{Restatement: "The refresh flow is next."})
	case leave:
		_, err = client.Call(ctx, c, proto.OpLeave, proto.NoteInput{})
	}
	return joined, err
}

func (h *history) await(what string, condition func() bool) {
	h.t.Helper()
	if batontest.Eventually(func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return condition()
	}) {
		return
	}
	for _, r := range h.machines {
		log := r.Read(".git/baton/broker.log")
		h.t.Logf("%+v\n%s", r.Status().Broker, log[max(0, len(log)-2000):])
	}
	h.stop()
	h.t.Fatalf("timed out waiting for %s: %v answered of %d", what, h.answered, len(h.operations))
}

// advance waits until each of the machines has answered so many more calls.
func (h *history) advance(calls int, machines ...int) {
	h.t.Helper()
	h.mu.Lock()
	before := h.answered
	h.mu.Unlock()
	h.await("more answers", func() bool {
		return !slices.ContainsFunc(machines, func(m int) bool { return h.answered[m] < before[m]+calls })
	})
}

// check stops the clients, and says whether one caller at a time could have had its answers.
func (h *history) check() (porcupine.CheckResult, porcupine.LinearizationInfo) {
	h.stop()
	return porcupine.CheckOperationsVerbose(model, h.operations, 5*batontest.Timeout)
}

func (h *history) requireLinearizable() {
	h.t.Helper()
	// A history in which nothing was granted or contested would pass any check.
	h.await("every kind of answer", func() bool {
		return !slices.ContainsFunc([]string{
			"join:", "join:name_in_use", "join:not_writer", "claim:", "claim:claimed", "claim:retired", "claim:not_accepted",
			"release:", "hand over:", "accept:", "accept:refused", "leave:",
		}, func(kind string) bool { return h.seen[kind] == 0 })
	})
	result, info := h.check()
	h.t.Logf("%d calls, %d without an answer: %v", len(h.operations), len(h.operations)-h.answered[0]-h.answered[1], h.seen)
	if result != porcupine.Ok {
		page, err := os.CreateTemp("", "history-*.html")
		require.NoError(h.t, err)
		require.NoError(h.t, errors.Join(porcupine.Visualize(model, info, page), page.Close()))
		h.t.Fatalf("the history is %s; see %s", result, page.Name())
	}
}

func TestHistoryIsLinearizableUnderKills(t *testing.T) {
	r := newRepo(t)
	broker := serve(t, r, "baton")
	h := record(t, r)
	random := rand.New(rand.NewPCG(*seed, clientCount))
	for range scale(5, 100) {
		h.advance(20+random.IntN(200), 0)
		broker.kill()
		broker = serve(t, r, "baton")
	}
	h.requireLinearizable()
	require.Len(t, h.operations, h.answered[0], "a client gave up")
	require.Positive(t, must(t, r.Dial(""), proto.OpVerify, proto.None{}).Records)
}

func TestTheCheckFailsForBrokersThatShareNothing(t *testing.T) {
	one, other := newRepo(t), batontest.NewRepo(t)
	serve(t, one, "baton")
	serve(t, other, "baton")
	h := record(t, one, other)
	h.await("each broker to admit the same agent", func() bool {
		return !slices.ContainsFunc(h.sessions[:], func(machine [agentCount][2]proto.JoinReply) bool { return machine[0][0].Generation == 0 })
	})
	result, _ := h.check()
	require.Equal(t, porcupine.Illegal, result)
}
