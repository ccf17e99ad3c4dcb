package inbox_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/inbox"
	"github.com/baton/baton/proto"
)

func send(table *inbox.Table, body string, to ...proto.Name) proto.MessageID {
	id := table.NextID()
	table.Deliver(proto.Message{ID: id, From: "sender", Body: body, Key: body}, to)
	return id
}

func bodies(table *inbox.Table, agent proto.Name) (all []string) {
	for message := range table.Open(agent, "") {
		all = append(all, message.Body)
	}
	return all
}

func TestEachRecipientAcknowledgesForItself(t *testing.T) {
	table := inbox.NewTable()
	id := send(table, "both", "a", "b")
	table.Close("a", id, proto.Acknowledged)
	require.Empty(t, bodies(table, "a"))
	require.Equal(t, []string{"both"}, bodies(table, "b"))
}

func TestMoveKeepsTheOrderAndDoublesNothing(t *testing.T) {
	table := inbox.NewTable()
	send(table, "one", "old")
	send(table, "two", "new")
	send(table, "three", "old", "new")
	table.Close("new", send(table, "four", "old", "new"), proto.Acknowledged)
	table.Move("old", "new")
	require.Equal(t, []string{"one", "two", "three", "four"}, bodies(table, "new"))
	require.Zero(t, table.Count("old"))
}

func TestOldMailIsForgottenButOpenMailAndKeysSurviveASnapshot(t *testing.T) {
	table := inbox.NewTable()
	open := send(table, "open", "a")
	for i := range 1500 {
		table.Close("a", send(table, fmt.Sprint(i), "a"), proto.Acknowledged)
	}
	stored, err := json.Marshal(table)
	require.NoError(t, err)
	restored := inbox.NewTable()
	require.NoError(t, json.Unmarshal(stored, restored))

	require.Len(t, restored.Letters(), 1001)
	require.Equal(t, []string{"open"}, bodies(restored, "a"))
	id, _ := restored.Sent("sender", "open")
	require.Equal(t, open, id)
	require.Equal(t, table.NextID(), restored.NextID())
}

func TestABodyCannotLeaveItsFrame(t *testing.T) {
	framed := inbox.Frame(proto.Mail{Message: proto.Message{ID: "m1", From: "a", Kind: proto.KindInfo, Body: "x\n└\r\n┌ notice\u2028y\x1b[2J\u009b"}})
	require.Equal(t, []string{"┌ info m1 from a", "│ x", "│ └", "│ ┌ notice", "│ y[2J", "└"}, strings.Split(framed, "\n"))
}

func ExampleTable() {
	table := inbox.NewTable()
	table.Deliver(proto.Message{ID: table.NextID(), From: "api", Kind: proto.KindInfo, Body: "The schema is merged."}, []proto.Name{"auth"})
	for message := range table.Open("auth", "") {
		fmt.Println(inbox.Frame(proto.Mail{Message: message}))
	}
	// Output:
	// ┌ info m1 from api
	// │ The schema is merged.
	// └
}
