package state

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
)

// TestMain fixes the seed. -rapid.seed and -rapid.checks override it for a longer search.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "7", "rapid.checks": "150", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	someNames = rapid.SampledFrom([]proto.Name{"ann", "bob", "cy"})
	someZones = rapid.SampledFrom([]proto.Zone{"a.go", "b.go", "src/", "src/a.go", "src/*.go", "**/a.go", "docs/", "src/a.go::Run"})
	someTrees = rapid.SampledFrom([]TreeFacts{treeOf("main"), treeOf("ann"), treeOf("bob"), treeOf("cy")})
	// JSON spells each line end with two bytes.
	largestNote = strings.Repeat("x\n\n\n", proto.MaxNoteBytes/4)
)

// crowd issues random commands, and keeps its own account of what was promised.
type crowd struct {
	*world
	tokens []Who
	// owed is the mail that was sent to one agent and not acknowledged.
	owed map[proto.MessageID]bool
	// pending are the handovers that only an accept or a drop may end.
	pending map[proto.Name]bool
	seen    int
}

// actor is mostly an agent's newest session, and sometimes any that ever was.
func (c *crowd) actor(t *rapid.T) Who {
	if len(c.tokens) > 0 && rapid.IntRange(0, 5).Draw(t, "stale") == 0 {
		return rapid.SampledFrom(c.tokens).Draw(t, "token")
	}
	return c.current(someNames.Draw(t, "actor"))
}

// as runs a session's command, and checks that a retired session changes nothing.
func (c *crowd) as(command func(*rapid.T, Who) error) func(*rapid.T) {
	return func(t *rapid.T) {
		who := c.actor(t)
		_, retired := c.view.Session(who)
		c.do(func(*Tx) {})
		before := len(c.trail)
		err := command(t, who)
		if retired != nil {
			require.Equal(t, proto.CodeRetired, codeOf(err))
			require.Len(t, c.trail, before)
		}
	}
}

func failure[R any](_ R, err error) error { return err }

