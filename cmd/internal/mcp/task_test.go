package mcp_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTasks(t *testing.T) {
	r := newRepo(t)
	a := connect(t, r.As(r.Join("auth")))
	require.Equal(t, "Nothing is open.", a.does("task", `{"action":"take"}`))
	a.does("task", `{"action":"add","text":"Rotate the keys"}`)
	a.does("task", `{"action":"add","text":"Keep the old keys?","recommend":"For a day","after":["t1"]}`)
	require.Contains(t, a.does("task", `{"action":"take"}`), "Rotate the keys")
	require.Contains(t, a.fails("task", `{"action":"block"}`), "without a reason")
	require.Equal(t, "Task t1 is done.", a.does("task", `{"action":"done"}`))
	require.Regexp(t, `(?s)t1 +done +auth.*t2 +open.*For a day`, a.does("task", `{"action":"list"}`))

	r.Baton("task", "add", "Prove it", "--done-when", "touch ran")
	a.does("task", `{"action":"take"}`)
	require.Contains(t, a.fails("task", `{"action":"done"}`), "an agent cannot have that run")
	require.NoFileExists(t, r.Path("ran"))
}
