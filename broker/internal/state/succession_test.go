package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func briefOf(w *world, name proto.Name) proto.Brief {
	brief, err := w.view.Brief(operator, name)
	require.NoError(w.t, err)
	return brief
}

func carriedTexts(brief proto.Brief) (texts []string) {
	for _, item := range brief.Carried {
		texts = append(texts, item.Text)
	}
	return texts
}

func TestAHandoverWhoseTreeHasAnotherWriterPromisesNoSuccessor(t *testing.T) {
	w := newWorld(t)
	auth := w.spawn("auth")
	w.join("api", 0)
	must(w, func(tx *Tx) (proto.Worktree, error) { return tx.GiveTree(operator, "api", treeOf("auth")) })
	reply, err := w.handOver(auth, proto.HandoverRequest{}, "a")
	require.NoError(t, err)
	require.Equal(t, proto.HandoverParked, reply.State)
	require.Contains(t, reply.Continues, "Nobody continues: api is the writer")
}

func TestAReaderThatGotATreeIsRestartedAsItsWriter(t *testing.T) {
	w := newWorld(t)
	must(w, func(tx *Tx) (proto.SpawnReply, error) {
		return tx.Spawn(operator, SpawnPlan{SpawnRequest: proto.SpawnRequest{Agent: "auth", Launcher: "script", ReadOnly: true}, Place: treeOf("main")})
	})
	w.attach("auth")
	w.do(func(tx *Tx) { require.NoError(t, tx.MoveIn(w.current("auth"), treeOf("auth"))) })
	w.exit("auth", proto.Exit{Status: 1}, "a")
	_, err := w.accept(w.current("auth"))
	require.NoError(t, err)
	_, err = w.edit(w.current("auth"), treeOf("auth"), "a.go")
	require.NoError(t, err)
}

func TestTheOperatorHearsOfASpawnedSessionThatDiedWithItsRunner(t *testing.T) {
	w := newWorld(t)
	auth := w.spawn("auth")
	runner, _ := w.view.RunnerOf("auth")
	w.do(func(tx *Tx) {
		tx.Started(proto.RunnerReport{Runner: runner.ID, Session: auth.Session, Process: process(7)})
	})
	w.pass(time.Second, runner.Process, process(7))
	require.Len(t, w.mail(proto.Operator), 1)
	require.Contains(t, w.mail(proto.Operator)[0], "baton spawn auth")
}

func TestAStoppedClientIsFencedEvenIfItHadDoneNothing(t *testing.T) {
	w := newWorld(t)
	_, started := w.client("talk", 1, proto.SourceStartup)
	must(w, func(tx *Tx) (proto.StopReply, error) { return tx.Stop(operator, started.Session.Agent) })
	w.save(started.Session.Agent, "a")
	_, err := try(w, func(tx *Tx) (proto.ClientStartReply, error) {
		return tx.ClientStart(proto.ClientStartRequest{Binding: started.Session.Binding}, "", treeOf("main"))
	})
	require.Equal(t, proto.CodeRetired, codeOf(err))
}

func TestANewGoalReachesAnAgentThatCarriesAnOldOne(t *testing.T) {
	w := newWorld(t)
	auth := w.join("auth", 0)
	must(w, func(tx *Tx) (proto.LeaveReply, error) {
		return tx.Leave(auth, CheckedNote{Carried: []proto.Carried{{Meaning: proto.MeaningGoal, Text: "Add login"}}})
	})
	must(w, func(tx *Tx) (proto.SpawnReply, error) {
		return tx.Spawn(operator, SpawnPlan{SpawnRequest: proto.SpawnRequest{Agent: "auth", Launcher: "script", Goal: "Add logout"}, Place: treeOf("auth")})
	})
	require.Equal(t, []string{"Add login", "Add logout"}, carriedTexts(briefOf(w, "auth")))
}

