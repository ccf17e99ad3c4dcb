package crew_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

func (s scenario) task(id string) proto.Task {
	s.t.Helper()
	var reply proto.TasksReply
	s.JSON(&reply, "task", "list", id)
	return reply.Tasks[0]
}

func TestTakingIsAtomic(t *testing.T) {
	s := newScenario(t, "", "")
	operator := s.Dial("")
	var want []proto.TaskID
	for range 20 {
		task, err := client.Call(t.Context(), operator, proto.OpTaskAdd, proto.AddTaskRequest{Goal: "Work"})
		require.NoError(t, err)
		want = append(want, task.ID)
	}
	taken := make(chan proto.TaskID, 6*21)
	var takers sync.WaitGroup
	for i := range 6 {
		agent := s.Dial(s.Join(fmt.Sprint("a", i), "--read-only"))
		takers.Go(func() {
			for range 21 {
				reply, err := client.Call(t.Context(), agent, proto.OpTaskTake, proto.TakeTaskRequest{})
				if assert.NoError(t, err) && reply.Task != nil {
					taken <- reply.Task.ID
				}
			}
		})
	}
	takers.Wait()
	var got []proto.TaskID
	for len(taken) > 0 {
		got = append(got, <-taken)
	}
	assert.ElementsMatch(t, want, got)
}

func TestATaskFollowsItsAgent(t *testing.T) {
	s := newScenario(t, "", "")
	ann, bob := s.As(s.Join("ann")), s.As(s.Join("bob", "--read-only"))
	assert.Equal(t, "Nothing is open.\n", ann.Baton("task", "take"))
	s.Baton("task", "add", "Write the parser", "--id", "Parser")
	s.Baton("task", "add", "Use the parser", "--after", "parser")
	bob.Baton("task", "add", "Tabs or spaces?", "--id", "tabs", "--recommend", "Tabs")
	assert.Contains(t, ann.Baton("task", "take"), "Task parser is claimed by ann")
	assert.Equal(t, "Nothing is open.\n", bob.Baton("task", "take"), "one waits, and the other is a question")
	for status, refused := range map[int][][]string{
		2: {{"take", "parsre"}, {"add", " "}, {"add", "x", "--after", "nothing"}, {"block", "tabs"}, {"done"}},
		3: {{"take", "parser"}, {"take", "t1"}, {"done", "parser"}, {"done", "t1"}, {"add", "x", "--id", "parser"}, {"take", "tabs", "--agent", "ann"}},
	} {
		for _, args := range refused {
			assert.Equal(t, status, bob.Run(append([]string{"task"}, args...)...).Code, args)
		}
	}

	ann.Input("## Next step\nWrite the lexer in parser/lex.go.\n").Baton("handover", "-")
	assert.Equal(t, 4, ann.Run("task", "done").Code)
	s.Baton("shutdown")
	brief := s.Baton("brief", "ann")
	assert.Contains(t, brief, "`parser` (claimed, ann)")
	assert.Contains(t, brief, "Tabs or spaces? Recommended: Tabs")
	ann = s.As(s.Join("ann"))
	assert.Equal(t, 3, ann.Run("task", "done").Code, "not before accepting")
	ann.Baton("accept", "The lexer is next")
	ann.Baton("task", "done")
	assert.Contains(t, ann.Baton("task", "take"), "Task t1 is claimed by ann")
	ann.Baton("leave")
	s.As(s.Join("cy", "--read-only")).Baton("task", "take", "t1")
	s.Baton("stop", "cy")
	assert.Contains(t, bob.Baton("task", "take"), "Task t1 is claimed by bob")
	bob.Baton("task", "block", "--why", "no grammar")
	assert.Contains(t, s.Baton("inbox"), "no grammar")
	s.Baton("task", "done", "tabs", "--why", "Spaces")
	assert.Equal(t, "Spaces", s.task("tabs").Reason)
	assert.Contains(t, bob.Baton("inbox"), "Spaces", "whoever asked hears the answer")
}

func TestOnlyTheOperatorHasAProofRun(t *testing.T) {
	s := newScenario(t, "", "")
	token := s.Join("ann")
	ann := s.As(token)
	const proof = `touch "$HOME/ran"; grep right answer || { cat answer; exit 4; }`
	assert.Equal(t, 3, ann.Run("task", "add", "Answer", "--done-when", proof).Code)
	s.Baton("task", "add", "Answer", "--done-when", proof)
	ann.Baton("task", "take")
	assert.Contains(t, s.Run("task", "done", "t1").Stderr, "no change was committed")
	s.Write("answer", "wrong\n")
	assert.Contains(t, s.Run("task", "done", "t1").Stderr, "uncommitted work in answer")
	s.Commit("Answer")
	assert.Equal(t, 3, ann.Run("task", "done", "t1").Code)
	_, err := client.Call(t.Context(), s.Dial(token), proto.OpTaskRecord, proto.RecordTaskRequest{ID: "t1", Proof: &proto.Proof{Command: proof}})
	assert.True(t, proto.HasCode(err, proto.CodeForbidden), err)
	_, err = client.Call(t.Context(), s.Dial(""), proto.OpTaskMark, proto.MarkTaskRequest{ID: "t1", State: proto.TaskDone})
	assert.True(t, proto.HasCode(err, proto.CodeRefused), err)
	assert.NoFileExists(t, s.mark("ran"))

	assert.Equal(t, 3, s.Run("task", "done", "t1").Code)
	assert.Equal(t, &proto.Proof{Commit: proto.CommitID(s.Git("rev-parse", "HEAD")), Command: proof, Status: 4, Output: "wrong\n"}, s.task("t1").Proof)
	s.Write("answer", "right\n")
	s.Commit("Answer again")
	assert.Equal(t, "Task t1 is done.\n", s.Baton("task", "done", "t1"))
}