func (c *crowd) commands() map[string]func(*rapid.T) {
	byOperator := func(command func(*Tx, proto.Name) error) func(*rapid.T) {
		return func(t *rapid.T) {
			name := someNames.Draw(t, "name")
			_, _ = try(c.world, func(tx *Tx) (proto.None, error) { return proto.None{}, command(tx, name) })
		}
	}
	return map[string]func(*rapid.T){
		"": c.check,
		"join": func(t *rapid.T) {
			request, place := proto.JoinRequest{Agent: someNames.Draw(t, "name")}, someTrees.Draw(t, "tree")
			who := rapid.SampledFrom([]Who{operator, operator, c.current("claude-1")}).Draw(t, "who")
			_, _ = try(c.world, func(tx *Tx) (Joined, error) { return tx.Join(who, request, place, proto.Process{}) })
		},
		"client": func(t *rapid.T) {
			request := proto.ClientStartRequest{Source: proto.SourceResume, Binding: proto.Binding{
				Client: "claude", Conversation: rapid.SampledFrom([]proto.ConversationID{"x", "y"}).Draw(t, "conversation"),
				Process: process(rapid.IntRange(1, 2).Draw(t, "pid")),
			}}
			_, _ = try(c.world, func(tx *Tx) (proto.ClientStartReply, error) { return tx.ClientStart(request, "", treeOf("main")) })
		},
		"spawn": byOperator(func(tx *Tx, name proto.Name) error {
			return failure(tx.Spawn(operator, SpawnPlan{SpawnRequest: proto.SpawnRequest{Agent: name, Launcher: "script"}, Place: treeOf(name)}))
		}),
		"stop": byOperator(func(tx *Tx, name proto.Name) error { return failure(tx.Stop(operator, name)) }),
		"drop": byOperator(func(tx *Tx, name proto.Name) error {
			return failure(tx.Drop(operator, proto.AgentRequest{Agent: name}))
		}),
		"take":  byOperator(func(tx *Tx, name proto.Name) error { return failure(tx.GiveTree(operator, name, treeOf("main"))) }),
		"pause": byOperator(func(tx *Tx, name proto.Name) error { return tx.Pause(operator, name == "ann") }),
		"attach": func(t *rapid.T) {
			for _, a := range c.view.roster() {
				c.attach(a.Name)
				c.save(a.Name, c.id())
			}
		},
		"exit": func(t *rapid.T) {
			c.exit(someNames.Draw(t, "name"), proto.Exit{Status: rapid.SampledFrom([]int{0, 1, 130}).Draw(t, "status")}, c.id())
		},
		"time": func(t *rapid.T) {
			var gone []proto.Process
			watched := c.view.Watched()
			slices.SortFunc(watched, func(a, b proto.Process) int { return a.PID - b.PID })
			if len(watched) > 0 && rapid.Bool().Draw(t, "death") {
				gone = append(gone, rapid.SampledFrom(watched).Draw(t, "process"))
			}
			c.pass(rapid.SampledFrom([]time.Duration{time.Second, 5 * time.Second, time.Minute, 31 * time.Minute}).Draw(t, "time"), gone...)
		},
		"claim": c.as(func(t *rapid.T, who Who) error {
			return failure(c.claim(who, proto.ClaimRequest{
				Zones: rapid.SliceOfNDistinct(someZones, 1, 2, rapid.ID).Draw(t, "zones"), Hard: rapid.IntRange(0, 3).Draw(t, "hard") > 0,
				Wait: span(time.Duration(rapid.IntRange(0, 1).Draw(t, "wait")) * time.Hour),
			}))
		}),
		"release": c.as(func(_ *rapid.T, who Who) error {
			return failure(try(c.world, func(tx *Tx) (proto.ReleaseReply, error) { return tx.Release(who, proto.ReleaseRequest{All: true}) }))
		}),
		"edit": c.as(func(t *rapid.T, who Who) error {
			place := someTrees.Draw(t, "tree")
			writer := c.view.Writer(place.Root).Writer
			_, err := c.edit(who, place, "src/a.go")
			if err == nil {
				editor := c.view.sessions[who.Session].Agent
				require.Contains(t, []proto.Name{"", editor}, writer, "a second writer was admitted")
				require.Equal(t, editor, c.view.Writer(place.Root).Writer)
			}
			return err
		}),
		"send": c.as(func(t *rapid.T, who Who) error {
			request := proto.SendRequest{To: proto.Address(someNames.Draw(t, "to")), Body: "hello", Request: rapid.Bool().Draw(t, "request")}
			reply, err := try(c.world, func(tx *Tx) (proto.SendReply, error) { return tx.Send(who, request) })
			if err == nil {
				require.False(t, c.view.agents[reply.Recipients[0]].Left, "mail went to nobody")
				require.NotContains(t, c.owed, reply.ID)
				c.owed[reply.ID] = true
			}
			return err
		}),
		"ack": c.as(func(_ *rapid.T, who Who) error {
			page, err := c.view.Inbox(who, proto.InboxRequest{})
			if len(page.Messages) > 0 {
				id := page.Messages[0].ID
				must(c.world, func(tx *Tx) (proto.AckReply, error) {
					return tx.Ack(who, proto.MessagesRequest{IDs: []proto.MessageID{id}})
				})
				delete(c.owed, id)
			}
			return err
		}),
		"handover": c.as(func(t *rapid.T, who Who) error {
			request := rapid.SampledFrom([]proto.HandoverRequest{
				{}, {Spawn: "script"}, {When: proto.WhenLater}, {Spawn: "script", When: proto.WhenOnDemand}, {To: "ann"}, {To: "bob"},
			}).Draw(t, "how")
			before := len(c.trail)
			reply, err := c.handOver(who, request, c.id())
			if err == nil {
				require.Len(t, c.trail, before+1, "a handover is one record")
				c.pending[reply.Agent] = true
			}
			return err
		}),
		"large checkpoints, then a power cut": func(t *rapid.T) {
			if rapid.IntRange(0, 39).Draw(t, "rarely") != 7 {
				return
			}
			for _, name := range []proto.Name{"ann", "bob", "cy"} {
				_, _ = try(c.world, func(tx *Tx) (Joined, error) {
					return tx.Join(operator, proto.JoinRequest{Agent: name}, treeOf(name), proto.Process{})
				})
				_, _ = try(c.world, func(tx *Tx) (proto.CheckpointReply, error) {
					return tx.Checkpoint(c.current(name), &CheckedNote{Note: proto.Note{Text: largestNote}}, nil)
				})
			}
			c.pass(time.Hour, c.view.Watched()...)
		},
		"accept": c.as(func(_ *rapid.T, who Who) error { return failure(c.accept(who)) }),
		"leave": c.as(func(_ *rapid.T, who Who) error {
			return failure(try(c.world, func(tx *Tx) (proto.LeaveReply, error) { return tx.Leave(who, CheckedNote{}) }))
		}),
	}
}

