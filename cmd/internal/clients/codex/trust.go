package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// listedHook is an entry in the reply to hooks/list.
type listedHook struct {
	Command     string
	Enabled     bool
	TrustStatus string
}

// checkTrust asks Codex itself, since only it knows how it hashes a hook.
func checkTrust(ctx context.Context, e install.Environment, installed int) error {
	hooks, err := askForHooks(ctx, e)
	if err != nil {
		return proto.Errorf(proto.CodeFailed, "Codex did not say which hooks it trusts: %v", err).
			WithHint("Check that it starts, and is recent enough to have hooks:  codex --version")
	}
	loaded, running := 0, 0
	for _, hook := range hooks {
		if install.IsOurHook(hook.Command) {
			loaded++
			if hook.Enabled && (hook.TrustStatus == "trusted" || hook.TrustStatus == "managed") {
				running++
			}
		}
	}
	switch {
	case loaded < installed:
		return proto.Errorf(proto.CodeRefused, "Codex loads %d of Baton's %d hooks", loaded, installed).
			WithHint("Start codex and type /hooks to see why. Its hooks may be turned off.")
	case running < loaded:
		return proto.Errorf(proto.CodeRefused, "Codex would skip %d of Baton's %d hooks, which are not trusted or are turned off", loaded-running, loaded).
			WithHint(trustStep)
	}
	return nil
}

func askForHooks(ctx context.Context, e install.Environment) ([]listedHook, error) {
	program, err := launch.LookPath(string(Kind), e.Dir, e.Env)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	server := exec.CommandContext(ctx, program, "app-server")
	var complaints strings.Builder
	server.Dir, server.Env, server.Stderr, server.WaitDelay = e.Dir, launch.CleanEnv(e.Env), &complaints, time.Second
	requests, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	// The program may be a wrapper, whose child ends only with its input.
	context.AfterFunc(ctx, func() { requests.Close(); replies.Close() })
	hooks, err := listHooks(json.NewEncoder(requests), json.NewDecoder(replies), e.Dir)
	requests.Close()
	_ = server.Wait()
	if err != nil && complaints.Len() > 0 {
		err = fmt.Errorf("%w: %s", err, display.OneLine(complaints.String(), 300))
	}
	return hooks, err
}

func listHooks(requests *json.Encoder, replies *json.Decoder, dir string) ([]listedHook, error) {
	type request struct {
		ID     int             `json:"id,omitempty"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params,omitempty"`
	}
	const greeting, question = 1, 2
	folders, err := json.Marshal(map[string][]string{"cwds": {dir}})
	if err != nil {
		return nil, err
	}
	// A failed write shows as the end of the replies.
	_ = requests.Encode(request{greeting, "initialize", json.RawMessage(`{"clientInfo":{"name":"baton","version":"1"}}`)})
	for {
		var reply struct {
			ID     int
			Error  *struct{ Message string }
			Result struct {
				Data []struct{ Hooks []listedHook }
			}
		}
		switch err := replies.Decode(&reply); {
		case err != nil:
			return nil, fmt.Errorf("reading its reply: %w", err)
		case reply.Error != nil:
			return nil, fmt.Errorf("it answered %q", reply.Error.Message)
		case reply.ID == greeting:
			_ = requests.Encode(request{Method: "initialized"})
			_ = requests.Encode(request{question, "hooks/list", folders})
		case reply.ID == question:
			var hooks []listedHook
			for _, folder := range reply.Result.Data {
				hooks = append(hooks, folder.Hooks...)
			}
			return hooks, nil
		}
	}
}