func TestAnHeirKeepsTheGiversGoalAndNextStepThroughACrash(t *testing.T) {
	w := newWorld(t)
	auth, api := w.join("auth", 0), w.join("api", 1)
	w.do(func(tx *Tx) {
		tx.saveAgent(proto.Agent{Name: "auth", FirstPrompt: "Add login"})
		tx.saveAgent(proto.Agent{Name: "api", FirstPrompt: "Add orders"})
	})
	_, err := w.handOver(auth, proto.HandoverRequest{To: "api"}, "a")
	require.NoError(t, err)
	_, err = w.accept(api)
	require.NoError(t, err)
	w.pass(time.Second, process(1))
	brief := briefOf(w, "api")
	require.Equal(t, proto.NoteRecovery, brief.Note.Kind)
	require.Equal(t, "test it", brief.Note.NextStep)
	require.ElementsMatch(t, []string{"Add login", "Add orders"}, carriedTexts(brief))
}

func TestARenamedClientKeepsItsCheckpoint(t *testing.T) {
	w := newWorld(t)
	client, _ := w.client("talk", 1, proto.SourceStartup)
	must(w, func(tx *Tx) (proto.CheckpointReply, error) {
		return tx.Checkpoint(client, &CheckedNote{Note: proto.Note{NextStep: "test it"}}, nil)
	})
	must(w, func(tx *Tx) (Joined, error) {
		return tx.Join(client, proto.JoinRequest{Agent: "auth"}, treeOf("main"), proto.Process{})
	})
	w.pass(time.Second, process(1))
	require.Equal(t, "test it", briefOf(w, "auth").Note.NextStep)
}

func TestTheBriefNamesTheKeptTreeToASuccessorThatJoinedElsewhere(t *testing.T) {
	w := newWorld(t)
	auth := w.join("auth", 0)
	writing := CheckedNote{Note: proto.Note{NextStep: "test it", Evidence: &proto.Evidence{Worktree: treeOf("auth").Root}}}
	must(w, func(tx *Tx) (proto.HandoverReply, error) {
		return tx.Handover(auth, proto.HandoverRequest{}, writing, Successor{})
	})
	must(w, func(tx *Tx) (Joined, error) {
		return tx.Join(operator, proto.JoinRequest{Agent: "auth"}, treeOf("main"), proto.Process{})
	})
	require.Equal(t, treeOf("auth").Root, briefOf(w, "auth").Worktree)
}

func TestAParkedHandoverKeepsItsLauncherAndAnAmendmentUpdatesItsReason(t *testing.T) {
	w := newWorld(t)
	auth := w.join("auth", 0)
	reply := must(w, func(tx *Tx) (proto.HandoverReply, error) {
		return tx.Handover(auth, proto.HandoverRequest{Spawn: "script"}, CheckedNote{Note: proto.Note{Text: "Half done"}}, Successor{})
	})
	require.Contains(t, reply.Continues, "To resume:  baton spawn auth")
	require.Equal(t, proto.LauncherName("script"), w.view.LastLauncher("auth"))
	must(w, func(tx *Tx) (proto.CheckpointReply, error) {
		return tx.Amend(operator, "auth", CheckedNote{Note: proto.Note{NextStep: "test it"}})
	})
	require.Contains(t, w.view.Status(operator, proto.StatusRequest{All: true}, NeedFacts{}).Handovers[0].Reason, "amended")
}

func TestASessionsOwnCheckpointIsNoHandoverToAccept(t *testing.T) {
	w := newWorld(t)
	auth := w.join("auth", 1)
	must(w, func(tx *Tx) (proto.CheckpointReply, error) {
		return tx.Checkpoint(auth, &CheckedNote{Note: proto.Note{NextStep: "test it"}}, nil)
	})
	_, err := w.accept(auth)
	require.Equal(t, proto.CodeRefused, codeOf(err))

	w.pass(time.Second, process(1))
	w.save("auth", "a")
	_, err = w.accept(w.join("auth", 2))
	require.NoError(t, err, "a recovery note may be restated")
}