func (c *crowd) check(t *rapid.T) {
	c.readTrail(t)
	held := c.view.claims.All()
	for i, a := range held {
		require.False(t, c.view.agents[a.Agent].Left, "%s left and holds %s", a.Agent, a.Zone)
		for _, b := range held[:i] {
			if a.Agent != b.Agent && a.Mode == proto.Hard && b.Mode == proto.Hard {
				_, overlap, err := claims.Overlap(a.Zone, b.Zone, false)
				require.NoError(t, err)
				require.False(t, overlap, "%v and %v are both hard", a, b)
			}
		}
	}
	for _, tree := range c.view.trees.All() {
		writer := c.view.agents[tree.Writer]
		require.True(t, writer.present() || writer.last().Running, "%s is gone and keeps %s", tree.Writer, tree.Path)
	}
	waiting := map[proto.MessageID]bool{}
	for _, a := range c.view.roster() {
		for i, session := range a.Sessions {
			require.Equal(t, i+1, session.Generation)
			require.True(t, i == len(a.Sessions)-1 || !session.Live() && !session.Running, "two generations of %s at once", a.Name)
		}
		if a.live() && !slices.Contains(c.tokens, c.current(a.Name)) {
			c.tokens = append(c.tokens, c.current(a.Name))
		}
		require.Equal(t, a.mustAccept(), a.Handover != nil && a.live(), "%s: a handover is offered exactly while its successor lives", a.Name)
		require.True(t, !a.in(successionStarting) || a.Runner != nil, "%s is starting, with nothing to start it", a.Name)
		require.True(t, !c.pending[a.Name] || a.Handover != nil, "%s's handover vanished", a.Name)
		messages := slices.Collect(c.view.openMail(a.Name))
		require.True(t, slices.IsSortedFunc(messages, func(a, b proto.Message) int { return a.SentAt.Compare(b.SentAt) }))
		require.True(t, len(messages) == 0 || !a.Left, "%s left, and mail waits for it", a.Name)
		for _, message := range messages {
			waiting[message.ID] = true
		}
	}
	for id := range c.owed {
		require.True(t, waiting[id], "%s was lost", id)
	}
}

// readTrail notes the events that may end a promise.
func (c *crowd) readTrail(t *rapid.T) {
	for ; c.seen < len(c.trail); c.seen++ {
		var entry Entry
		require.NoError(t, json.Unmarshal(c.trail[c.seen], &entry))
		for _, event := range entry.Events {
			switch event.Kind {
			case proto.HandoverAccepted.Event(), proto.HandoverDropped.Event():
				delete(c.pending, event.Agent)
			case proto.MailReturned:
				for _, id := range event.Messages {
					delete(c.owed, id)
				}
			}
		}
	}
}

func TestPromisesHoldUnderRandomCommands(t *testing.T) {
	kinds, split := map[proto.EventKind]bool{}, false
	rapid.Check(t, func(t *rapid.T) {
		c := &crowd{world: newWorld(t), owed: map[proto.MessageID]bool{}, pending: map[proto.Name]bool{}}
		t.Repeat(c.commands())

		replayed, cut := New(), rapid.IntRange(0, len(c.records)).Draw(t, "snapshot at")
		split = split || len(c.records) > len(c.trail)
		for i, record := range c.records {
			var entry Entry
			require.NoError(t, json.Unmarshal(record, &entry))
			if i == cut {
				var err error
				replayed, err = replayed.Clone()
				require.NoError(t, err)
			}
			replayed.Apply(entry)
			for _, event := range entry.Events {
				kinds[event.Kind] = true
			}
		}
		want, err := c.view.Snapshot()
		require.NoError(t, err)
		got, err := replayed.Snapshot()
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
		require.Equal(t, c.view.sessions, replayed.sessions)
	})
	require.True(t, split, "no decision was ever larger than a record")
	for _, kind := range []proto.EventKind{proto.HandoverAccepted.Event(), proto.AgentMerged, proto.ClaimQueued, proto.ClaimSoftened, proto.MailReturned} {
		require.True(t, kinds[kind], "the commands never led to %s", kind)
	}
}
