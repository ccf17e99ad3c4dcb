package state

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/internal/journal"
	"github.com/baton/baton/proto"
)

func span(d time.Duration) proto.Duration { return proto.Duration{Duration: d} }

// world drives a state as a broker does, with a clock that the test moves.
type world struct {
	t    require.TestingT
	view View
	ids  int
	// trail holds the entry of each decision, and records the same as the journal stores them.
	trail, records [][]byte
}

func newWorld(t require.TestingT) *world {
	began := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	half := span(30 * time.Minute)
	return &world{t: t, view: View{State: New(), Host: "here", Now: began, Awake: began, Rules: Rules{
		Lease: half, SoftenAfter: half, LapseAfter: half, KeepTree: half, YieldAfter: span(5 * time.Minute),
		TurnGrace: span(10 * time.Second), OfferTimeout: span(10 * time.Minute), StallAfter: span(2 * time.Minute),
		Backoff: span(time.Second), NudgeEvery: span(15 * time.Minute),
		StartRetries: 3, MaxSpawned: 8, StartsPerHour: 10, StartsPerDay: 100, MaxUnchanged: 3, MaxContinuings: 3,
		Shared: []proto.Zone{"**/go.sum"},
	}}}
}

func (w *world) id() string {
	w.ids++
	return fmt.Sprintf("id%04d", w.ids)
}

// try decides one request, and keeps its events as the journal would.
func try[R any](w *world, decide func(*Tx) (R, error)) (R, error) {
	w.view.Now = w.view.Now.Add(time.Millisecond)
	tx := &Tx{View: w.view, NewID: w.id}
	reply, err := decide(tx)
	tx.Settle()
	for _, event := range tx.Events {
		require.Contains(w.t, proto.EventKinds(), event.Kind)
	}
	if len(tx.Events) > 0 {
		encoded, encodeErr := json.Marshal(Entry{Events: tx.Events})
		require.NoError(w.t, encodeErr)
		w.trail = append(w.trail, encoded)
		w.store(Entry{Events: tx.Events})
	}
	return reply, err
}

// store fails on a decision that the journal would refuse: a broker would make it again for ever.
func (w *world) store(entry Entry) {
	parts, rest, err := entry.Split(journal.MaxPayload - 1<<10)
	require.NoError(w.t, err)
	for _, piece := range append(parts, rest) {
		record, err := json.Marshal(piece)
		require.NoError(w.t, err)
		require.LessOrEqual(w.t, len(record), journal.MaxPayload, "a decision does not fit the journal")
		w.records = append(w.records, record)
	}
}

func must[R any](w *world, decide func(*Tx) (R, error)) R {
	reply, err := try(w, decide)
	require.NoError(w.t, err)
	return reply
}

func (w *world) do(change func(*Tx)) {
	must(w, func(tx *Tx) (proto.None, error) { change(tx); return proto.None{}, nil })
}

func (w *world) pass(d time.Duration, gone ...proto.Process) {
	w.view.Now = w.view.Now.Add(d)
	dead := map[proto.Process]bool{}
	for _, process := range gone {
		dead[process] = true
	}
	w.do(func(tx *Tx) { tx.Tick(dead) })
}

var operator = Who{Operator: true}

func process(pid int) proto.Process { return proto.Process{PID: pid, Start: "1"} }

func treeOf(name proto.Name) TreeFacts { return TreeFacts{Root: "/trees/" + string(name)} }

// join starts a session in a tree of its own; pid 0 gives it a lease.
func (w *world) join(name proto.Name, pid int) Who {
	var p proto.Process
	if pid != 0 {
		p = process(pid)
	}
	return Who{Session: must(w, func(tx *Tx) (Joined, error) {
		return tx.Join(operator, proto.JoinRequest{Agent: name}, treeOf(name), p)
	}).ID}
}

