package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func TestAClientThatOnlyReadsLeavesNoTrace(t *testing.T) {
	w := newWorld(t)
	w.client("one", 1, proto.SourceStartup)
	w.pass(time.Second, process(1))
	require.Empty(t, w.view.Status(operator, proto.StatusRequest{All: true}, NeedFacts{}).Agents)
}

func TestAnIdleClientYieldsOnlyACleanTree(t *testing.T) {
	w := newWorld(t)
	first, _ := w.client("one", 1, proto.SourceStartup)
	second, _ := w.client("two", 2, proto.SourceStartup)
	dirty, clean := treeOf("main"), TreeFacts{Root: treeOf("main").Root, Clean: true}
	require.NoError(t, failure(w.edit(first, dirty, "a.go")))
	require.Equal(t, proto.CodeNotWriter, codeOf(failure(w.edit(second, clean, "b.go"))))
	w.pass(6 * time.Minute)
	require.Equal(t, proto.CodeNotWriter, codeOf(failure(w.edit(second, dirty, "b.go"))))
	require.NoError(t, failure(w.edit(second, clean, "b.go")))
	require.Equal(t, proto.CodeNotWriter, codeOf(failure(w.edit(first, clean, "a.go"))))
}

func TestAResumeRestoresTheClaimsThatAreStillFree(t *testing.T) {
	w := newWorld(t)
	client, _ := w.client("one", 1, proto.SourceStartup)
	w.hold(client, "a.go", "b.go")
	w.pass(time.Second, process(1))
	w.save("claude-1", "1")
	w.pass(24 * time.Hour)
	w.hold(w.join("other", 0), "b.go")

	_, resumed := w.client("one", 2, proto.SourceResume)
	require.Equal(t, 2, resumed.Session.Generation)
	require.Equal(t, proto.Hard, w.mode("claude-1", "a.go"))
	require.Len(t, resumed.Lost, 1)
	require.Equal(t, proto.Name("other"), resumed.Lost[0].Claim.Agent)
}

func TestARenamedClientKeepsWhatItHolds(t *testing.T) {
	w := newWorld(t)
	client, _ := w.client("one", 1, proto.SourceStartup)
	w.hold(client, "a.go")
	must(w, func(tx *Tx) (Joined, error) {
		return tx.Join(client, proto.JoinRequest{Agent: "Auth"}, treeOf("main"), proto.Process{})
	})
	require.Equal(t, proto.Hard, w.mode("auth", "a.go"))
	require.Equal(t, client.Session, w.view.Resolve(proto.Origin{Ancestors: []proto.Process{process(7), process(1)}}, ""))
	sent := must(w, func(tx *Tx) (proto.SendReply, error) {
		return tx.Send(operator, proto.SendRequest{To: "claude-1", Body: "hi"})
	})
	require.Equal(t, []proto.Name{"auth"}, sent.Recipients)
}

func TestALaunchTokenBindsOnce(t *testing.T) {
	w := newWorld(t)
	launched := w.spawn("auth").Session
	start := func(conversation proto.ConversationID, pid int) proto.Name {
		return must(w, func(tx *Tx) (proto.ClientStartReply, error) {
			binding := proto.Binding{Client: "codex", Conversation: conversation, Process: process(pid)}
			return tx.ClientStart(proto.ClientStartRequest{Binding: binding}, launched, treeOf("auth"))
		}).Session.Agent
	}
	require.Equal(t, proto.Name("auth"), start("one", 1))
	require.Empty(t, w.view.Resolve(proto.Origin{Client: "codex", Conversation: "two"}, launched))
	require.Equal(t, proto.Name("codex-1"), start("two", 2))
}

func TestEditsWarnOnceAndNeverTrapEarlierWork(t *testing.T) {
	w := newWorld(t)
	early, late := w.join("early", 0), w.join("late", 0)
	require.NoError(t, failure(w.edit(early, treeOf("early"), "src/a.go")))
	for _, warnings := range []int{1, 0} {
		reply, err := w.edit(late, treeOf("late"), "src/a.go")
		require.NoError(t, err)
		require.Len(t, reply.Warnings, warnings)
		require.Len(t, w.mail("early"), 1)
	}
	w.hold(late, "src/")
	require.Equal(t, proto.CodeClaimed, codeOf(failure(w.edit(early, treeOf("early"), "src/a.go"))))
	require.NoError(t, failure(w.edit(early, treeOf("early"), "src/go.sum")))

	commit := func(path string) error {
		return failure(try(w, func(tx *Tx) (proto.EditReply, error) { return tx.Commit(early, Edit{Touches: []Touch{{Path: path}}}) }))
	}
	require.NoError(t, commit("src/a.go"))
	require.Equal(t, proto.CodeClaimed, codeOf(commit("src/b.go")))
}

func TestHardenOnEditAsksOnceAndMayBeRefused(t *testing.T) {
	w := newWorld(t)
	auth := w.join("auth", 0)
	require.NoError(t, failure(w.claim(auth, proto.ClaimRequest{Zones: []proto.Zone{"src/", "lib/"}, HardenOnEdit: true})))
	w.hold(w.join("other", 0), "lib/b.go")
	for path, want := range map[string]proto.Mode{"src/": proto.Hard, "lib/": proto.Soft} {
		require.NoError(t, failure(w.edit(auth, treeOf("auth"), path+"a.go")))
		require.Equal(t, want, w.mode("auth", proto.Zone(path)))
	}
}

func TestARetiredClientDoesNotWaitForItsOwnExit(t *testing.T) {
	w := newWorld(t)
	launched := w.spawn("auth")
	own := proto.Binding{Client: "claude", Conversation: "one", Process: process(1)}
	other := proto.Binding{Client: "claude", Conversation: "one", Process: process(2)}
	must(w, func(tx *Tx) (proto.ClientStartReply, error) {
		return tx.ClientStart(proto.ClientStartRequest{Binding: own}, launched.Session, treeOf("auth"))
	})
	require.NoError(t, failure(w.handOver(launched, proto.HandoverRequest{}, "changed")))
	require.Empty(t, w.view.Predecessor(own))
	require.Equal(t, proto.Name("auth"), w.view.Predecessor(other), "another process waits for that exit")

	w.exit("auth", proto.Exit{}, "changed")
	require.Equal(t, proto.Name("auth"), w.view.Predecessor(own))
}
