package state

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func TestAFullBoardFitsAReplyAndForgetsOnlyWhatIsFinished(t *testing.T) {
	tx, operator := &Tx{View: View{State: New()}}, Who{Operator: true}
	long := proto.AddTaskRequest{Goal: strings.Repeat("<", proto.MaxGoalBytes)}
	for range proto.MaxTasks {
		_, err := tx.AddTask(operator, long)
		require.NoError(t, err)
	}
	_, err := tx.AddTask(operator, long)
	require.True(t, proto.HasCode(err, proto.CodeLimit), err)

	encoded, err := json.Marshal(tx.Status(operator, proto.StatusRequest{All: true}, NeedFacts{}))
	require.NoError(t, err)
	require.Less(t, len(encoded), proto.MaxRequestBytes/2)
	one, err := tx.Tasks("T7")
	require.NoError(t, err)
	require.Equal(t, long.Goal, one.Tasks[0].Goal)

	_, err = tx.MarkTask(operator, proto.MarkTaskRequest{ID: "t7", State: proto.TaskDone})
	require.NoError(t, err)
	added, err := tx.AddTask(operator, proto.AddTaskRequest{Goal: "One more", After: []proto.TaskID{"t7"}})
	require.NoError(t, err)
	require.EqualValues(t, "t1001", added.ID)
	require.NoError(t, tx.ready(added))
	_, err = tx.Tasks("t7")
	require.True(t, proto.HasCode(err, proto.CodeNotFound), err)
	require.Len(t, tx.board(), proto.MaxTasks)
}
