package broker

import (
	"context"
	"encoding/json"
	"log/slog"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
)

// faultLog keeps the errors that a broker logs, which are its recovered panics.
type faultLog chan string

func (l faultLog) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

// FuzzRequest sends any bytes to any operation of a real broker. The caller is an
// agent over TCP, which can start no process and write no file.
func FuzzRequest(f *testing.F) {
	dir := f.TempDir()
	f.Setenv("XDG_CONFIG_HOME", f.TempDir())
	require.NoError(f, exec.Command("git", "init", "-q", dir).Run())
	faults := make(faultLog, 1)
	b, err := Open(context.Background(), Options{Dir: dir, Log: slog.New(slog.NewTextHandler(faults, &slog.HandlerOptions{Level: slog.LevelError}))})
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, b.Close()) })

	for op := range b.routes {
		for _, body := range []string{"", `{"args":{}}`, `{"args":null}`, `{"args":[]}`} {
			f.Add(op, []byte(body))
		}
	}
	for _, seed := range [][2]string{
		{"claim", `{"id":"1","args":{"zones":["lib/{a,b}/**","a.go::T.M"],"hard":true,"why":"\u001b"}}`},
		{"claim", `{"args":{"zones":["../x","\u0000"],"wait":"-1s"}}`},
		{"send", `{"args":{"to":"@all","body":"x","reply_to":"m18446744073709551616","key":"k"}}`},
		{"send", `{"args":{"to":"fuzz","body":"x","request":true}} {}`},
		{"edit", `{"dir":"x","args":{"changes":[{"path":"a.go","replace":[{"old":"","new":"b"}]}],"trees":[""]}}`},
		{"handover", `{"args":{"text":"## Next step\n\nRun it.","to":"fuzz","when":"never"}}`},
		{"checkpoint", `{"args":{"file":"//4=","parts":{"goal":""},"items":[{"meaning":"traps","text":"x"}]}}`},
		{"status", `{"origin":{"token":"operator.x"},"args":{"claims_from":-1}}`},
		{"log", `{"args":{"after":18446744073709551615,"kinds":["\ud800"]}}`},
		{"task.add", `{"args":{"id":"t","goal":"x","after":["t"]}}`},
		{"no.such", "\xff"},
	} {
		f.Add(seed[0], []byte(seed[1]))
	}

	f.Fuzz(func(t *testing.T, op string, body []byte) {
		var session proto.Session
		require.NoError(t, b.loop.Change(t.Context(), func(tx *state.Tx) {
			// An earlier input may have ended the session.
			_, _ = tx.Join(state.Who{}, proto.JoinRequest{Agent: "fuzz"}, state.TreeFacts{Elsewhere: true}, proto.Process{})
			session, _ = tx.Last("fuzz")
			_, _ = tx.Accept(state.Who{Session: session.ID}, proto.AcceptRequest{Restatement: "Go on."})
		}))
		// The client is not there, so a wait ends at its first pulse.
		c := &call{services: b.services, caller: proto.Caller(server.RemoteSession + string(session.ID)), present: func() bool { return false }}
		result, err := c.dispatch(b.routes, op, body)
		if err == nil {
			require.True(t, json.Valid(result))
		} else {
			require.NotEmpty(t, proto.AsError(err).Message)
		}
		if trimmed := strings.TrimSpace(string(body)); trimmed != "" && !json.Valid([]byte(trimmed)) {
			require.Error(t, err)
			require.Equal(t, 2, proto.AsError(err).Code.ExitCode())
		}
		select {
		case fault := <-faults:
			t.Fatal(fault)
		default:
		}
	})
}
