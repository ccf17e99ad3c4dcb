//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/proto"
)

// contextTokens is the size of the context that every reply reports.
const contextTokens = 43_000

type object = map[string]any

// reply is what the model does next: it calls a tool, fails, or says a text.
type reply struct {
	text string
	tool string
	// arguments is an object, or a string for a tool of Codex that takes plain text.
	arguments any
	// direct has Codex call the tool itself, and not from JavaScript.
	direct  bool
	status  int
	headers map[string]string
}

// step makes one reply, in the terms of the client that asked.
type step func(request) reply

// request is one call of a client's main conversation.
type request struct {
	client proto.ClientKind
	// text is every string in the conversation, and fresh those since the model last spoke.
	text, fresh string
}

func say(text string) step { return func(request) reply { return reply{text: text} } }

// use calls one of the client's own tools.
func use(tool string, arguments object) step {
	return func(request) reply { return reply{tool: tool, arguments: arguments} }
}

// after runs do while the client waits for the model, and then takes the step.
// It runs outside the test's goroutine, so it must assert and not require.
func after(do func(request), next step) step {
	return func(r request) reply {
		do(r)
		return next(r)
	}
}

// model is a server that speaks the clients' wire formats and follows
// scripts. With no step left it says "done".
type model struct {
	url string

	mu       sync.Mutex
	scripts  []*script
	requests []request
	replies  int
}

type script struct {
	client proto.ClientKind
	cue    string
	steps  []step
}

func newModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// script queues steps for a client.
func (m *model) script(client proto.ClientKind, steps ...step) { m.scriptOn(client, "", steps...) }

// scriptOn queues steps for those conversations of a client that hold the cue,
// such as "You are auth, generation 2".
func (m *model) scriptOn(client proto.ClientKind, cue string, steps ...step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = append(m.scripts, &script{client, cue, steps})
}

// finished reports whether every step has been taken.
func (m *model) finished() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !slices.ContainsFunc(m.scripts, func(s *script) bool { return len(s.steps) > 0 })
}

// heard lists a client's requests so far.
func (m *model) heard(client proto.ClientKind) []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(r request) bool { return r.client != client })
}

// saw reports whether a client has sent the model this text.
func (m *model) saw(client proto.ClientKind, text string) bool {
	return slices.ContainsFunc(m.heard(client), func(r request) bool { return strings.Contains(r.text, text) })
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Stream                    bool
		Tools                     []any
		Messages, Input, Contents []object
	}
	raw, _ := io.ReadAll(r.Body)
	wire, known := wireFor(r.URL.Path)
	switch {
	case r.URL.IsAbs(): // it is the clients' proxy too, and lets nothing through
		http.Error(w, "offline", http.StatusForbidden)
		return
	case strings.Contains(strings.ToLower(r.URL.Path), "tokens"):
		writeJSON(w, object{"input_tokens": 100, "totalTokens": 100})
		return
	case !known || json.Unmarshal(raw, &body) != nil:
		http.NotFound(w, r)
		return
	}
	next := say("done")
	asked := readRequest(wire.client, slices.Concat(body.Messages, body.Input, body.Contents))
	// Titles and summaries are asked for on the side.
	hasTools := len(body.Tools) > 0 || slices.ContainsFunc(body.Input, func(item object) bool { return item["type"] == "additional_tools" })
	onTheSide := !hasTools || strings.Contains(r.Header.Get("X-Codex-Turn-Metadata"), "thread_title")

	m.mu.Lock()
	m.replies++
	serial := m.replies
	if !onTheSide {
		m.requests = append(m.requests, asked)
		for _, s := range m.scripts {
			if s.client == asked.client && len(s.steps) > 0 && strings.Contains(asked.text, s.cue) {
				next, s.steps = s.steps[0], s.steps[1:]
				break
			}
		}
	}
	m.mu.Unlock()

	answer := next(asked)
	if answer.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		for name, value := range answer.headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(answer.status)
		writeJSON(w, object{"type": "error", "error": answer.arguments})
		return
	}
	wire.write(w, answer, serial, body.Stream || strings.Contains(r.URL.Path, ":stream"))
}

func readRequest(client proto.ClientKind, conversation []object) request {
	var all strings.Builder
	spoke := 0
	for _, entry := range conversation {
		collectText(&all, entry)
		if kind, _ := entry["type"].(string); entry["role"] == "assistant" || entry["role"] == "model" || strings.HasSuffix(kind, "_call") {
			spoke = all.Len()
		}
	}
	return request{client: client, text: all.String(), fresh: all.String()[spoke:]}
}

func collectText(into *strings.Builder, value any) {
	switch value := value.(type) {
	case string:
		into.WriteString(value + "\n")
	case []any:
		for _, item := range value {
			collectText(into, item)
		}
	case object:
		for key, item := range value {
			if key != "type" && key != "role" && !strings.HasSuffix(key, "id") {
				collectText(into, item)
			}
		}
	}
}