// client starts a hooked client by hand in the main tree.
func (w *world) client(conversation proto.ConversationID, pid int, source proto.StartSource) (Who, proto.ClientStartReply) {
	reply := must(w, func(tx *Tx) (proto.ClientStartReply, error) {
		binding := proto.Binding{Client: "claude", Conversation: conversation, Process: process(pid)}
		return tx.ClientStart(proto.ClientStartRequest{Binding: binding, Source: source}, "", treeOf("main"))
	})
	return Who{Session: reply.Session.ID}, reply
}

func (w *world) claim(who Who, request proto.ClaimRequest) (Claimed, error) {
	return try(w, func(tx *Tx) (Claimed, error) { return tx.Claim(who, proto.RequestID(w.id()), request) })
}

func (w *world) hold(who Who, zones ...proto.Zone) {
	_, err := w.claim(who, proto.ClaimRequest{Zones: zones, Hard: true})
	require.NoError(w.t, err)
}

func (w *world) edit(who Who, place TreeFacts, path string) (proto.EditReply, error) {
	return try(w, func(tx *Tx) (proto.EditReply, error) {
		return tx.Edit(who, Edit{Places: []TreeFacts{place}, Touches: []Touch{{Path: path}}})
	})
}

func (w *world) handOver(who Who, request proto.HandoverRequest, fingerprint string) (proto.HandoverReply, error) {
	writing := CheckedNote{Note: proto.Note{Text: "Next: test it", NextStep: "test it", Evidence: &proto.Evidence{Fingerprint: fingerprint}}}
	return try(w, func(tx *Tx) (proto.HandoverReply, error) { return tx.Handover(who, request, writing, Successor{}) })
}

func (w *world) accept(who Who) (proto.AcceptReply, error) {
	return try(w, func(tx *Tx) (proto.AcceptReply, error) {
		return tx.Accept(who, proto.AcceptRequest{Restatement: "I test it"})
	})
}

// spawn starts an agent through a runner that attaches at once.
func (w *world) spawn(name proto.Name) Who {
	must(w, func(tx *Tx) (proto.SpawnReply, error) {
		return tx.Spawn(operator, SpawnPlan{SpawnRequest: proto.SpawnRequest{Agent: name, Launcher: "script"}, Place: treeOf(name)})
	})
	w.attach(name)
	return w.current(name)
}

func (w *world) attach(name proto.Name) {
	if runner, ok := w.view.RunnerOf(name); ok && runner.Process.PID == 0 {
		must(w, func(tx *Tx) (proto.Name, error) {
			return tx.Attach(proto.RunnerReport{Runner: runner.ID, Process: process(10_000 + w.ids)})
		})
	}
}

func (w *world) current(name proto.Name) Who {
	last, _ := w.view.Last(name)
	return Who{Session: last.ID}
}

// exit ends the process of an agent's last session, and saves its tree.
func (w *world) exit(name proto.Name, exit proto.Exit, fingerprint string) {
	last, _ := w.view.Last(name)
	w.do(func(tx *Tx) { tx.Exited(proto.RunnerReport{Runner: last.Runner, Session: last.ID, Exit: exit}) })
	w.save(name, fingerprint)
}

func (w *world) save(name proto.Name, fingerprint string) {
	if last, _ := w.view.Last(name); !last.Running {
		w.do(func(tx *Tx) { tx.Saved(last.ID, proto.Evidence{Fingerprint: fingerprint}) })
	}
}

func (w *world) stateOf(name proto.Name) proto.AgentState { return w.view.stateOf(w.view.agents[name]) }

func (w *world) mode(name proto.Name, zone proto.Zone) proto.Mode {
	claim, _ := w.view.claims.Get(name, zone)
	return claim.Mode
}

func (w *world) mail(name proto.Name) []string {
	var bodies []string
	for message := range w.view.openMail(name) {
		bodies = append(bodies, message.Body)
	}
	return bodies
}

func codeOf(err error) proto.Code {
	if err == nil {
		return ""
	}
	return proto.AsError(err).Code
}
